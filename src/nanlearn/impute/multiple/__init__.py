"""`MultipleImputer`."""
