"""Decision trees in which a row with a hole goes down every branch, in fractions."""
