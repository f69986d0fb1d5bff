"""Binary trees, given as the two children of each merge."""

import numpy as np

from graphcluster.support.arrays import Ints
from graphcluster.support.runtime import kernel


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


@kernel
def joining_merges(children: Ints, firsts: Ints, seconds: Ints) -> Ints:
    """For each pair of different leaves, the merge that brings them together."""
    n_leaves = len(children) + 1
    # A forest joined by size is shallow, and each of its links keeps the merge that made it.
    parents, made_by = np.arange(n_leaves), np.zeros(n_leaves, np.int64) + n_leaves
    roots, sizes = np.arange(2 * n_leaves), np.ones(n_leaves, np.int64)
    for merge in range(len(children)):
        large, small = roots[children[merge, 0]], roots[children[merge, 1]]
        if sizes[large] < sizes[small]:
            large, small = small, large
        parents[small], made_by[small], roots[n_leaves + merge] = large, merge, large
        sizes[large] += sizes[small]
    found = np.zeros(len(firsts), np.int64)
    for pair in range(len(firsts)):
        first, second = firsts[pair], seconds[pair]
        while first != second:
            if made_by[first] > made_by[second]:
                first, second = second, first
            first, found[pair] = parents[first], made_by[first]
    return found


def leaf_places(children: Ints) -> Ints:
    return leaf_runs(children)[0][: len(children) + 1]
