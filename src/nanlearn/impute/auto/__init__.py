"""`AutoImputer`."""
