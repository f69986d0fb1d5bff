"""The hierarchy in drawing order."""

import numpy as np

from graphcluster.arrays import Ints
from graphcluster.hierarchy.tree import Hierarchy


def leaf_places(hierarchy: Hierarchy) -> Ints:
    """A place in a line for each sub-cluster, such that every merge joins two adjacent runs."""
    children, n_leaves = hierarchy.children.tolist(), hierarchy.n_leaves
    widths = [1] * n_leaves
    for left, right in children:
        widths.append(widths[left] + widths[right])
    starts = [0] * len(widths)
    for step in reversed(range(len(children))):
        left, right = children[step]
        starts[left] = starts[n_leaves + step]
        starts[right] = starts[left] + widths[left]
    return np.array(starts[:n_leaves])
