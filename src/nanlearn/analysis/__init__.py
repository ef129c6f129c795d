"""A regression on a table with holes: its formula, compatible draws, fits and pooled table."""
