"""Squared Euclidean distances between many points and a few centres.

Points are copied into column-major tiles, so that the inner loops run over points and use SIMD
in any dimension. Coordinates are subtracted before squaring: the usual |x|² - 2x·c + |c|² loses
every digit on data far from the origin.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.runtime import kernel, map_blocks

_TILE_POINTS = 128
_TILE_CENTRES = 16  # their running sums stay in the first-level cache
_TILE_STRIDE = _TILE_POINTS + 16  # a power of two would put all columns in the same cache sets
_SAFE_EXPONENT = 30  # squares and their sums stay well inside float32
_RESCALED_EXPONENT = 480  # as high as float64 allows, which leaves most room for small distances


def over_blocks(work: Callable[[slice], Any], points: Floats) -> list[Any]:
    """Run `work` in threads, on blocks that depend on the points' shape and nothing else."""
    worth_a_thread = 100_000 // points.shape[1]
    return map_blocks(work, len(points), max(worth_a_thread, len(points) // 16 + 1))


def to_all_centres(points: Floats, centres: Floats) -> np.ndarray:
    """A table with a row for each centre and a column for each point."""
    centres = centres.astype(points.dtype, order="C")
    table = np.empty((len(centres), len(points)))
    over_blocks(lambda block: _fill_table(points, centres, block.start, block.stop, table), points)
    return table


def to_own_centre(points: Floats, centres: Floats, labels: Ints) -> np.ndarray:
    """For each point, the squared distance to the centre that its label names."""
    centres = centres.astype(np.float64, order="C")
    parts = over_blocks(lambda block: _to_own_centre(points[block], centres, labels[block]), points)
    return np.concatenate(parts)


def farthest_rows(points: Floats, squares: Floats, count: int) -> list[int]:
    """Up to `count` distinct points, each in turn the farthest from all centres so far.

    `squares` holds each point's squared distance to the centres that exist already.
    """
    rows: list[int] = []
    while len(rows) < count and squares.any():
        rows.append(int(squares.argmax()))
        squares = np.minimum(squares, to_all_centres(points, points[rows[-1:]])[0])
    return rows


@kernel
def two_nearest(points: Floats, centres: Floats, rows: Ints) -> tuple[Any, Any, Any]:
    """For each of `rows`: the first nearest centre, and the two smallest squared distances."""
    nearest = np.zeros(len(rows), np.int32)
    best = np.full(len(rows), np.inf, points.dtype)
    second = np.full(len(rows), np.inf, points.dtype)
    tile = np.zeros((points.shape[1], _TILE_STRIDE), points.dtype)
    squares = np.zeros((_TILE_CENTRES, _TILE_STRIDE), points.dtype)
    for start in range(0, len(rows), _TILE_POINTS):
        span = slice(start, start + _TILE_POINTS)
        _load_tile(points, rows[span], tile)
        for first in range(0, len(centres), _TILE_CENTRES):
            count = _measure_tile(tile, centres[first : first + _TILE_CENTRES], squares)
            _keep_two_smallest(squares, first, count, nearest[span], best[span], second[span])
    return nearest, best, second


@kernel
def _fill_table(points: Floats, centres: Floats, begin: int, end: int, table: Floats) -> None:
    tile = np.zeros((points.shape[1], _TILE_STRIDE), points.dtype)
    squares = np.zeros((_TILE_CENTRES, _TILE_STRIDE), points.dtype)
    for start in range(begin, end, _TILE_POINTS):
        rows = np.arange(start, min(start + _TILE_POINTS, end))
        _load_tile(points, rows, tile)
        for first in range(0, len(centres), _TILE_CENTRES):
            for c in range(_measure_tile(tile, centres[first : first + _TILE_CENTRES], squares)):
                for p in range(len(rows)):
                    table[first + c, start + p] = squares[c, p]


@kernel
def _load_tile(points: Floats, rows: Ints, tile: Floats) -> None:
    for p in range(len(rows)):
        row = rows[p]
        for column in range(points.shape[1]):
            tile[column, p] = points[row, column]


@kernel
def _measure_tile(tile: Floats, centres: Floats, squares: Floats) -> int:
    """Set squares[c, p] for centre c and the tile's point p; return the number of centres."""
    for c in range(len(centres)):
        for p in range(_TILE_POINTS):
            squares[c, p] = 0
    for column in range(_add_columns_in_fours(tile, centres, squares), len(tile)):
        for c in range(len(centres)):
            coordinate = centres[c, column]
            for p in range(_TILE_POINTS):
                squares[c, p] += (tile[column, p] - coordinate) ** 2
    return len(centres)


@kernel(fastmath={"contract"})
def _add_columns_in_fours(tile: Floats, centres: Floats, squares: Floats) -> int:
    """Add four columns for each store to `squares`; return the first column left over."""
    fours = len(tile) // 4
    for four in range(fours):
        j = 4 * four
        for c in range(len(centres)):
            w, x, y, z = centres[c, j], centres[c, j + 1], centres[c, j + 2], centres[c, j + 3]
            for p in range(_TILE_POINTS):
                dw, dx = tile[j, p] - w, tile[j + 1, p] - x
                dy, dz = tile[j + 2, p] - y, tile[j + 3, p] - z
                squares[c, p] = squares[c, p] + dw * dw + dx * dx + dy * dy + dz * dz
    return 4 * fours


@kernel
def _keep_two_smallest(
    squares: Floats, first: int, count: int, nearest: Ints, best: Floats, second: Floats
) -> None:
    for c in range(count):
        centre = np.int32(first + c)
        for p in range(len(nearest)):
            square = squares[c, p]
            old_nearest, old_best, old_second = nearest[p], best[p], second[p]
            closer = square < old_best
            loser = old_best if closer else square
            nearest[p] = centre if closer else old_nearest
            best[p] = square if closer else old_best
            second[p] = loser if loser < old_second else old_second


@kernel(fastmath={"reassoc"})
def _to_own_centre(points: Floats, centres: Floats, labels: Ints) -> np.ndarray:
    squares = np.empty(len(points))
    for row in range(len(points)):
        label, total = labels[row], 0.0
        for column in range(points.shape[1]):
            total += (points[row, column] - centres[label, column]) ** 2
        squares[row] = total
    return squares


def safe_exponent(largest: float) -> int:
    """The power of two by which to scale values up to `largest`: 0 for ordinary data."""
    exponent = int(np.frexp(largest)[1])
    return 0 if abs(exponent) <= _SAFE_EXPONENT else _RESCALED_EXPONENT - exponent


def scaled(values: Any, exponent: int) -> Any:
    """Multiply by a power of two, which rounds nothing. An inertia may overflow to infinity."""
    with np.errstate(over="ignore"):
        return np.ldexp(values, exponent, dtype=np.float64) if exponent else values
