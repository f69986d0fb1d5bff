"""The stages of Chameleon: the weighted graph, partitioning, merging, the cut, and refining."""
