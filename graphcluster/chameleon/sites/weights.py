"""Turning nearest neighbours into a weighted graph and a density estimate."""

import numpy as np

from graphcluster.chameleon.sites.sites import MeasuredSites
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import Neighbors
from graphcluster.support.arrays import Floats, Ints, without_rounding_noise

NEIGHBORS, _NEIGHBORS_ON_A_LINE = 10, 30
CLOSEST = 4  # neighbours that lie inside even the smallest group of rows
USUAL_DEGREE = 5  # the total weight at a typical site, given the constants below
THREAD = 1e-3  # a link lighter than this is as good as none
_SHARPNESS = 0.8
_SLACK = 1.5  # how many times the expected number of rows a neighbourhood may span
_FALL = 0.2  # in many dimensions all distances are alike, so a slightly longer one means more
_LEAST_WEIGHT = 1e-9  # keeps an outlier attached to its neighbours


def choose_neighbors(n_sites: int, n_columns: int | None = None) -> int:
    """Ten, but fewer for a handful of points, and more on a line, where chance gaps break it."""
    return int(np.clip(n_sites // 3, 1, _NEIGHBORS_ON_A_LINE if n_columns == 1 else NEIGHBORS))


def sites_from_neighbors(
    neighbors: Neighbors, masses: np.ndarray, of_row: Ints, n_columns: float = np.inf
) -> MeasuredSites:
    """Join two sites when either is among the other's nearest.

    The weight is exp(-0.8 (d / s)²), where s is the smaller of the two sites' reaches: a dense
    region does not reach out to a sparse one beside it.
    """
    n_sites, k = neighbors.indices.shape
    found = neighbors.indices >= 0
    distances = neighbors.distances[found]
    unit = (float(np.median(distances)) or 1.0) if found.any() else 1.0
    distances = without_rounding_noise(np.maximum(distances / unit, 1e-150))
    tails = np.repeat(np.arange(n_sites), k)[found.ravel()]
    lengths = Graph.from_edges(n_sites, tails, neighbors.indices[found], distances, add=False)

    table = np.zeros((n_sites, k))
    table[found] = distances
    means = table.sum(axis=1) / np.maximum(found.sum(axis=1), 1)
    means = np.where(means > 0, means, 1.0)
    reach, power, dimension = means, 2.0, intrinsic_dimension(neighbors.distances)
    if k > 2 and found.all():
        close_dimension = intrinsic_dimension(table[:, :2])
        reach = means * _shrinkage(neighbors.indices, table, close_dimension)
        if np.median(reach / means) < 1:  # the far neighbours measure gaps, not dimensions
            dimension = close_dimension
        power = max(power, _FALL * close_dimension)
    shorter = np.minimum(reach.take(lengths.tails), reach.take(lengths.indices))
    with np.errstate(over="ignore"):
        exponents = np.square(lengths.weights / shorter)
        if power > 2:
            exponents *= np.exp(np.log(np.maximum(exponents, 1)) * (power / 2 - 1))
    graph, spacing = lengths.with_weights(np.exp(-_SHARPNESS * exponents)), np.log(reach)
    dimension = float(min(n_columns, dimension))
    if masses.max() > masses.min():
        # Where sites hold more rows, the rows are closer together and joined by more edges.
        crowding = graph.local_mean(masses.astype(np.float64))
        crowding /= np.median(crowding)  # repeating every row alike changes nothing
        graph, spacing = graph.scaled(np.sqrt(crowding)), spacing - np.log(crowding) / dimension
    graph = graph.with_weights(np.maximum(graph.weights, _LEAST_WEIGHT))
    return MeasuredSites(graph, masses, of_row, spacing, dimension, lengths.weights, unit)


def _shrinkage(indices: Ints, distances: Floats, dimension: float) -> Floats:
    """Below 1 in a group with fewer rows than neighbours, whose mean distances measure its gap.

    There, the far neighbours are much farther than the closest two lead one to expect.
    """
    k, both = distances.shape[1], np.array([distances[:, :2].mean(1), distances.mean(1)])
    close, usual = (values + values[indices].sum(axis=1) for values in both)
    longest = close / usual * (_SLACK * k / 2) ** (1 / dimension)
    return np.where(longest < 1, longest * min(1, NEIGHBORS / k) ** (1 / dimension), 1)


def intrinsic_dimension(distances: Floats) -> float:
    """The intrinsic dimension, from how fast neighbour distances grow (Levina and Bickel)."""
    distances = distances.compress((distances[:, 0] > 0) & (distances[:, -1] < np.inf), axis=0)
    if distances.shape[1] < 2 or not len(distances):
        return 2.0
    logs = np.log(distances)
    growth = (logs[:, -1].mean() - logs.mean()) / (1 - 1 / logs.shape[1])
    return float(np.round(1 / np.clip(growth, 0.01, 1), 2))
