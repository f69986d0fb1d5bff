"""Trees of merges in drawing order."""

import numpy as np

from graphcluster.support.arrays import Ints


def leaf_places(children: Ints) -> Ints:
    """A place in a line for each leaf, such that every merge joins two adjacent runs."""
    pairs, n_leaves = children.tolist(), len(children) + 1
    widths = [1] * n_leaves
    for left, right in pairs:
        widths.append(widths[left] + widths[right])
    starts = [0] * len(widths)
    for step in reversed(range(len(pairs))):
        left, right = pairs[step]
        starts[left] = starts[n_leaves + step]
        starts[right] = starts[left] + widths[left]
    return np.array(starts[:n_leaves])
