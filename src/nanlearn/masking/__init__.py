"""Hiding cells, and scoring fills against them."""
