"""Cutting the graph into sub-clusters by min-cut bisection."""
