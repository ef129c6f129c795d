"""What a fitted model makes of each column: how much it matters, and how risk moves with it."""
