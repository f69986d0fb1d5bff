"""Redrawing the border between two overlapping, bell-shaped clusters.

Where clusters overlap, the minimum cut wanders with the noise. Two Gaussians fitted to the pair
place the border from all their points. The new border is kept only if the Gaussians describe the
measured density, and the graph agrees that it is still a border.
"""

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.sites.sites import Sites
from graphcluster.support.arrays import Floats, Ints, Mask, members
from graphcluster.support.runtime import kernel

_ITERATIONS = 15
_FIT_SITES = 1000
_LEAST_CUT = 0.5  # with less than about one edge across, two clusters do not overlap
_WALK_STEPS = 5
_MOST_COLUMNS = 40  # a covariance costs their square
_SHRINKAGE = 0.3
_LEAST_FIT = 0.65  # the correlation of the Gaussians' log density with the measured one
_MOST_CROSSING = 2  # times that of the old border


def refine_by_gaussians(sites: Sites, labels: Ints) -> Ints:
    assert sites.points is not None and sites.spacing is not None
    if sites.points.shape[1] > _MOST_COLUMNS:
        return labels
    tails, heads, cuts = sites.graph.contract(labels).edges()
    groups, scratch = members(labels), np.full(len(labels), -1)
    labels = labels.copy()
    for link in np.argsort(-cuts, kind="stable")[: np.count_nonzero(cuts > _LEAST_CUT)]:
        first, second = tails[link], heads[link]
        pair = np.concatenate((groups[first], groups[second]))
        old = labels[pair] == second
        new = _gaussian_sides(sites, pair, old)
        if new is not None and _graph_agrees(sites.graph.subgraph(pair, scratch), old, new):
            groups[first], groups[second] = pair[~new], pair[new]
            labels[pair] = np.where(new, second, first)
    return labels


def _gaussian_sides(sites: Sites, pair: Ints, sides: Mask) -> Mask | None:
    """New sides for the sites of a pair, or None if Gaussians do not describe it."""
    assert sites.points is not None and sites.spacing is not None
    if min(np.count_nonzero(sides), np.count_nonzero(~sides)) < 5:
        return None
    points = sites.points[pair]
    points = (points - points[0]) / sites.unit
    stride = 1 + len(pair) // _FIT_SITES
    masses = sites.masses[pair] / sites.masses[pair].mean()
    in_fit = np.arange(len(pair)) % stride == 0
    sample, weights = points[in_fit], masses[in_fit]
    chances, density = sides[in_fit].astype(np.float64), np.empty(len(sample))
    means, factors = np.empty((2, points.shape[1])), np.empty((2, points.shape[1], points.shape[1]))
    levels, spreads = np.empty(2), np.zeros(points.shape[1])
    for iteration in range(_ITERATIONS):
        if not 1 < chances.sum() < len(chances) - 1:
            return None
        _fit_gaussians(sample, weights, chances, spreads, means, factors, levels)
        _judge(sample, means, factors, levels, chances, density)
        if iteration in (0, _ITERATIONS - 1):
            fit = _correlation(density, -sites.spacing[pair[in_fit]])
            if not fit > (_LEAST_FIT if iteration else _LEAST_FIT * 0.6):
                return None
    chances = np.empty(len(pair))
    _judge(points, means, factors, levels, chances, np.empty(len(pair)))
    new = np.where(abs(chances - 0.5) < 1e-6, sides, chances > 0.5)
    # A side that all but vanishes has become a net for outliers, and is no longer that cluster.
    survives = min(new.sum() / sides.sum(), (~new).sum() / (~sides).sum()) > 0.2
    return new if survives and (new != sides).any() else None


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
    points: Floats,
    masses: Floats,
    chances: Floats,
    spreads: Floats,
    means: Floats,
    factors: Floats,
    levels: Floats,
) -> None:
    """Fill in each side's mean, the Cholesky factor of its covariance, and its log height."""
    n_columns = points.shape[1]
    for side in range(2):
        total = 0.0
        for row in range(n_columns):
            means[side, row] = 0
            for column in range(n_columns):
                factors[side, row, column] = 0
        for point in range(len(points)):
            weight = masses[point] * (chances[point] if side else 1 - chances[point])
            total += weight
            for row in range(n_columns):
                means[side, row] += weight * points[point, row]
                for column in range(row + 1):
                    factors[side, row, column] += (
                        weight * points[point, row] * points[point, column]
                    )
        for row in range(n_columns):
            means[side, row] /= total
            for column in range(row + 1):
                factors[side, row, column] -= total * means[side, row] * means[side, column]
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


@kernel(fastmath={"reassoc", "contract"})
def _judge(
    points: Floats, means: Floats, factors: Floats, levels: Floats, chances: Floats, density: Floats
) -> None:
    """Fill in each point's chance of being on the second side, and its log density there."""
    whitened, heights = np.empty(points.shape[1], np.float64), np.empty(2, np.float64)
    for point in range(len(points)):
        for side in range(2):
            heights[side] = levels[side]
            for row in range(points.shape[1]):
                rest = points[point, row] - means[side, row]
                for column in range(row):
                    rest -= factors[side, row, column] * whitened[column]
                whitened[row] = rest / factors[side, row, row]
                heights[side] -= whitened[row] ** 2 / 2
        chances[point] = 1 / (1 + np.exp(heights[0] - heights[1]))
        density[point] = max(heights[0], heights[1])
