"""The caller's data as it was at the fit, with a type for each kind of input."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from graphcluster.data.inputs.edges import Edges
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.tables.columns import NUMBER, Column
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.support.arrays import Floats, Ints, Matrix, is_sparse
from graphcluster.support.hashing import checksum

MATRIX_METRICS = ("precomputed", "adjacency")
# `knn_graph` sets this graph attribute, which says that the nodes' "spacing" is its own.
DIMENSION_KEY = "graphcluster_dimension"
_LARGEST_COPY = 100_000_000  # bytes


def read_only(values: Any) -> Any:
    """An array to give out, through which nobody can change a result."""
    if isinstance(values, np.ndarray):
        values = values.view()
        values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False)
class Source:
    """What every input has: rows or nodes, with the ids that results report them by."""

    noun: ClassVar[str] = "row"

    ids: Sequence[Any]
    _: KW_ONLY
    columns: Sequence[Any] | None = None  # the names of those that are clustered, if it has any
    sample_weight: Floats | None = None
    left_out: Any = None  # a DataFrame of the columns that are only shown; it is never saved
    checksum: int | None = None  # of rows that are still the caller's own
    # For a graph with features: where its nodes lie, unless the links alone are clustered; and
    # how much of that the links decided, from 0 to 1.
    coordinates: Matrix | None = None
    link_share: float | None = None

    @property
    def located(self) -> Matrix:
        """The points that are clustered, or None if there are none."""
        return self.coordinates

    @property
    def data(self) -> Any:
        """The rows in the caller's own units, the matrix, or the NetworkX graph."""
        raise NotImplementedError

    @property
    def n_rows(self) -> int:
        """How many there are, or how many they stand for if that is more."""
        weights = self.sample_weight
        return len(self.ids) if weights is None else max(len(self.ids), int(weights.sum()))

    @property
    def says_nothing(self) -> bool:
        """Whether any clusters in it are known to be chance."""
        return False

    def check_unchanged(self) -> None:
        """Call before reading rows that were too large to copy."""
        if self.checksum is not None and checksum(self.data) != self.checksum:
            raise ValueError(
                "the data has changed since the fit, and was too large to keep a copy of: "
                "fit again, or on a copy"
            )


@dataclass(frozen=True, eq=False)
class PointSource(Source):
    """Coordinates: dense, sparse, or a Dask array."""

    points: Matrix

    @property
    def data(self) -> Matrix:
        return read_only(self.points)

    @property
    def located(self) -> Matrix:
        return self.points

    @property
    def point_names(self) -> Sequence[Any] | None:
        """Of the columns of `points`."""
        return self.columns

    @property
    def used(self) -> list[Column]:
        """The columns of `data`."""
        return [Column(name, NUMBER) for name in self.columns or range(self.points.shape[1])]

    def as_points(self, data: Matrix) -> Matrix:
        """The points of rows like those of `data`."""
        return data

    def as_given(self, rows: Ints) -> Any:
        """Some of the rows in the caller's own terms, which another result can predict from."""
        return self.points[rows]

    def without_rows(self) -> "PointSource":
        """Just what is needed to make points of other rows."""
        points = self.points[:0] if is_sparse(self.points) else np.empty((0, self.points.shape[1]))
        return PointSource((), points, columns=self.columns)


@dataclass(frozen=True, eq=False)
class TableSource(PointSource):
    """A table. Its points are its cells until it has been prepared."""

    table: CodedTable
    point_names = None  # preparing makes new columns

    @property
    def data(self) -> np.ndarray:
        return read_only(self.table.cells)

    @property
    def says_nothing(self) -> bool:
        return self.table.most_clusters == 1  # no column is related to another, or has gaps

    @property
    def used(self) -> list[Column]:
        return self.table.used

    def prepared_as(self, table: CodedTable) -> Self:
        return replace(self, table=table, points=table.points(table.cells))

    def as_points(self, data: np.ndarray) -> np.ndarray:
        return self.table.points(data)

    def as_given(self, rows: Ints) -> Any:
        import pandas as pd

        from graphcluster.data.tables.cells import decode

        frame = pd.DataFrame(dict(enumerate(map(decode, self.used, self.data[rows].T))))
        return frame.set_axis(pd.Index(self.columns, tupleize_cols=False), axis=1)

    def without_rows(self) -> "TableSource":
        table = replace(self.table, cells=self.data[:0].copy(), counts=None)
        return TableSource((), super().without_rows().points, table, columns=self.columns)


@dataclass(frozen=True, eq=False)
class MatrixSource(Source):
    """Distances or similarities between the rows."""

    matrix: Matrix

    @property
    def data(self) -> Matrix:
        return read_only(self.matrix)


@dataclass(frozen=True, eq=False)
class NetworkSource(Source):
    """A graph with its attributes. The ids are its nodes, in their order."""

    noun = "node"

    graph: ListedGraph
    weight: Any = "weight"  # the edge attribute

    @cached_property
    def data(self) -> Any:
        return self.graph.to_networkx()  # which costs more than the fit

    def edges(self) -> Edges:
        """The arcs between different nodes that have any weight."""
        arcs = self.graph.arcs(self.weight)
        return arcs.where(arcs.tails != arcs.heads)


def kept_safe(rows: Matrix) -> tuple[Matrix, int | None]:
    """The caller may change an array later: copy a small one, and checksum a large one."""
    if is_sparse(rows):  # it is a copy already
        return rows, None
    return (rows, checksum(rows)) if rows.nbytes > _LARGEST_COPY else (rows.copy(order="K"), None)


def array_source(matrix: Matrix, metric: str, ids: Any = None, columns: Any = None) -> Source:
    if metric in MATRIX_METRICS and matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"metric={metric!r} needs a square matrix, got shape {matrix.shape}")
    kind = MatrixSource if metric in MATRIX_METRICS else PointSource
    ids, (matrix, check) = range(matrix.shape[0]) if ids is None else ids, kept_safe(matrix)
    return kind(ids, matrix, columns=columns, checksum=check)
