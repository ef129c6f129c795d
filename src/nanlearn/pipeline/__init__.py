"""Pipelines of steps, and the strings that describe them."""
