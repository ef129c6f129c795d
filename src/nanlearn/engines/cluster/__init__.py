"""Clustering rows with holes."""
