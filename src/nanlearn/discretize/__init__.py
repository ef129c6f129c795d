"""Discretisers."""
