"""Clustering rows that do not fit in memory. Workers condense and label; the rest is as usual."""
