"""Feature metrics, each as a map into a space with plain Euclidean or Manhattan distance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcluster.arrays import Floats, Matrix, is_sparse
from graphcluster.inputs.source import describe_cell, find_cell
from graphcluster.runtime import map_blocks

FEATURE_METRICS = ("euclidean", "cosine", "manhattan", "haversine")
_DIRECTION_GRID = 2.0**36  # on this grid, multiples of one row become the same point


@dataclass(frozen=True, eq=False)
class Space:
    """Maps a row to `(row * prescale - center) / scale`, then onto a sphere if the metric asks."""

    metric: str
    prescale: float  # a power of two that keeps squares in range; for haversine, to radians
    center: Floats | None = None
    scale: Floats | None = None

    @classmethod
    def fit(
        cls, points: Matrix, metric: str, standardize: bool, columns: Sequence[Any] | None = None
    ) -> Space:
        largest = check_points(points, metric, columns)
        if metric == "haversine":
            in_degrees = largest > 2 * np.pi or abs(points[:, 0]).max() > np.pi / 2
            return cls(metric, np.pi / 180 if in_degrees else 1.0)
        space = cls(metric, prescale_for(largest))
        return cls(metric, space.prescale, *space._moments(points)) if standardize else space

    @property
    def manhattan(self) -> bool:
        return self.metric == "manhattan"

    def embed(self, rows: Matrix) -> Matrix:
        """A new array or CSR array of floats."""
        if is_sparse(rows):
            return self._embed_sparse(rows)
        points = np.multiply(rows, self.prescale, dtype=np.float64, order="C")
        if self.scale is not None:
            points -= self.center
            points /= self.scale
        if self.metric == "cosine":
            points /= np.maximum(np.abs(points).max(axis=1, keepdims=True), 1e-300)
            points /= np.maximum(np.sqrt(np.einsum("ij,ij->i", points, points)), 1)[:, None]
        elif self.metric == "haversine":
            (sin_lat, sin_lon), (cos_lat, cos_lon) = np.sin(points.T), np.cos(points.T)
            points = np.column_stack((cos_lat * cos_lon, cos_lat * sin_lon, sin_lat))
        else:
            return points
        return _snap(points)

    def _embed_sparse(self, rows: Matrix) -> Matrix:
        points = rows * self.prescale
        if self.scale is not None:  # centring would fill the matrix, and moves no distance
            points.data /= self.scale[points.indices]
        if self.metric == "cosine":
            norms = np.sqrt(points.power(2).sum(axis=1))
            points.data = _snap(points.data / np.repeat(norms, np.diff(points.indptr)))
        points.eliminate_zeros()
        return points

    def true_distances(self, lengths: Floats) -> Floats:
        """Distances between embedded points, in the metric's own terms."""
        if self.metric == "cosine":
            return lengths**2 / 2
        if self.metric == "haversine":
            return 2 * np.arcsin(np.minimum(lengths / 2, 1))
        return lengths / self.prescale if self.scale is None else lengths

    def _moments(self, points: Matrix) -> tuple[Floats, Floats]:
        """Column means and sample standard deviations; a constant column gets 1."""
        n_rows, linear = points.shape[0], Space("euclidean", self.prescale)

        def column_sums(term: Any) -> Floats:
            def sum_block(rows: slice) -> Floats:
                return term(linear.embed(points[rows])).sum(axis=0)

            return np.sum(map_blocks(sum_block, n_rows, block_rows(points)), axis=0)

        if is_sparse(points):
            means = column_sums(lambda block: block) / n_rows
            squares = column_sums(lambda block: block.power(2)) - n_rows * means**2
            squares[squares < 1e-12 * n_rows * means**2] = 0
        else:
            first = linear.embed(points[:1])[0]  # measured from a row, a constant column is exact
            means = first + column_sums(lambda block: block - first) / n_rows
            squares = column_sums(lambda block: (block - means) ** 2)
        deviations = np.sqrt(squares / max(1, n_rows - 1))
        return means, np.where(deviations > 1e-14 * np.abs(means), deviations, 1.0)


def _snap(values: Floats) -> Floats:
    values *= _DIRECTION_GRID
    np.rint(values, out=values)
    values /= _DIRECTION_GRID
    return values


def prescale_for(largest: float) -> float:
    """The power of two that brings the largest magnitude near 1."""
    return float(np.ldexp(1.0, -max(int(np.frexp(largest)[1]), -1000)))


def block_rows(points: Matrix) -> int:
    """How many rows to embed at a time, so that the copy stays in the processor's cache."""
    return 4096 if is_sparse(points) else int(np.clip(2**18 // points.shape[1], 256, 16384))


def check_points(points: Matrix, metric: str, columns: Sequence[Any] | None = None) -> float:
    """Refuse rows that the metric cannot place, and return the largest magnitude."""
    values = points.data if is_sparse(points) else points
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if not (np.isfinite(low) and np.isfinite(high)):
        row, column, value = find_cell(points, lambda x: ~np.isfinite(x))
        raise ValueError(
            f"{describe_cell(row, column, columns)} is {'NaN' if np.isnan(value) else value}: "
            "coordinates must be finite"
        )
    if metric == "cosine":
        has_direction = abs(points).sum(axis=1) > 0 if is_sparse(points) else points.any(axis=1)
        if not has_direction.all():
            raise ValueError(
                f"row {np.argmin(has_direction)} is all zeros, so it has no direction "
                "under metric='cosine'"
            )
    if metric == "haversine":
        if is_sparse(points) or points.shape[1] != 2:
            raise ValueError(
                "metric='haversine' needs two dense columns, latitude then longitude, "
                f"got shape {points.shape}"
            )
        if abs(points[:, 0]).max() > 90:
            row, _, value = find_cell(points[:, :1], lambda x: abs(x) > 90)
            raise ValueError(
                f"{describe_cell(row, 0, columns)} is {value}, which is no latitude: "
                "metric='haversine' needs latitude first, then longitude"
            )
    return max(-low, high)
