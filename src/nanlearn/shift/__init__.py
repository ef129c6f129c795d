"""What training saw, and how new rows differ from it."""
