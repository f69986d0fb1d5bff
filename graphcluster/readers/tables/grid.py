"""The cells of a text file or a sheet, and the table among them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphcluster.readers.tables.dialect import usual_width
from graphcluster.readers.tables.layout import Layout, Row, extent, without_footer
from graphcluster.readers.tables.table import Retype, Table, TableOptions, default_names
from graphcluster.support.names import distinct
from graphcluster.support.phrases import counted
from graphcluster.tables.kinds import is_number_column
from graphcluster.tables.numbers import (
    column_numbers,
    decimal_mark,
    is_number,
    is_zero_padded,
    stray_cells,
)


class Grid(ABC):
    head: list[Row]  # The first rows as text, which show where the table lies.
    delimiter = ","
    commented_names: Sequence[str] = ()  # The cells of the last comment above the data.
    notes: Sequence[str] = ()

    @abstractmethod
    def read(
        self, first: int, columns: list[str], decimal: str | None
    ) -> tuple[pd.DataFrame, Retype]:
        """The rows from `first` on, under their row numbers, and a way to get them as typed."""

    def table(self, layout: Layout, options: TableOptions, names: Row | None = None) -> Table:
        """The rows from `layout.first_data` on, under the declared `names` or the header's."""
        rows, is_declared = self.head[layout.first_data :], names is not None
        if not any(map(any, rows)):
            raise ValueError("the table has no rows of data")
        names = self._header_names(layout, rows) if names is None else names
        most = max(len(names), usual_width(rows)[0])
        for number, row in enumerate(rows if names else (), layout.first_data + 1):
            if extent(row) > most:
                raise too_many_cells(number, extent(row), most)
        fallback = default_names(max(len(names), *map(len, rows)))
        given = [" ".join(name.split()) for name in names] + [""] * (len(fallback) - len(names))
        columns = distinct(name or other for name, other in zip(given, fallback, strict=True))
        decimal = options.decimal or _find_decimal(rows, self.delimiter)
        cells, retype = self.read(layout.first_data, columns, decimal)

        filled = cells.notna()
        kept = [c for c, name in zip(columns, given, strict=True) if name or filled[c].any()]
        table = Table(
            cells.loc[filled.any(axis=1), kept], bool(names), notes=[*self.notes], retype=retype
        )
        if skipped := sum(
            map(any, self.head[: layout.first_data if layout.header is None else layout.header])
        ):
            table.notes.append(f"Skipped {counted(skipped, 'row')} above the table")
        if layout.header is not None and layout.first_data > layout.header + 1:
            table.notes.append(f"Skipped row {layout.first_data}: units")
        _read_numbers(table, decimal, options.decimal is not None)
        table = table if is_declared else without_footer(table)
        if names and not given[0] and len(kept) > 1 and kept[0] == columns[0]:
            # pandas and R write their index with no heading.
            first = table.cells[kept[0]]
            table.keys = kept[:1] if first.dtype.kind in "iuf" and not (first % 1).any() else []
        return table

    def _header_names(self, layout: Layout, rows: list[Row]) -> Row:
        width = usual_width(rows)[0]
        if layout.header is None:  # numpy.savetxt writes its header as a comment.
            names = list(self.commented_names)
            return names if len(names) == width > 1 and not any(map(is_number, names)) else []
        names = list(self.head[layout.header])
        names[0] = re.sub(r"^[#%]\s*(?=\w)(?!of )", "", names[0])
        if len(names) == width - 1 and all(extent(row) == width for row in rows if any(row)):
            return ["", *names]  # R writes no heading above its row names.
        return names


def too_many_cells(row: int | str, found: int | str, expected: int | str) -> ValueError:
    return ValueError(
        f"row {row} has {found} cells where {expected} were expected: "
        "put quotes around text that holds the delimiter, or set --delimiter"
    )


def _read_numbers(table: Table, decimal: str | None, is_given: bool) -> None:
    """Only the file knows its decimal mark. A cell that is no number stays, to be named later."""
    for name, cells in table.cells.select_dtypes([object, "string"]).items():
        if is_number_column(cells) and not is_zero_padded(cells):
            try:
                values = column_numbers(cells, decimal, is_given)
            except ValueError as error:
                table.doubts[name] = str(error)
                continue
            is_stray = stray_cells(cells, values)
            table.cells[name] = np.where(is_stray, cells, values) if is_stray.any() else values


def _find_decimal(rows: list[Row], delimiter: str) -> str | None:
    """The file's decimal mark, or None if its numbers could be read either way."""
    columns = [[row[c] for row in rows if c < len(row)] for c in range(min(len(rows[0]) + 1, 100))]
    numeric = [cells for cells in columns if 2 * sum(map(is_number, cells)) > sum(map(bool, cells))]
    if mark := decimal_mark(cell for cells in numeric for cell in cells):
        return mark
    # What is left looks like 1.234 or 1,234.
    suspects = "" if delimiter == "," else ".," if delimiter == ";" else ","
    for mark in suspects:
        marked = [cells for cells in numeric if any(mark in cell for cell in cells)]
        if marked:
            # If every number has the mark, a wrong guess would only change their common unit.
            judged = marked if mark == "," else numeric
            everywhere = all(mark in cell for cells in judged for cell in cells if cell)
            return mark if everywhere else None
    return "."
