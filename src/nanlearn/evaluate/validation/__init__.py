"""How rows are split for scoring: at random, in time, or as the user says."""
