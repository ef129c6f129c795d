"""Growing and walking decision trees."""
