"""`FuzzyPCASelector`."""
