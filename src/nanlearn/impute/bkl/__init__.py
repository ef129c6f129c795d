"""`BKLImputer`."""
