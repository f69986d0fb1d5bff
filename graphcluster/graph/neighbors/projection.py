"""Likely neighbours of very wide points, from a few principal components."""

import numpy as np

from graphcluster.support.arrays import Floats, Ints, block_rows
from graphcluster.support.runtime import kernel, map_blocks, single_threaded_blas

WIDE_COLUMNS = 200
CANDIDATES_PER_NEIGHBOR = 2
_COMPONENTS = 64
_SAMPLE_ROWS = 3000
_ITERATIONS = 2


def project(points: Floats) -> Floats:
    """Onto about the first principal components of a sample, by randomised subspace iteration."""
    sample = points[:: 1 + len(points) // _SAMPLE_ROWS]
    center = np.median(sample[::10], axis=0)
    sample = sample - center
    # An outlier must not take a component for itself.
    lengths = np.linalg.norm(sample, axis=1, keepdims=True)
    unit = np.median(lengths) or 1.0
    sample = (sample / np.maximum(lengths, unit)).astype(np.float32)
    axes = np.random.default_rng(0).normal(size=(points.shape[1], _COMPONENTS)).astype(np.float32)
    projected = np.empty((len(points), _COMPONENTS))

    def project_block(span: slice) -> None:
        projected[span] = _centred(points[span], center, 1 / unit) @ axes

    with single_threaded_blas:
        for _ in range(_ITERATIONS):
            axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
        map_blocks(project_block, len(points), 4 * block_rows(points))
    return projected


@kernel
def _centred(points: Floats, center: Floats, scale: float) -> np.ndarray:
    centred = np.empty(points.shape, np.float32)
    for row in range(len(points)):
        for column in range(points.shape[1]):
            centred[row, column] = min(
                max((points[row, column] - center[column]) * scale, -1e15), 1e15
            )
    return centred


@kernel(fastmath={"reassoc", "contract"})
def squared_distances(points: Floats, rows: Ints, others: Ints) -> Floats:
    """From each of `rows` to those in its line of `others`, where -1 is infinitely far."""
    squares = np.full(others.shape, np.inf)
    for turn in range(len(rows)):
        point = points[rows[turn]]
        for place in range(others.shape[1]):
            if others[turn, place] >= 0:
                other, total = points[others[turn, place]], 0.0
                for column in range(len(point)):
                    total += (point[column] - other[column]) ** 2
                squares[turn, place] = total
    return squares
