"""What C4.5 and RandomTree share: growing, holding and printing trees with fractional rows."""
