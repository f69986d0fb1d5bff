"""The rows of a Parquet folder: what workers do with each piece of it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphcluster.distributed.chunks import compute, stack_rows
from graphcluster.distributed.folders.labels import part_name
from graphcluster.distributed.folders.pieces import Piece
from graphcluster.distributed.result import predict_lazily
from graphcluster.readers.tables.arrays import typed_table
from graphcluster.readers.tables.features import Features, read_features
from graphcluster.readers.tables.table import Table
from graphcluster.result import Result
from graphcluster.support.names import displaced

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 10_000_000


def first_rows(pieces: list[Piece]) -> Table:
    """Enough rows to tell what each column is."""
    tables: list[Any] = []
    for piece in pieces:
        tables.append(piece.read().slice(0, _SAMPLE_ROWS - piece.start))
        n_bytes = sum(table.nbytes for table in tables)
        if piece.start + piece.n_rows >= _SAMPLE_ROWS or n_bytes > 8 * _SAMPLE_CELLS:
            break
    return typed_table(pa.concat_tables(tables).to_pandas())


def sample_numbers(pieces: list[Piece], names: list[str]) -> np.ndarray:
    """Evenly spaced rows of the named columns, with NaN for each cell that is not a number."""
    n_rows = sum(piece.n_rows for piece in pieces)
    step = -(-n_rows // min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names)))
    return np.concatenate(compute([dask.delayed(_sample)(_whole(p), names, step) for p in pieces]))


def _sample(piece: Piece, names: list[str], step: int) -> np.ndarray:
    rows = np.arange(-piece.start % step, piece.n_rows, step)
    if not len(rows):
        return np.empty((0, len(names)), np.float32)
    values = _numbers(typed_table(piece.read().take(rows).to_pandas()), names)
    return np.where(np.isfinite(values), values, np.nan)


def _numbers(table: Table, names: list[str]) -> np.ndarray:
    return np.stack([table.numbers(name) for name in names], axis=1)


def _whole(value: Any) -> Any:
    """Dask would otherwise take a dataclass apart."""
    return dask.delayed(value, traverse=False)


@dataclass(frozen=True)
class Reading:
    """How a piece becomes points, and what is written beside its labels."""

    names: list[str]
    missing: str
    medians: list[float] | None
    all_columns: bool
    numbered: bool

    def features(self, piece: Piece, cells: Any) -> Features:
        try:
            table = typed_table(cells.to_pandas())
            table.cells.index += piece.start_in_file
            if self.missing != "drop":
                return read_features(table, self.names, self.missing, self.medians)
            values = _numbers(table, self.names)  # one piece may lose every row
        except ValueError as error:
            raise ValueError(f"{piece.file}: {error}") from None
        kept = np.isfinite(values).all(axis=1)
        return Features(values[kept], kept, [])

    def write(
        self, piece: Piece, cells: Any, kept: np.ndarray, labels: np.ndarray, path: Path
    ) -> np.ndarray:
        """Returns the count of each label, from -1 up."""
        names = cells.column_names
        used = set() if self.all_columns else set(self.names)
        columns = {}
        if self.numbered:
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
    """The chosen columns of every piece, as a Dask array."""

    def __init__(self, pieces: list[Piece], reading: Reading) -> None:
        self._reading, self._pieces = _whole(reading), [_whole(piece) for piece in pieces]
        self._cells = [dask.delayed(Piece.read)(piece) for piece in self._pieces]
        self._features = [
            dask.delayed(Reading.features)(self._reading, piece, cells)
            for piece, cells in zip(self._pieces, self._cells, strict=True)
        ]
        blocks = [features.values for features in self._features]
        self.points = stack_rows(blocks, len(reading.names), np.float64)

    def write_labels(self, result: Result, folder: Path) -> np.ndarray:
        """One file for each piece. Returns the count of each label, from -1 up."""
        # Unoptimised, the labels share their tasks with the carried columns: one read serves both.
        labels = predict_lazily(result, self.points).to_delayed(optimize_graph=False)
        parts = zip(self._pieces, self._cells, self._features, labels, strict=True)
        tasks = [
            dask.delayed(Reading.write)(
                self._reading, piece, cells, features.kept, block, folder / part_name(number)
            )
            for number, (piece, cells, features, block) in enumerate(parts)
        ]
        counts = np.zeros(result.n_clusters + 1, np.int64)
        for part in compute(tasks):
            counts[: len(part)] += part
        return counts
