"""Pipelines of steps, and the strings that describe them."""

from nanlearn.public import lazy_names

__all__, __getattr__, __dir__ = lazy_names(__name__)
