"""Class counts, their entropy, and the cuts and correlations built on them."""
