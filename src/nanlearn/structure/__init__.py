"""What is known of a table beyond its columns' kinds, and how it is discovered."""
