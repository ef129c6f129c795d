"""Making fills obey a table's rules, whichever method guessed them."""
