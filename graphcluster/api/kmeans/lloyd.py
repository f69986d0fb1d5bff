"""Lloyd's iteration, and the repair of empty clusters."""

from dataclasses import dataclass

import numpy as np

from graphcluster.api.kmeans.assignment import Assignment
from graphcluster.api.kmeans.distances import to_own_centre
from graphcluster.api.kmeans.starts import farthest_rows


@dataclass(frozen=True)
class Solution:
    labels: np.ndarray
    centres: np.ndarray
    inertia: float
    iterations: int
    history: np.ndarray | None


def lloyd(
    points: np.ndarray,
    start: np.ndarray,
    max_iter: int,
    tol: float,
    keep_history: bool,
    weights: np.ndarray | None = None,
) -> Solution:
    """Move each centre to the mean of its points until the centres come to rest.

    They are at rest when their squared steps add up to at most `tol` times the mean variance of
    the columns. Centres beyond the number of distinct points are dropped.
    """
    assignment = Assignment(points, start, weights)
    _fill_empty_clusters(assignment)
    if not assignment.sizes.all():
        assignment = Assignment(points, assignment.centres[assignment.sizes > 0], weights)
    at_rest = tol * _mean_variance(assignment) if tol else 0.0

    history = [assignment.centres]
    iterations, moving = 0, True
    while moving and iterations < max_iter:
        iterations += 1
        steps = assignment.move_centres(assignment.means())
        repaired = _fill_empty_clusters(assignment)
        moving = repaired or np.square(steps).sum() > at_rest
        if keep_history:
            history.append(assignment.centres)

    inertia = float((assignment.squared_distances() * assignment.weights).sum())
    kept = np.stack(history) if keep_history else None
    return Solution(assignment.labels, assignment.centres, inertia, iterations, kept)


def _mean_variance(assignment: Assignment) -> float:
    mean = np.average(assignment.means(), axis=0, weights=assignment.cluster_weights, keepdims=True)
    squares = to_own_centre(assignment.points, mean, np.zeros_like(assignment.labels))
    return float(np.average(squares, weights=assignment.weights)) / assignment.points.shape[1]


def _fill_empty_clusters(assignment: Assignment) -> bool:
    """Move idle centres onto the worst-served points; return whether any moved."""
    repaired = False
    # A moved centre may empty another cluster, but keeps its own point for good.
    for _ in assignment.centres:
        empty = np.flatnonzero(assignment.sizes == 0)
        if len(empty) == 0:
            break
        squares = assignment.squared_distances() * _is_divisible(assignment)[assignment.labels]
        rows = farthest_rows(assignment.points, squares, len(empty))
        if not rows:
            break
        centres = assignment.centres.copy()
        centres[empty[: len(rows)]] = assignment.points[rows]
        assignment.move_centres(centres)
        repaired = True
    return repaired


def _is_divisible(assignment: Assignment) -> np.ndarray:
    """For each cluster, whether it holds two different points."""
    points, labels = assignment.points, assignment.labels
    member = np.zeros(len(assignment.centres), np.intp)
    member[labels] = np.arange(len(points))
    return np.bincount(labels, to_own_centre(points, points[member], labels), len(member)) > 0
