"""Finding the rows that belong together, such as one patient's visits."""
