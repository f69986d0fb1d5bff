"""Adding up the edges between groups of nodes."""

import numpy as np

from graphcluster.support.arrays import Floats, Ints, group_by
from graphcluster.support.runtime import kernel, map_shares, unsigned


def sum_by_groups(
    indptr: Ints, indices: Ints, values: tuple[Floats, ...], labels: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """See `Graph.sum_by_groups`."""
    order, starts = group_by(labels)
    n_groups, width = len(starts) - 1, len(values)
    edges_before = np.append(0, np.cumsum(np.diff(indptr)[order]))[starts]
    counts, inside = np.zeros(n_groups, np.int64), np.zeros((n_groups, width))
    small_labels = labels.astype(np.uint32)  # looked up at random, so worth keeping in the cache

    # Each thread fills its own stretch of these. What stays unused is never touched.
    room = np.append(0, np.cumsum(np.minimum(np.diff(edges_before), n_groups)))
    others, between = np.empty(room[-1], np.int64), np.empty((room[-1], width))

    def sum_share(first: int, last: int) -> slice:
        used = _sum_groups(
            indptr, indices, values, small_labels, order, starts, first, last,
            counts, others[room[first] :], between[room[first] :], inside,
        )  # fmt: skip
        return slice(room[first], room[first] + used)

    end = 0
    for filled in map_shares(sum_share, edges_before):
        start, end = end, end + filled.stop - filled.start
        others[start:end], between[start:end] = others[filled], between[filled]
    return np.append(0, np.cumsum(counts)), others[:end], between[:end], inside


@kernel
def _sum_groups(
    indptr: Ints,
    indices: Ints,
    values: tuple[Floats, ...],
    labels: np.ndarray,
    order: Ints,
    starts: Ints,
    first: int,
    last: int,
    counts: Ints,
    others: Ints,
    between: Floats,
    inside: Floats,
) -> int:
    slot_end = np.zeros(len(counts), np.int64)
    used = 0
    for group in range(first, last):
        row_start = used
        for node in order[starts[group] : starts[group + 1]]:
            for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
                other = labels[unsigned(indices[edge])]
                if other == group:
                    for column in range(len(values)):
                        inside[group, column] += values[column][edge]
                elif slot_end[other] > row_start:
                    for column in range(len(values)):
                        between[slot_end[other] - 1, column] += values[column][edge]
                else:
                    others[used] = other
                    for column in range(len(values)):
                        between[used, column] = values[column][edge]
                    used += 1
                    slot_end[other] = used
        counts[group] = used - row_start
    return used
