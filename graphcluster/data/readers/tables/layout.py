"""Where a table lies in a text file or a sheet: below titles and units, and above totals."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from graphcluster.data.readers.tables.table import Table, TableOptions, default_names
from graphcluster.data.tables.cells import (
    column_numbers,
    decimal_mark,
    holds_numbers,
    is_missing,
    is_number,
    is_unit,
    is_zero_padded,
    stray_cells,
)
from graphcluster.data.tables.kinds import is_number_column
from graphcluster.support.text import counted, distinct

Row = list[str]
Numeric = dict[int, list[str]]  # The filled cells of each column that mostly holds numbers.

HEAD_ROWS = 120
_YEAR = re.compile(r"(19|20)\d\d")
_FRACTION = re.compile(r"-?\d*[.,]\d\d+")
_COLUMNS_JUDGED = 100  # Enough to tell a header from data, however wide the table.
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum(me|a)?|gesamt|average|avg|mean", re.IGNORECASE)


class Layout(NamedTuple):
    header: int | None  # Positions among the file's rows.
    first_data: int


class Grid(ABC):
    head: list[Row]  # The first rows as text, which show where the table lies.
    delimiter = ","
    commented_names: Sequence[str] = ()  # The cells of the last comment above the data.

    @abstractmethod
    def read(self, first: int, columns: list[str], decimal: str | None) -> Table:
        """The rows from `first` on, before empty ones are dropped and numbers are read."""

    def table(self, layout: Layout, options: TableOptions, names: Row | None = None) -> Table:
        """The rows from `layout.first_data` on, under the declared `names` or the header's."""
        rows, is_declared = self.head[layout.first_data :], names is not None
        if not any(map(any, rows)):
            raise ValueError("the table has no rows of data")
        names = self._header_names(layout, rows) if names is None else names
        most = max(len(names), usual_width(rows)[0])
        for number, row in enumerate(rows if names else (), layout.first_data + 1):
            if extent(row) > most:
                raise self.too_many_cells(number, extent(row), most)
        fallback = default_names(max(len(names), *map(len, rows)))
        given = [" ".join(name.split()) for name in names] + [""] * (len(fallback) - len(names))
        columns = distinct(name or other for name, other in zip(given, fallback, strict=True))
        decimal = options.decimal or _find_decimal(rows, self.delimiter)
        table = self.read(layout.first_data, columns, decimal)

        filled = table.cells.notna()
        kept = [c for c, name in zip(columns, given, strict=True) if name or filled[c].any()]
        table.cells, table.named = table.cells.loc[filled.any(axis=1), kept], bool(names)
        top = layout.first_data if layout.header is None else layout.header
        if skipped := sum(map(any, self.head[:top])):
            table.notes.append(f"Skipped {counted(skipped, 'row')} above the table")
        if layout.header is not None and layout.first_data > layout.header + 1:
            table.notes.append(f"Skipped row {layout.first_data}: units")
        _read_numbers(table, decimal, options.decimal is not None)
        while not is_declared and len(table.cells) > 2 and (kind := _footer_kind(table.cells)):
            table.notes.append(f"Skipped row {table.cells.index[-1]}: {kind}")
            table.cells = table.cells.iloc[:-1].infer_objects()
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

    def too_many_cells(self, row: int | str, found: int | str, expected: int | str) -> ValueError:
        return ValueError(
            f"row {row} has {found} cells where {expected} were expected: "
            "put quotes around text that holds the delimiter, or set --delimiter"
        )


def _read_numbers(table: Table, decimal: str | None, is_given: bool) -> None:
    """Only the file knows its decimal mark. A cell that is no number stays, to be named later."""
    for name, cells in table.cells.select_dtypes([object, "string"]).items():
        if is_number_column(cells) and not is_zero_padded(cells.iloc[:HEAD_ROWS]):
            try:
                values = column_numbers(cells, decimal, is_given)
            except ValueError as error:
                table.doubts[name] = str(error)
                continue
            is_stray = stray_cells(cells, values)
            table.cells[name] = np.where(is_stray, cells, values) if is_stray.any() else values


def _find_decimal(rows: list[Row], delimiter: str) -> str | None:
    """The file's decimal mark, or None if its numbers could be read either way."""
    columns = zip_longest(*(row[:_COLUMNS_JUDGED] for row in rows), fillvalue="")
    numeric = [cells for cells in columns if 2 * sum(map(is_number, cells)) > _filled(cells)]
    if mark := decimal_mark(chain(*numeric)):
        return mark
    # What is left looks like 1.234 or 1,234.
    for mark in "" if delimiter == "," else ".," if delimiter == ";" else ",":
        if marked := [cells for cells in numeric if any(mark in cell for cell in cells)]:
            # If every number has the mark, a wrong guess would only change their common unit.
            judged = chain(*(marked if mark == "," else numeric))
            return mark if all(mark in cell for cell in judged if cell) else None
    return "."


