"""Finding the rows that are nearest, and borrowing their values."""
