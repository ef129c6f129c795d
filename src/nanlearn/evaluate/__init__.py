"""Scores, comparisons, significance tests and pooling."""
