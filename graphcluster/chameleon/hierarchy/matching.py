"""Which clusters of a new result continue those of an earlier one."""

from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, Ints, sum_by_pairs
from graphcluster.support.text import listing

_TRACE = 0.15  # with less of its rows seen before, a cluster is new; with less left, it is gone


class Changes(NamedTuple):
    """What became of the earlier clusters. A number that appears nowhere here simply continues."""

    new: list[int]
    gone: list[int]
    split: dict[int, list[int]]  # an earlier cluster, and those that it became
    joined: dict[int, list[int]]  # a cluster, and the earlier ones that it is made of

    def __str__(self) -> str:
        lists = {"new": self.new, "gone": self.gone}
        parts = [f"{word}: {listing(found)}" for word, found in lists.items() if found]
        parts += [f"{old} split into {listing(now)}" for old, now in self.split.items()]
        parts += [f"{listing(old)} joined as {now}" for now, old in self.joined.items()]
        return "; ".join(parts) or "every cluster continues"


def forebears(earlier: Ints, later: Ints, n_labels: int) -> Ints:
    """For each later label, the earlier one that it takes after, or -1.

    The pairs are tried in order, and no earlier label has two heirs.
    """
    found, taken = np.full(n_labels, -1), set()
    for old, now in zip(earlier.tolist(), later.tolist(), strict=True):
        if found[now] < 0 and old not in taken:
            found[now] = old
            taken.add(old)
    return found


def match(
    labels: Ints, earlier: Ints, weights: Floats, n_labels: int, earlier_sizes: Ints
) -> tuple[Ints, Changes]:
    """A number for each of the `labels`. `earlier` has -1 for the rows that were in no cluster.

    Numbers that have been used before, even by clusters that are gone, are not given out again.
    """
    sizes, width = np.bincount(labels + 1, weights, n_labels + 1)[1:], len(earlier_sizes)
    both = (labels >= 0) & (earlier >= 0)
    now, old, shared = sum_by_pairs(labels[both], earlier[both], weights[both])
    known, left = np.bincount(now, shared)[now], np.bincount(old, shared)[old]
    expected = earlier_sizes[old] / max(earlier_sizes.sum(), 1) * sizes.sum()
    comes_from = (2 * shared > known) & (known >= _TRACE * sizes[now])
    goes_to = (2 * shared > left) & (left >= _TRACE * expected)
    # A cluster that scattered over others, or gathered from them, has no majority either way.
    is_linked = comes_from | goes_to | (3 * shared > np.maximum(known, left))
    is_linked &= (known >= _TRACE * sizes[now]) | goes_to

    links = np.flatnonzero(is_linked)
    largest_first = links[np.argsort(-shared[links], kind="stable")]
    numbers = forebears(old[largest_first], now[largest_first], n_labels)
    numbers[numbers < 0] = width + np.arange(np.count_nonzero(numbers < 0))

    def several(keys: Ints, values: Ints) -> dict[int, list[int]]:
        repeated = np.flatnonzero(np.bincount(keys) > 1).tolist()
        return {key: sorted(values[keys == key].tolist()) for key in repeated}

    return numbers, Changes(
        new=sorted(numbers[np.setdiff1d(np.arange(n_labels), now[links])].tolist()),
        gone=np.setdiff1d(np.flatnonzero(earlier_sizes), old[links]).tolist(),
        split=several(old[links], numbers[now[links]]),
        joined=several(numbers[now[links]], old[links]),
    )
