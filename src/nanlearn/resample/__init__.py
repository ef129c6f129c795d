"""Steps that change the training rows."""
