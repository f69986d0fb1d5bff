"""Redrawing the border between two overlapping, bell-shaped clusters.

Where clusters overlap, the minimum cut wanders with the noise. Two Gaussians fitted to the pair
place the border from all their points. The new border is kept only if the Gaussians describe the
measured density, and the graph agrees that it is still a border.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.sites.sites import PointSites
from graphcluster.sites.weights import CLOSEST
from graphcluster.support.arrays import Floats, Ints, Mask, members
from graphcluster.support.runtime import kernel

_ITERATIONS = 15
_FIT_SITES = 1000
_LEAST_CUT = 0.5  # with less than about one edge across, two clusters do not overlap
_BORDERS = 2  # redrawn for each cluster, the heaviest first; in many dimensions all clusters touch
_WALK_STEPS = 5
_MOST_COLUMNS = 40  # a covariance takes time quadratic in the columns
_SHRINKAGE = 0.3
_LEAST_FIT = 0.5  # the correlation of the Gaussians' log density with the measured one
_MOST_CROSSING = 2  # times that of the old border


def refine_by_gaussians(sites: PointSites, labels: Ints) -> Ints:
    if sites.points.shape[1] > _MOST_COLUMNS:
        return labels
    tails, heads, cuts = sites.graph.contract(labels).edges()
    groups, scratch = members(labels), np.full(len(labels), -1)
    labels = labels.copy()
    borders = np.zeros(len(groups), np.int64)
    for link in np.argsort(-cuts, kind="stable")[: np.count_nonzero(cuts > _LEAST_CUT)]:
        first, second = tails[link], heads[link]
        if min(borders[first], borders[second]) >= _BORDERS:
            continue
        borders[[first, second]] += 1
        pair = np.concatenate((groups[first], groups[second]))
        old = labels[pair] == second
        new = _gaussian_sides(sites, pair, old)
        if new is not None and _graph_agrees(sites.graph.subgraph(pair, scratch), old, new):
            groups[first], groups[second] = pair[~new], pair[new]
            labels[pair] = np.where(new, second, first)
    return labels


def _gaussian_sides(sites: PointSites, pair: Ints, sides: Mask) -> Mask | None:
    """New sides for the sites of a pair, or None if Gaussians do not describe it."""
    if min(np.count_nonzero(sides), np.count_nonzero(~sides)) <= CLOSEST:
        return None
    stride, spreads = 1 + len(pair) // _FIT_SITES, np.zeros(sites.points.shape[1])
    origin, masses = sites.points[pair[0]], sites.masses[pair]
    sample = np.ascontiguousarray((sites.points[pair[::stride]] - origin).T) / sites.unit
    weights, chances = masses[::stride] / masses.mean(), sides[::stride].astype(np.float64)
    for iteration in range(_ITERATIONS):
        if not 1 < chances.sum() < len(chances) - 1:
            return None
        gaussians = _fit_gaussians(sample, weights, chances, spreads)
        heights = _log_densities(sample, *gaussians)
        chances = _chance_of_second(heights)
        if iteration in (0, _ITERATIONS - 1):
            fit = _correlation(np.maximum(*heights), -sites.spacing[pair[::stride]])
            if not fit > _LEAST_FIT:
                return None
    columns = np.ascontiguousarray((sites.points[pair] - origin).T) / sites.unit
    chances = _chance_of_second(_log_densities(columns, *gaussians))
    new = np.where(abs(chances - 0.5) < 1e-6, sides, chances > 0.5)
    # A side that all but vanishes now models the outliers, and is no longer that cluster.
    survives = min(new.sum() / sides.sum(), (~new).sum() / (~sides).sum()) > 0.2
    return new if survives and (new != sides).any() else None


def _chance_of_second(heights: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh((heights[1] - heights[0]) / 2)


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-12))


def _graph_agrees(graph: Graph, old: Mask, new: Mask) -> bool:
    """Compare how often a short random walk crosses; one step would favour the minimum cut."""
    degrees = graph.degrees + 1e-300

    def crossing(side: Mask) -> float:
        arrived = side.astype(np.float64)
        for _ in range(_WALK_STEPS):
            arrived = graph.neighbor_sums(arrived) / degrees
        return (degrees * arrived)[~side].sum() / degrees[side].sum() / degrees[~side].sum()

    with np.errstate(all="ignore"):
        return bool(crossing(new) <= _MOST_CROSSING * crossing(old))


@kernel(fastmath={"reassoc", "contract"})
def _fit_gaussians(
    columns: Floats, masses: Floats, chances: Floats, spreads: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each side's mean, the Cholesky factor of its covariance, and its log height.

    The points lie across the `columns`, so that the loops over them run on vectors.
    """
    n_columns, n_points = columns.shape
    means, factors = np.empty((2, n_columns)), np.zeros((2, n_columns, n_columns))
    levels, weights = np.empty(2), np.empty(n_points)
    for side in range(2):
        total = 0.0
        for point in range(n_points):
            weights[point] = masses[point] * (chances[point] if side else 1 - chances[point])
            total += weights[point]
        for row in range(n_columns):
            moment = 0.0
            for point in range(n_points):
                moment += weights[point] * columns[row, point]
            means[side, row] = moment / total
            for column in range(row + 1):
                moment = 0.0
                for point in range(n_points):
                    moment += weights[point] * columns[row, point] * columns[column, point]
                factors[side, row, column] = moment - total * means[side, row] * means[side, column]
        levels[side] = total

    # Few points in many columns give a poor covariance: pull it towards the pooled variances.
    for row in range(n_columns):
        if spreads[row] == 0:
            pooled = (factors[0, row, row] + factors[1, row, row]) / (levels[0] + levels[1])
            spreads[row] = max(pooled, 0.0) + 1e-9
    for side in range(2):
        factor, count = factors[side], levels[side] + n_columns
        levels[side] = np.log(levels[side])
        for row in range(n_columns):
            factor[row, row] += _SHRINKAGE * n_columns * spreads[row]
            for column in range(row + 1):
                rest = factor[row, column] / count
                for inner in range(column):
                    rest -= factor[row, inner] * factor[column, inner]
                factor[row, column] = (
                    np.sqrt(rest) if column == row else rest / factor[column, column]
                )
            levels[side] -= np.log(factor[row, row])
    return means, factors, levels


@kernel(fastmath={"reassoc", "contract"})
def _log_densities(columns: Floats, means: Floats, factors: Floats, levels: Floats) -> Floats:
    """Of each side, at each point."""
    n_columns, n_points = columns.shape
    whitened, heights = np.empty((n_columns, n_points)), np.empty((2, n_points))
    for side in range(2):
        for point in range(n_points):
            heights[side, point] = levels[side]
        for row in range(n_columns):
            mean, scale = means[side, row], 1 / factors[side, row, row]
            for point in range(n_points):
                whitened[row, point] = (columns[row, point] - mean) * scale
            for column in range(row):
                factor = factors[side, row, column] * scale
                for point in range(n_points):
                    whitened[row, point] -= factor * whitened[column, point]
            for point in range(n_points):
                heights[side, point] -= whitened[row, point] ** 2 / 2
    return heights
