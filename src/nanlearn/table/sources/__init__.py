"""Arrays and frames, each seen column by column."""
