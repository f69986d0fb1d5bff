"""Where a table's data lies: below titles, the header and units, and above notes and totals."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from graphcluster.readers.tables.table import Table
from graphcluster.tables.numbers import (
    column_numbers,
    holds_numbers,
    is_missing,
    is_number,
    is_unit,
)

Row = list[str]

_YEAR = re.compile(r"(19|20)\d\d")
_FRACTION = re.compile(r"-?\d*[.,]\d\d+")
_COLUMNS_JUDGED = 100  # Enough to tell a header from data, however wide the table.
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum(me|a)?|gesamt|average|avg|mean", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: int | None  # Positions among the file's rows.
    first_data: int


def find_layout(rows: list[Row], header: int | Literal["none"] | None) -> Layout:
    """Locate the header and the data in the first rows of a file."""
    rows = [row[:_COLUMNS_JUDGED] for row in rows]
    body = [row for row in rows if any(row)]
    body = body[len(body) // 2 :]
    numeric = _numeric_columns(body)
    if isinstance(header, int):
        if not 1 <= header <= len(rows) or not any(rows[header - 1]):
            raise ValueError(f"--header {header}: that row is empty, or too far down the file")
        position: int | None = header - 1
    else:
        start = _first_data_row(rows, body, numeric if header is None else [])
        position = _best_header(rows[:start], body, numeric) if header is None else None
        if header is None and position is None and _numbers_its_columns(rows[start:]):
            position = start
        if position is None:
            return Layout(None, start)
    assert position is not None
    following = rows[position + 1 : position + 2]
    has_units = bool(numeric and following) and _is_units_row(following[0])
    return Layout(position, position + 1 + has_units)


def extent(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _numeric_columns(body: list[Row]) -> list[int]:
    numeric = []
    for column in range(max(map(len, body), default=0)):
        cells = [cell for row in body if not is_missing(cell := _cell(row, column))]
        if cells and 2 * sum(map(is_number, cells)) >= len(cells):
            numeric.append(column)
    return numeric


def _first_data_row(rows: list[Row], body: list[Row], numeric: list[int]) -> int:
    usual = Counter(map(_filled, body)).most_common(1)[0][0] if body else 0
    years = {c for c in numeric if any(re.fullmatch(r"\d{4}", _cell(row, c)) for row in body)}
    for position, row in enumerate(rows):
        if not any(row) or row[0].endswith(":"):
            continue
        numbers = names = 0
        for column in numeric:
            cell = _cell(row, column)
            is_heading = _YEAR.fullmatch(cell) and column not in years and not is_number(row[0])
            if is_number(cell) and not is_heading:
                numbers += 1
            elif not is_missing(cell):
                names += 1
        has_fraction = any(_FRACTION.fullmatch(_cell(row, column)) for column in numeric)
        if numeric and (not numbers or (numbers < names and not has_fraction)):
            continue
        with_gaps = len(row) >= usual and is_number(next(filter(None, row)))
        if 2 * _filled(row) > usual or with_gaps:
            return position
    return len(rows)


def _best_header(above: list[Row], body: list[Row], numeric: list[int]) -> int | None:
    """The row above the data that names the most columns."""
    width = max(map(len, body), default=0)
    used = sum(any(_cell(row, column) for row in body) for column in range(width))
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


def _numbers_its_columns(rows: list[Row]) -> bool:
    """Whether the first row is a header like 0,1,2 or 2019,2020,2021."""
    rows = [row[: extent(row)] for row in rows if any(row)]
    if len(rows) < 3:
        return False
    skip = 0 if rows[0][0].isdecimal() else 1
    first, *others = (row[skip:] for row in rows)
    if len(first) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in first):
        return False
    if any(int(right) - int(left) != 1 for left, right in pairwise(first)):
        return False
    if _YEAR.fullmatch(first[0]):
        return not any(_YEAR.fullmatch(cell) for row in others for cell in row[:1])
    if first[0] not in ("0", "1"):
        return False
    among_fractions = not any(cell.lstrip("-").isdecimal() for row in others for cell in row)
    return among_fractions or not rows[0][0] or (first[0] == "0" and len(first) >= 5)


def without_footer(table: Table) -> Table:
    while len(table.cells) > 2 and (kind := _footer_kind(table.cells)):
        table.notes.append(f"Skipped row {table.cells.index[-1]}: {kind}")
        table.cells = table.cells.iloc[:-1].infer_objects()
    return table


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
            return "it sums up the rows above"
    return None


def _sums_up(values: np.ndarray, labelled: bool) -> bool:
    above = values[:-1][np.isfinite(values[:-1])]
    if not above.any():
        return False
    if not labelled:
        return len(above) > 4 and bool(np.isclose(values[-1], above.sum(), rtol=1e-6, atol=0))
    return bool(np.isclose(values[-1], [above.sum(), above.mean()], rtol=0.01, atol=0).any())
