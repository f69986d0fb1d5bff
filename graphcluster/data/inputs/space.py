"""Feature metrics, each as a map into a space with plain Euclidean or Manhattan distance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from graphcluster.support.arrays import Floats, Ints, Matrix, block_rows, is_sparse
from graphcluster.support.runtime import kernel, map_blocks

LEARNT = "learnt"  # Euclidean, in coordinates that were learnt already
FEATURE_METRICS = ("euclidean", "cosine", "manhattan", "haversine")
_DIRECTION_GRID = 2.0**36  # on this grid, multiples of one row become the same point
_NO_DATA = 1.79e308  # raster programs mark gaps with the largest float

Standardize = bool | str | tuple[float, ...]  # z-scores, "range", or a divisor for each column
ColumnSums = Callable[[Callable[[Matrix], Matrix]], Floats]  # sums a function of the rows


class Extent(NamedTuple):
    """What a space needs to know of its rows, which may lie in many chunks."""

    n_rows: float  # or their total weight
    low: Floats  # of each column
    high: Floats

    @classmethod
    def of(cls, points: Matrix) -> Self:
        n_rows, n_columns = points.shape
        if is_sparse(points):
            ends = points.min(axis=0), points.max(axis=0)
            return cls(n_rows, *(end.toarray().ravel().astype(float) for end in ends))

        def measure(span: slice) -> "Extent":
            # NumPy is slow to reduce down the columns of short rows.
            block = np.asarray(points[span], order="F" if n_columns < 32 else "K")
            return cls(len(block), block.min(axis=0).astype(float), block.max(axis=0).astype(float))

        return cls.union(map_blocks(measure, n_rows, 8 * block_rows(points)))

    @classmethod
    def union(cls, extents: Sequence["Extent"]) -> Self:
        counts, lows, highs = zip(*extents, strict=True)
        return cls(sum(counts), np.min(lows, axis=0), np.max(highs, axis=0))


@dataclass(frozen=True, eq=False)
class Space:
    """Maps a row to `((row - constants) * prescale - center) / scale`, then perhaps to a sphere."""

    metric: str
    prescale: float  # a power of two that keeps squares in range; for haversine, to radians
    center: Floats | None = None
    scale: Floats | None = None
    constants: Floats | None = None  # of columns that never vary, and would drown the others
    columns: Ints | None = None  # the only ones that affect distances, if some do not
    blur: Floats | None = None  # from normal noise to moves that close the steps of a table

    @classmethod
    def fit(
        cls, points: Matrix, metric: str, standardize: Standardize, weights: Floats | None = None
    ) -> Self:
        """The space for checked rows."""
        extent, sums = Extent.of(points), partial(column_sums, points, weights=weights)
        extent = extent if weights is None else extent._replace(n_rows=weights.sum())
        return cls.spanning(extent, sums, metric, standardize, is_sparse(points))

    @classmethod
    def spanning(
        cls,
        extent: Extent,
        sums: ColumnSums,
        metric: str,
        standardize: Standardize,
        sparse: bool = False,
    ) -> Self:
        """The space for checked rows that are known only by their `extent` and `sums`."""
        magnitudes = np.maximum(-extent.low, extent.high)
        if metric == "haversine":
            in_degrees = magnitudes[0] > np.pi / 2 or magnitudes[1] > 2 * np.pi
            return cls(metric, np.pi / 180 if in_degrees else 1.0)
        if standardize == "range":
            standardize = tuple(np.where(extent.low < extent.high, extent.high - extent.low, 1))
        if metric == "cosine" and standardize is not True:
            space = cls("euclidean", 1.0)  # each row is measured by its own length
        else:
            largest = magnitudes[extent.low < extent.high].max(initial=0)
            if largest > _NO_DATA:
                raise ValueError(
                    f"the data holds ±{largest:.4g}, a marker for no data beside which all other "
                    "distances vanish: drop those rows or fill them in"
                )
            constants = np.where(magnitudes > largest, extent.low, 0)
            space = cls("euclidean", _prescale_for(largest))
            space = replace(space, constants=constants) if constants.any() else space
        if isinstance(standardize, tuple):
            if len(standardize) != len(magnitudes):
                raise ValueError(
                    f"standardize has {len(standardize)} divisors, "
                    f"but the data has {len(magnitudes)} columns"
                )
            scale = np.array(standardize) * space.prescale
            space = replace(space, center=np.zeros(len(scale)), scale=scale)
        elif standardize:
            center, scale = space._moments(extent, sums, sparse)
            space = replace(space, center=center, scale=scale)
        # Under the cosine, a constant column is part of each direction unless it is 0.
        matters = extent.low < extent.high
        matters |= (magnitudes > 0) & (metric == "cosine" and standardize is not True)
        if not sparse and matters.any() and not matters.all():
            space = replace(space, columns=np.flatnonzero(matters))
        return replace(space, metric=metric)

    @property
    def manhattan(self) -> bool:
        return self.metric == "manhattan"

    def embed(self, rows: Matrix) -> Matrix:
        """A new array or CSR array of floats."""
        if is_sparse(rows):
            return self._embed_sparse(rows)
        if rows.ndim == 2 and len(rows) > 2 * block_rows(rows):  # in blocks that stay in the cache
            points = np.empty((len(rows), self._embed_dense(rows[:1]).shape[1]))

            def embed_block(span: slice) -> None:
                points[span] = self._embed_dense(rows[span])

            map_blocks(embed_block, len(rows), block_rows(rows))
            return points
        return self._embed_dense(rows)

    def _embed_dense(self, rows: Matrix) -> Matrix:
        if self.constants is not None:
            rows = rows - self.constants
        points = np.multiply(rows, self.prescale, dtype=np.float64, order="C")
        if self.scale is not None:
            points -= self.center
            points /= self.scale
        if self.columns is not None:
            points = points.take(self.columns, axis=1)
        if self.metric == "cosine":
            _to_unit_length(points)
        elif self.metric == "haversine":
            points = on_unit_sphere(points)
        else:
            return points
        return _snap(points)

    def _embed_sparse(self, rows: Matrix) -> Matrix:
        points = rows.copy()
        if self.constants is not None:
            points.data -= self.constants[points.indices]
        points.data *= self.prescale
        if self.scale is not None:  # centring would fill the matrix, and moves no distance
            points.data /= self.scale[points.indices]
        if self.metric == "cosine":
            points.eliminate_zeros()
            counts = np.diff(points.indptr)
            points.data /= np.repeat(abs(points).max(axis=1).toarray().ravel(), counts)
            norms = np.sqrt(points.power(2).sum(axis=1))
            points.data = _snap(points.data / np.repeat(norms, counts))
        points.eliminate_zeros()
        return points

    def true_distances(self, lengths: Floats) -> Floats:
        """Distances between embedded points, in the metric's own terms."""
        if self.metric == "cosine":
            return lengths**2 / 2
        if self.metric == "haversine":
            return 2 * np.arcsin(np.minimum(lengths / 2, 1))
        return lengths / self.prescale if self.scale is None else lengths

    def _moments(self, extent: Extent, sums: ColumnSums, sparse: bool) -> tuple[Floats, Floats]:
        """Column means and sample standard deviations; a constant column gets 1."""
        n_rows, embed = extent.n_rows, self.embed
        if sparse:
            means = sums(embed) / n_rows
            squares = sums(lambda rows: embed(rows).power(2)) - n_rows * means**2
            squares[squares < 1e-12 * n_rows * means**2] = 0
        else:
            low = embed(extent.low)  # measured from here, a constant column is exact
            means = low + sums(lambda rows: embed(rows) - low) / n_rows
            squares = sums(lambda rows: (embed(rows) - means) ** 2)
        deviations = np.sqrt(squares / max(1, n_rows - 1))
        return means, np.where(deviations > 1e-14 * np.abs(means), deviations, 1.0)


