"""Describing a table and its holes."""
