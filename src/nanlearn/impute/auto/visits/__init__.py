"""Filling from the other rows of the same subject."""
