"""The compiled loops behind `Graph`'s methods. They fill arrays that the caller has made."""

import numpy as np
from numpy.typing import NDArray

from graphcluster.support.arrays import Arrays, Floats, Ints
from graphcluster.support.runtime import kernel, unsigned

Nodes = NDArray[np.uint32]  # half the memory, and as an index it needs no test for a sign


@kernel
def scatter(tails: Nodes, heads: Nodes, values: Floats, out: Arrays) -> None:
    """Append each edge to the rows of both its nodes."""
    ends, indices, weights = out
    for edge in range(len(tails)):
        for node, other in (tails[edge], heads[edge]), (heads[edge], tails[edge]):
            indices[unsigned(ends[node])], weights[unsigned(ends[node])] = other, values[edge]
            ends[node] += 1


@kernel
def transpose(graph: Arrays, order: Ints, out: Arrays, first: int, last: int, step: int) -> None:
    """Add each node, by its place in `order`, to its neighbours' rows, which sorts them.

    With a `step` of -1, everything runs backwards, and gives the same order.
    """
    (indptr, indices, weights), (ends, new_indices, new_weights) = graph, out
    for place in range(first, last, step):
        start, stop = indptr[order[place]], indptr[order[place] + 1]
        for turn in range(start, stop):
            edge = unsigned(turn if step > 0 else start + stop - 1 - turn)
            end = unsigned(ends[indices[edge]])
            new_indices[end], new_weights[end] = place, weights[edge]
            ends[indices[edge]] += step


@kernel
def join_repeats(indptr: Ints, indices: Nodes, weights: Floats, add: bool) -> None:
    """In place, in sorted rows. Self-loops are dropped too."""
    used = start = 0
    for node in range(len(indptr) - 1):
        previous = node
        for edge in range(start, indptr[node + 1]):
            other, weight = indices[edge], weights[edge]
            if other != node and other != previous:
                indices[used], weights[used], previous = other, weight, other
                used += 1
            elif other != node and (add or weight < weights[used - 1]):
                weights[used - 1] = weights[used - 1] + weight if add else weight
        start, indptr[node + 1] = indptr[node + 1], used


@kernel
def reverse_edges(indices: Nodes, ends: Ints, reverse: np.ndarray) -> None:
    for edge in range(len(indices)):
        reverse[edge] = ends[indices[edge]]
        ends[indices[edge]] += 1


@kernel(fastmath=False)  # both directions of an edge must round alike
def scale(indptr: Ints, indices: Nodes, weights: Floats, factors: Floats, out: Floats) -> None:
    for node in range(len(factors)):
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            out[edge] = factors[indices[edge]] * factors[node] * weights[edge]


@kernel
def sum_neighbors(
    graph: Arrays, values: Floats, only_alike: bool, sums: Floats, first: int, last: int
) -> None:
    """Each edge's weight, times the value at its far end or else whether the two values agree."""
    indptr, indices, weights = graph
    for node in range(first, last):
        total = 0.0
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            value = values[indices[edge]]
            total += weights[edge] * (1.0 * (value == values[node]) if only_alike else value)
        sums[node] = total


@kernel
def select(graph: Arrays, nodes: Ints, places: Ints, out: Arrays) -> None:
    """The edges among `nodes`. `places` has each one's position, and -1 for all other nodes."""
    (indptr, indices, weights), (starts, new_indices, new_weights) = graph, out
    used = unsigned(0)
    for place in range(len(nodes)):
        for edge in range(unsigned(indptr[nodes[place]]), unsigned(indptr[nodes[place] + 1])):
            new_indices[used], new_weights[used] = places[indices[edge]], weights[edge]
            used += unsigned(places[indices[edge]] >= 0)
        starts[place + 1] = used


@kernel
def label_components(indptr: Ints, indices: Nodes, within: Ints, parents: Ints) -> None:
    """By union-find, which reads the edges in order. A root is the first node of its component."""
    for node in range(len(within)):
        root = np.int64(node)
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            other = np.int64(indices[edge])
            if other < node and within[unsigned(other)] == within[node]:
                while parents[unsigned(other)] != other:
                    parents[unsigned(other)] = parents[unsigned(parents[unsigned(other)])]
                    other = parents[unsigned(other)]
                root, other = (root, other) if root < other else (other, root)
                parents[unsigned(other)] = root
    count = 0
    for node in range(len(within)):  # each parent comes earlier, and so has its label by now
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[parents[node]]
        count += is_root


@kernel
def sum_groups(
    graph: Arrays, groups: Arrays, out: Arrays, links: Floats, first: int, last: int
) -> int:
    """The rows of the groups from `first` to `last`. `links` is room for a weight and a count."""
    (indptr, indices, weights), (labels, order, starts) = graph, groups
    lengths, inside, others, sums, counts = out
    used = unsigned(0)
    for group in range(first, last):
        start = end = used
        for member in range(starts[group], starts[group + 1]):
            for edge in range(unsigned(indptr[order[member]]), unsigned(indptr[order[member] + 1])):
                others[end] = other = labels[indices[edge]]
                end += unsigned(links[other, 1] == 0)  # a branch would often be mispredicted
                links[other, 0] += weights[edge]
                links[other, 1] += 1
        inside[group, 0], inside[group, 1] = links[group, 0] / 2, links[group, 1] / 2
        for slot in range(start, end):
            others[used] = other = others[slot]
            sums[used] = links[other, 0]
            if len(counts):
                counts[used] = links[other, 1]
            links[other, 0] = links[other, 1] = 0
            used += unsigned(other != group)
        lengths[group] = used - start
    return int(used)


@kernel
def count_steps(indptr: Ints, indices: Nodes, steps: Ints) -> None:
    """Those that `count_triangles` takes for each node."""
    for node in range(len(steps)):
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            if indices[edge] > node:
                steps[node] += indptr[indices[edge] + 1] - indptr[indices[edge]]


@kernel
def count_triangles(
    indptr: Ints, indices: Nodes, counts: Nodes, is_neighbor: np.ndarray, first: int, last: int
) -> None:
    """For each edge, the lower node looks for its neighbours among those of the higher."""
    for node in range(first, last):
        edges = range(unsigned(indptr[node]), unsigned(indptr[node + 1]))
        for edge in edges:
            is_neighbor[indices[edge]] = 1
        for edge in edges:
            other, found, back = indices[edge], unsigned(0), indptr[indices[edge]]
            if other < node:
                continue
            for beyond in range(unsigned(indptr[other]), unsigned(indptr[other + 1])):
                found += is_neighbor[indices[beyond]]
                back += indices[beyond] < node
            counts[edge] = counts[back] = found
        for edge in edges:
            is_neighbor[indices[edge]] = 0
