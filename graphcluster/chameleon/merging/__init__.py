"""The merge loop, and the statistics that it offers to strategies."""
