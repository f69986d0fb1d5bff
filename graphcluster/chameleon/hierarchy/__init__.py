"""The tree of merges, and cutting it into clusters."""
