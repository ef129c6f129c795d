"""Checks for what would mislead a score, which `inspect` and `train` both run."""