def find_layout(rows: list[Row], header: int | Literal["none"] | None) -> Layout:
    """Locate the header and the data in the first rows of a file."""
    rows = [row[:_COLUMNS_JUDGED] for row in rows]
    body = [row for row in rows if any(row)]
    body = body[len(body) // 2 :]
    if isinstance(header, str):
        return Layout(None, _first_data_row(rows, body, {}))
    numeric = _numeric_columns(body)
    if header is None:
        start = _first_data_row(rows, body, numeric)
        position = _best_header(rows[:start], body, numeric)
        if position is None and not _has_numbered_header(rows[start:]):
            return Layout(None, start)
        header = 1 + (start if position is None else position)
    elif not 1 <= header <= len(rows) or not any(rows[header - 1]):
        raise ValueError(f"--header {header}: that row is empty, or too far down the file")
    has_units = bool(numeric) and any(map(_is_units_row, rows[header : header + 1]))
    return Layout(header - 1, header + has_units)


def extent(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)


def usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return width, count / max(1, widths.total())


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _numeric_columns(rows: list[Row]) -> Numeric:
    columns = zip_longest(*rows, fillvalue="")
    filled = enumerate([cell for cell in column if not is_missing(cell)] for column in columns)
    return {c: cells for c, cells in filled if 2 * sum(map(is_number, cells)) >= len(cells) > 0}


def _first_data_row(rows: list[Row], body: list[Row], numeric: Numeric) -> int:
    usual = Counter(map(_filled, body)).most_common(1)[0][0] if body else 0
    years = {c for c, cells in numeric.items() if any(re.fullmatch(r"\d{4}", x) for x in cells)}
    for position, row in enumerate(rows):
        if not any(row) or row[0].endswith(":"):
            continue
        cells = {c: cell for c, cell in enumerate(row) if c in numeric and not is_missing(cell)}
        # Beside a name, a year is a heading, unless its column holds more of them.
        headings = [c for c in cells.keys() - years if _YEAR.fullmatch(cells[c])]
        count = sum(map(is_number, cells.values())) - (0 if is_number(row[0]) else len(headings))
        has_fraction = any(map(_FRACTION.fullmatch, cells.values()))
        if numeric and (not count or (2 * count < len(cells) and not has_fraction)):
            continue
        with_gaps = len(row) >= usual and is_number(next(filter(None, row)))
        if 2 * _filled(row) > usual or with_gaps:
            return position
    return len(rows)


def _best_header(above: list[Row], body: list[Row], numeric: Numeric) -> int | None:
    """The row above the data that names the most columns."""
    used = sum(map(any, zip_longest(*body)))
    scores = {}
    for position, row in enumerate(above):
        names = {cell for cell in row if not is_missing(cell)}
        lacks_only_first = any(row) and not row[0] and _filled(row) == used - 1
        is_full = 2 * _filled(row) > used or lacks_only_first
        follows_header = position - 1 in scores
        if is_full and names and not (follows_header and _is_units_row(row)):
            # Words in several numeric columns are names; in the only one they may be a stray.
            lateness = position if len(numeric) > 1 or not follows_header else -position
            scores[position] = (min(len(names), used), lateness)
    return max(scores, key=scores.__getitem__, default=None)


def _is_units_row(row: Row) -> bool:
    return any(row) and all(is_unit(cell) and not is_number(cell) for cell in row if cell)


def _has_numbered_header(rows: list[Row]) -> bool:
    """Whether the first row is a header like 0,1,2 or 2019,2020,2021."""
    rows = [row[: extent(row)] for row in rows if any(row)]
    if len(rows) < 3:
        return False
    skip = 0 if rows[0][0].isdecimal() else 1
    first, *others = (row[skip:] for row in rows)
    short = [int(cell) for cell in first if cell.isdecimal() and len(cell) < 5]
    if len(short) < max(2, len(first)) or (np.diff(short) != 1).any():
        return False
    if first[0] not in ("0", "1"):
        is_year = [bool(_YEAR.fullmatch(row[0])) for row in (first, *others) if row]
        return is_year[0] and not any(is_year[1:])
    among_fractions = not any(cell.lstrip("-").isdecimal() for row in others for cell in row)
    return among_fractions or not rows[0][0] or (first[0] == "0" and len(first) >= 5)


def _footer_kind(cells: pd.DataFrame) -> str | None:
    last = cells.iloc[-1]
    filled = last.dropna()
    labels = [cell.strip() for cell in filled if isinstance(cell, str) and not is_number(cell)]
    set_apart = cells.index[-1] - cells.index[-2] > 1
    is_lone_text = len(filled) == len(labels) == 1 < len(last)
    if is_lone_text and (set_apart or ": " in labels[0] or labels[0].count(" ") > 3):
        return "a note below the table"
    labelled = any(_SUMMARY.fullmatch(label.rstrip(":")) for label in labels)
    if labelled or (len(filled) < len(last) and not labels):
        # The label alone is no proof: Total is also the name of a company.
        numeric = filter(holds_numbers, (cells[name] for name in filled.index))
        sums = [_sums_up(column_numbers(column), labelled) for column in numeric]
        if any(sums) if labelled else len(sums) > 1 and all(sums):
            return "a total or mean of the rows above"
    return None


def _sums_up(values: np.ndarray, labelled: bool) -> bool:
    above = values[:-1][np.isfinite(values[:-1])]
    if not above.any() or (len(above) <= 4 and not labelled):
        return False
    expected, tolerance = ([above.sum(), above.mean()], 0.01) if labelled else ([above.sum()], 1e-6)
    return bool(np.isclose(values[-1], expected, rtol=tolerance, atol=0).any())
