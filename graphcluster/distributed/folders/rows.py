"""The rows of a Parquet folder: what workers do with each piece of it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphcluster.distributed.chunks import compute
from graphcluster.distributed.folders.labels import part_name
from graphcluster.distributed.folders.pieces import Piece
from graphcluster.distributed.tables import Drawn, draw
from graphcluster.readers.tables.arrays import arrow_table, typed_table
from graphcluster.readers.tables.features import Features, read_features
from graphcluster.readers.tables.roles import Roles
from graphcluster.readers.tables.table import Table
from graphcluster.support.names import displaced


def draw_rows(pieces: list[Piece]) -> tuple[Table, Drawn]:
    """A sample of the whole folder, to tell what each column is."""
    drawn = draw([dask.delayed(_frame)(_whole(piece)) for piece in pieces])
    table = typed_table(drawn.frame)
    # Columns that no file holds come from the names of folders, such as year=2024.
    held = {name for piece in pieces for name in piece.fragment.physical_schema.names}
    index = arrow_table(pieces[0].schema.empty_table()).keys
    table.keys = index | frozenset(pieces[0].schema.names) - held
    return table, drawn


def first_rows(pieces: list[Piece]) -> Table:
    return arrow_table(pieces[0].read())


def _frame(piece: Piece) -> Any:
    return arrow_table(piece.read()).cells


def _whole(value: Any) -> Any:
    """Dask would otherwise take a dataclass apart."""
    return dask.delayed(value, traverse=False)


@dataclass(frozen=True)
class Reading:
    """How a piece becomes a frame to cluster, and what is written beside its labels."""

    roles: Roles
    missing: str
    all_columns: bool

    def features(self, piece: Piece, cells: Any) -> Features:
        try:
            table = arrow_table(cells)
            table.cells.index += piece.start_in_file
            return read_features(table, self.roles, self.missing)
        except ValueError as error:
            raise ValueError(f"{piece.file}: {error}") from None

    def write(
        self, piece: Piece, cells: Any, kept: np.ndarray, labels: np.ndarray, path: Path
    ) -> np.ndarray:
        """Returns the count of each label, from -1 up."""
        names = cells.column_names
        used = set() if self.all_columns else set(self.roles.numbers)
        columns = {}
        if self.roles.id is None:
            name = "row" if "row" not in names else displaced("row", names)
            columns[name] = np.arange(piece.start, piece.start + piece.n_rows)
        for name in names:
            is_vector = pa.types.is_nested(cells[name].type) and f"{name}_0" in used
            if name not in used and not is_vector:
                columns[displaced(name, names) if name == "cluster" else name] = cells[name]
        aligned = np.zeros(piece.n_rows, np.int64)
        aligned[kept] = labels
        pq.write_table(pa.table(columns | {"cluster": pa.array(aligned, mask=~kept)}), path)
        return np.bincount(labels + 1)


class FolderRows:
    """The chosen columns of every piece, as delayed DataFrames."""

    def __init__(self, pieces: list[Piece], reading: Reading) -> None:
        self._reading, self._pieces = _whole(reading), [_whole(piece) for piece in pieces]
        self._cells = [dask.delayed(Piece.read)(piece) for piece in self._pieces]
        self._features = [
            dask.delayed(Reading.features)(self._reading, piece, cells)
            for piece, cells in zip(self._pieces, self._cells, strict=True)
        ]
        self.frames = [features.frame for features in self._features]

    def write_labels(self, labels: Any, n_clusters: int, folder: Path) -> np.ndarray:
        """One file for each piece. Returns the count of each label, from -1 up."""
        # Unoptimised, the labels share their tasks with the carried columns: one read serves both.
        blocks = labels.to_delayed(optimize_graph=False)
        parts = zip(self._pieces, self._cells, self._features, blocks, strict=True)
        tasks = [
            dask.delayed(Reading.write)(
                self._reading, piece, cells, features.kept, block, folder / part_name(number)
            )
            for number, (piece, cells, features, block) in enumerate(parts)
        ]
        counts = np.zeros(n_clusters + 1, np.int64)
        for part in compute(tasks):
            counts[: len(part)] += part
        return counts
