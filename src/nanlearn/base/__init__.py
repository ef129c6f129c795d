"""What the estimators of every family inherit."""
