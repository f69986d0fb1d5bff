"""k-means: starts, Lloyd's iteration, and the grouping of records."""
