"""The learners that `AutoClassifier` blends."""
