"""The values that the page shows for a row under the pointer."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.inputs.source import Source
from graphcluster.support.arrays import Ints, is_sparse
from graphcluster.views.sites import is_network
from graphcluster.views.text import number

if TYPE_CHECKING:
    from graphcluster.result import Result

Column = tuple[str, list[str]]

_MOST_COLUMNS = 20
_MOST_CELLS = 1_000_000
_LONGEST_TEXT = 120
_DIGITS = 7


def value_columns(result: Result, rows: Ints) -> tuple[list[Column], int]:
    """Named columns of text for `rows`, and the number of columns that were left out."""
    source, most = result.source, min(_MOST_COLUMNS, _MOST_CELLS // len(rows))
    if is_network(result):
        sites = result.model.sites
        degrees = np.diff(sites.graph.indptr)[sites.of_row[rows]]
        columns, left_out = _attributes(source, rows, most)
        return [*columns, ("neighbours", list(map(str, degrees.tolist())))], left_out
    if source.points is None:
        return [], 0
    if is_sparse(source.points):
        return [("largest values", _largest_entries(source.points[rows], most // 2))], 0
    if source.table is not None:
        shown = islice(zip(source.table.used, source.table.cells.T, strict=True), most)
        columns = [
            (str(column.name), [_text(column.value(cell)) for cell in cells[rows].tolist()])
            for column, cells in shown
        ]
        return columns, len(source.table.used) - len(columns)
    width = source.points.shape[1]
    names = source.columns or [f"column {column}" for column in range(width)]
    columns = [
        (str(name), [_text(value) for value in source.points[rows, column].tolist()])
        for column, name in enumerate(islice(names, most))
    ]
    return columns, width - len(columns)


def _attributes(source: Source, rows: Ints, most: int) -> tuple[list[Column], int]:
    if source.network is None:
        return [], 0
    records = [source.network.nodes[source.ids[row]] for row in rows.tolist()]
    names = list(dict.fromkeys(name for record in records for name in record))
    names.sort(key=lambda name: name not in ("label", "name"))
    columns = [(str(name), [_text(r.get(name, "")) for r in records]) for name in names[:most]]
    return columns, len(names) - len(columns)


def _largest_entries(table: Any, most: int) -> list[str]:
    texts = []
    for start, end in zip(table.indptr[:-1], table.indptr[1:], strict=True):
        largest = start + np.argsort(-np.abs(table.data[start:end]), kind="stable")[:most]
        entries = zip(table.indices[largest].tolist(), table.data[largest].tolist(), strict=True)
        texts.append("\n".join(f"column {column}: {number(value, 4)}" for column, value in entries))
    return texts


def _text(value: Any) -> str:
    if value is None:
        return ""
    return number(value, _DIGITS) if isinstance(value, float) else str(value)[:_LONGEST_TEXT]
