"""`CFSSelector`."""
