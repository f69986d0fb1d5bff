"""Undoing what recording did to the data: steps between values, and rows that are near-copies.

Both fill a row's list of neighbours with rows that say nothing about its surroundings.
"""

import numpy as np

from graphcluster.chameleon.sites.weights import CLOSEST
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import Neighbors, nearest_others
from graphcluster.support.arrays import Floats, Ints, Matrix, is_sparse, without_rounding_noise

_FEWEST_POINTS = 2000  # with fewer distinct rows, identical ones are jittered as several points
_COPY_RATIO = 16  # near-copies are this many times closer together than neighbours usually are


def rounding_steps(points: Matrix, masses: np.ndarray, neighbors: Neighbors) -> Floats:
    """The step between each column's values, if it is wide enough to part neighbours; else 0.

    A column of few values is a flag or a code, whose gaps are meant if they are very wide.
    """
    steps, reach = np.zeros(points.shape[1]), np.median(neighbors.distances[:, :CLOSEST])
    reach *= 1 + 1e-6  # on a lattice, rounding must not decide a tie
    for column in () if is_sparse(points) else np.flatnonzero(np.ptp(points, axis=0) > reach / 2):
        gaps = np.diff(np.unique(points[:, column]))
        step, repeats = gaps.min(), 2 * len(gaps) < masses.sum()
        is_meant = len(gaps) < CLOSEST and step > 2 * reach
        steps[column] = step * (step > reach / 2 and repeats and not is_meant)
    return steps


def jitter(
    points: Floats, masses: np.ndarray, blur: Floats | None, steps: Floats | float = 0
) -> tuple[Floats, Floats, Ints]:
    """Move rows at random, by a table's `blur` and within the rounding `steps`.

    A gap that a single cell accounts for then closes; one on which several columns agree stays.
    Returns the moved points, their masses, and the site that each came from.
    """
    spare = max(0, _FEWEST_POINTS - len(masses)) / masses.sum()
    copies = np.minimum(1 + masses * spare, np.maximum(masses, 1)).astype(np.int64)
    owners, rng = np.repeat(np.arange(len(points)), copies), np.random.default_rng(0)
    moved = points[owners]
    if blur is not None:
        moved += np.einsum("ij,jk->ik", rng.normal(size=(len(owners), len(blur))), blur)
    moved += steps * rng.uniform(-1, 1, moved.shape) / 2
    return moved, (masses / copies)[owners], owners


def originals(points: Matrix, neighbors: Neighbors, manhattan: bool) -> Ints:
    """For each point, the first of its near-copies, which may be itself.

    Near-copies are a clump that is tiny beside the usual distance between neighbours, and lies
    among other points. A tight group with space around it is a cluster, and is left alone.
    """
    (n_points, k), everyone = neighbors.indices.shape, np.arange(points.shape[0])
    if k < CLOSEST:
        return everyone
    usual = float(np.quantile(neighbors.distances[:, CLOSEST - 1], 0.8))
    # If all rows have many copies, only a thin sample shows the distances between originals.
    sample = points[:: max(1, min(int(np.sqrt(n_points)), n_points // (2 * _COPY_RATIO)))]
    coarse = float(np.median(nearest_others(sample, 1, manhattan).distances))
    all_are_copied = usual * _COPY_RATIO**2 < coarse
    radius = (np.sqrt(usual * coarse) * CLOSEST if all_are_copied else usual) / _COPY_RATIO
    is_close = neighbors.distances < radius
    if 2 * is_close[:, 0].sum() < n_points and not is_close[:, CLOSEST - 2].any():
        return everyone  # a few close pairs come by chance, and do no harm

    tails, heads = np.repeat(everyone, k), neighbors.indices.ravel()
    lengths = without_rounding_noise(neighbors.distances.ravel() / radius)
    inside = lengths < 1
    clumps = Graph.from_edges(n_points, tails[inside], heads[inside], lengths[inside]).components()
    firsts, sizes = np.unique(clumps, return_index=True)[1], np.bincount(clumps)
    if len(firsts) <= CLOSEST:
        return everyone
    # The lists of a large clump hold only its own members, so look around it afresh.
    around = nearest_others(points[firsts], 1, manhattan, only=sizes > 1)
    gaps, nearest = around.distances[:, 0] / radius, around.indices[:, 0]
    spans = np.zeros(len(firsts))
    np.maximum.at(spans, clumps[tails[inside]], lengths[inside])
    reaches = np.where(sizes > CLOSEST, 0, neighbors.distances[firsts, CLOSEST - 1])
    reaches = np.maximum(reaches[nearest], usual) / radius
    is_no_group = all_are_copied | (gaps < CLOSEST * reaches) | (sizes <= CLOSEST)
    are_copies = (gaps > CLOSEST * spans) & is_no_group
    return np.where(are_copies[clumps], firsts[clumps], everyone)
