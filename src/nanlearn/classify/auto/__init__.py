"""`AutoClassifier`: its features, its members, and how they are tuned and blended."""