def on_unit_sphere(radians: Floats) -> Floats:
    """A point in three dimensions for each latitude and longitude."""
    (sin_lat, sin_lon), (cos_lat, cos_lon) = np.sin(radians.T), np.cos(radians.T)
    return np.column_stack((cos_lat * cos_lon, cos_lat * sin_lon, sin_lat))


def column_sums(
    points: Matrix, term: Callable[[Matrix], Matrix], weights: Floats | None = None
) -> Floats:
    """The column sums of `term(points)`, without ever holding it whole."""

    def sum_block(span: slice) -> Floats:
        terms = term(points[span])
        return (terms if weights is None else terms * weights[span, None]).sum(axis=0)

    return np.sum(map_blocks(sum_block, points.shape[0], block_rows(points)), axis=0)


@kernel
def _to_unit_length(points: Floats) -> None:
    for point in points:
        size = squares = 0.0
        for column in range(len(point)):
            size += abs(point[column])
        size = min(size, _NO_DATA)
        for column in range(len(point) if size else 0):
            point[column] /= size  # first, so that no square overflows
            squares += point[column] ** 2
        factor = 1 / np.sqrt(squares or 1.0)
        for column in range(len(point)):
            point[column] *= factor


def _snap(values: Floats) -> Floats:
    values *= _DIRECTION_GRID
    np.rint(values, out=values)
    values *= 1 / _DIRECTION_GRID
    return values


def _prescale_for(largest: float) -> float:
    """The power of two that brings the largest magnitude near 1.

    A huge one may be a stray, so it stays large enough to leave room for the squares below it.
    """
    exponent = max(int(np.frexp(largest)[1]), -1000)
    return float(np.ldexp(1.0, 200 * (exponent > 200) - exponent))
