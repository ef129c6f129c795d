"""Trees that send a row with a hole down every branch, as C4.5 does."""
