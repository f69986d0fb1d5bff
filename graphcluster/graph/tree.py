"""Binary trees, given as the two children of each merge."""

import numpy as np

from graphcluster.support.arrays import Ints


def leaf_runs(children: Ints) -> tuple[Ints, Ints]:
    """Lay the leaves in a line, so that each node is one run. Returns their starts and lengths."""
    pairs, n_leaves = children.tolist(), len(children) + 1
    widths = [1] * n_leaves
    for left, right in pairs:
        widths.append(widths[left] + widths[right])
    starts = [0] * len(widths)
    for step in reversed(range(len(pairs))):
        left, right = pairs[step]
        starts[left] = starts[n_leaves + step]
        starts[right] = starts[left] + widths[left]
    return np.array(starts), np.array(widths)


def leaf_places(children: Ints) -> Ints:
    return leaf_runs(children)[0][: len(children) + 1]
