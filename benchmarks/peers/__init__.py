"""One adapter for each rival program."""
