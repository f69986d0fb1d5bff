"""Finding what recording did to the data: rounded columns, and rows that are near-copies.

Both fill a row's list of neighbours with rows that say nothing about its surroundings.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.neighbors.search import Neighbors, nearest_others
from graphcluster.sites.weights import CLOSEST
from graphcluster.support.arrays import Floats, Ints, Matrix, without_rounding_noise

_SCANNED_CELLS = 500_000
_FEWEST_STEPS = 4
_NARROWEST_STEP = 0.7  # of the distance between neighbours
_COPY_SHARE = 1 / 16  # of the usual distance between neighbours
_RARE = 0.01  # of the rows
_COPY_RATIO = 300  # if all rows are in clumps, only clumps this tight are copies and not groups


def rounding_steps(points: Floats, reach: float) -> Floats:
    """The step between each column's values, if it would part neighbours `reach` apart; else 0.

    A column of few values is a flag or a code, whose gaps are meant if they are wide.
    """
    steps, least = np.zeros(points.shape[1]), _NARROWEST_STEP * reach
    for column in np.flatnonzero(
        np.ptp(points[:: 1 + points.size // _SCANNED_CELLS], axis=0) > least
    ):
        gaps = np.diff(np.unique(points[:, column]))
        n_steps = np.count_nonzero(gaps < 1.01 * (step := gaps.min()))
        is_meant = n_steps < _FEWEST_STEPS and step > 3 * least
        steps[column] = step * (step > least and 2 * n_steps >= len(gaps) and not is_meant)
    return steps


def originals(points: Matrix, neighbors: Neighbors, manhattan: bool) -> Ints:
    """For each point, the first of its near-copies, which may be itself.

    Near-copies are a clump that is tiny beside the usual distance between neighbours, and lies
    among other points. A tight group with space around it is a cluster, and is left alone.
    """
    (n_points, k), everyone = neighbors.indices.shape, np.arange(points.shape[0])
    if k < CLOSEST:
        return everyone
    usual = float(np.median(neighbors.distances[:, CLOSEST - 1]))
    # If most rows have many copies, only a thin sample shows the distances between originals.
    sample = points[:: int(np.clip(n_points // 32, 1, max(32, n_points // 500)))]
    coarse = float(np.median(nearest_others(sample, 1, manhattan).distances))
    all_are_copied = usual * _COPY_RATIO < coarse
    radius = _COPY_SHARE * (np.sqrt(usual * coarse) * CLOSEST if all_are_copied else usual)
    is_close = neighbors.distances[:, 0] < radius
    if is_close.mean() < 0.5 and not (neighbors.distances[:, CLOSEST - 2] < radius).any():
        return everyone  # a few close pairs come by chance, and do no harm

    tails, heads = np.repeat(everyone, k), neighbors.indices.ravel()
    lengths = without_rounding_noise(neighbors.distances.ravel() / radius)
    inside = lengths < 1
    clumps = Graph.from_edges(n_points, tails[inside], heads[inside], lengths[inside]).components()
    firsts = np.unique(clumps, return_index=True)[1]
    sizes = np.bincount(clumps)
    if len(firsts) <= CLOSEST or (sizes.max() <= CLOSEST and is_close.mean() < _RARE):
        return everyone  # so few, in clumps so small, could not pass for groups
    # The lists of a large clump hold only its own members, so look around it afresh.
    around = nearest_others(points[firsts], 1, manhattan, only=sizes > 1)
    gaps, nearest = around.distances[:, 0] / radius, around.indices[:, 0]
    spans = np.zeros(len(firsts))
    np.maximum.at(spans, clumps[tails[inside]], lengths[inside])
    reaches = np.where(sizes > CLOSEST, 0, neighbors.distances[firsts, CLOSEST - 1])
    reaches = np.maximum(reaches[nearest], usual) / radius
    are_copies = (gaps > CLOSEST * spans) & (all_are_copied | (gaps < CLOSEST * reaches))
    return np.where(are_copies[clumps], firsts[clumps], everyone)
