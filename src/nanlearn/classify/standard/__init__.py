"""Standard classifiers, scaled and encoded for tables with holes."""
