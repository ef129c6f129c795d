"""The members of `AutoClassifier`, and how they are tuned and blended."""
