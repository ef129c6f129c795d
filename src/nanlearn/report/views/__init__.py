"""What the report on each kind of result says: a `describe(result)` in each module."""
