"""A grid of cells, and where the table lies in it."""
