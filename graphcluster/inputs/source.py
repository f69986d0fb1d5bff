"""The caller's data, with the ids and column names that results report in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphcluster.support.arrays import Floats, Ints, Matrix
from graphcluster.support.hashing import checksum
from graphcluster.tables.table import CodedTable

MATRIX_METRICS = ("precomputed", "adjacency")
# `knn_graph` sets this graph attribute, which says that the nodes' "spacing" is its own.
DIMENSION_KEY = "graphcluster_dimension"


class Edges(NamedTuple):
    """Arcs between row numbers. The weights of all arcs between two rows add up."""

    tails: Ints
    heads: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Source:
    """Points, a matrix or a graph, as they were at the fit."""

    ids: Sequence[Any]
    points: Matrix = None  # for a table, once it has been prepared
    columns: Sequence[Any] | None = None  # the names of a table's used columns
    matrix: Matrix | None = None  # distances or similarities between the rows
    network: Any = None
    weight: str | None = "weight"
    arcs: Edges | None = None  # the network's, if they are at hand and checked
    table: CodedTable | None = None
    sample_weight: Floats | None = None
    left_out: Any = None  # a DataFrame of a table's other columns, to show; it is never saved
    lazy_frame: Any = None  # the Dask DataFrame, which results for its rows must line up with
    checksum: int | None = None  # of rows that are still the caller's own

    def check_unchanged(self) -> None:
        """Call before reading rows that were too large to copy."""
        if self.checksum is not None and checksum(self.data) != self.checksum:
            raise ValueError(
                "the data has changed since the fit, and was too large to keep a copy of: "
                "fit again, or on a copy"
            )

    @property
    def n_rows(self) -> int:
        """How many there are, or how many they stand for if that is more."""
        weights = self.sample_weight
        return len(self.ids) if weights is None else max(len(self.ids), int(weights.sum()))

    @property
    def data(self) -> Any:
        return next(x for x in (self.values, self.matrix, self.network) if x is not None)

    @property
    def point_names(self) -> Sequence[Any] | None:
        """Of the columns of `points`. Preparing a table makes new ones."""
        return self.columns if self.table is None else None

    @property
    def values(self) -> Matrix:
        """The rows in the caller's own units."""
        return self.points if self.table is None else self.table.cells
