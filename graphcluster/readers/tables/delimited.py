"""CSV and its relatives. Once the dialect and the layout are known, pandas reads the rows."""

import io
import re
import warnings
from typing import Any

import pandas as pd

from graphcluster.readers.tables.dialect import (
    SPACES,
    Delimited,
    split_lines,
    split_text,
    usual_width,
)
from graphcluster.readers.tables.layout import Layout, Row, extent, find_layout, without_footer
from graphcluster.readers.tables.table import Table, TableOptions, default_names, is_numeric
from graphcluster.support.names import distinct
from graphcluster.support.phrases import counted
from graphcluster.tables.numbers import decimal_mark, is_number

# An integer that would not print as it was typed: 007 or -0.
_PADDED = re.compile(rb"0(?:(?<![\d.]0)\d|(?<=-0)(?!\.))")


def read_delimited(text: str, options: TableOptions) -> Table:
    file = split_text(text, options)
    return parse_rows(file, find_layout(file.head, options.header), options)


def parse_rows(
    file: Delimited, layout: Layout, options: TableOptions, names: Row | None = None
) -> Table:
    """Read the rows from `layout.first_data` on, under `names` or else the header's."""
    rows = file.head[layout.first_data :]
    if not any(map(any, rows)):
        raise ValueError("the table has no rows of data")
    if names is None:
        names = _header_names(file, layout, rows)
    if names:
        _check_row_lengths(rows, layout.first_data, max(len(names), usual_width(rows)[0]))
    width = max(len(names), *map(len, rows))
    fallback = default_names(width)
    columns = distinct(
        " ".join(name.split()) or fallback[position]
        for position, name in enumerate(names + [""] * (width - len(names)))
    )
    decimal = options.decimal or _find_decimal(rows, file.delimiter)
    data = file.text.encode("utf-8", "replace")

    def read(**settings: Any) -> pd.DataFrame:
        return _read_csv(data, file, layout.first_data, columns, **settings)

    def retype(wanted: list[str], last_row: int | None) -> pd.DataFrame:
        count = None if last_row is None else last_row - layout.first_data
        if len(wanted) == width or any(len(row) < width for row in rows):
            return read(dtype=object, nrows=count)[wanted]
        return read(dtype=object, nrows=count, usecols=wanted)

    # pandas converts the columns that it cannot misread; the others stay text until needed.
    plain = re.compile(rf"([-+]?\d*[{decimal or '0'}]?\d*([eE][-+]?\d+)?)")
    as_text = {
        name: object
        for position, name in enumerate(columns)
        if not all(plain.fullmatch(row[position]) for row in rows[:20] if position < len(row))
        or (decimal is None)
    }
    cells = read(dtype=as_text, decimal=decimal if decimal and decimal != file.delimiter else ".")
    mixed = [name for name in columns if name not in as_text and not is_numeric(cells[name])]
    if mixed:
        cells[mixed] = retype(mixed, None)

    filled = cells.notna()
    unnamed = {name for name, default in zip(columns, fallback, strict=True) if name == default}
    kept = [name for name in columns if name not in unnamed or filled[name].any()]
    cells = cells.loc[filled.any(axis=1), kept]
    top = layout.first_data if layout.header is None else layout.header
    skipped = sum(map(any, file.head[:top]))
    notes = [f"Skipped {counted(skipped, 'row')} above the table"] if skipped else []
    if layout.header is not None and layout.first_data > layout.header + 1:
        notes.append(f"Skipped row {layout.first_data}: units")
    table = Table(cells, bool(names), notes, decimal=decimal, retype=retype)
    table.has_padding = lambda: b"+" in data or _PADDED.search(data) is not None
    table.decimal_is_given = options.decimal is not None
    return without_footer(table)


def _header_names(file: Delimited, layout: Layout, rows: list[Row]) -> Row:
    width = usual_width(rows)[0]
    if layout.header is None:
        # numpy.savetxt writes its header as a comment.
        comment = split_lines(list(file.comments.values())[-1:], file.delimiter)
        fits = comment and len(comment[0]) == width and not any(map(is_number, comment[0]))
        return comment[0] if fits and width > 1 else []
    names = list(file.head[layout.header])
    names[0] = re.sub(r"^[#%]\s*(?=\w)(?!of )", "", names[0])
    if len(names) == width - 1 and all(extent(row) == width for row in rows if any(row)):
        return ["", *names]  # R writes no heading above its row names.
    return names


def _check_row_lengths(rows: list[Row], first: int, width: int) -> None:
    for number, row in enumerate(rows, first + 1):
        if extent(row) > width:
            raise _too_many_cells(number, extent(row), width)


def _too_many_cells(row: int | str, found: int | str, expected: int | str) -> ValueError:
    return ValueError(
        f"row {row} has {found} cells where {expected} were expected: "
        "put quotes around text that holds the delimiter, or set --delimiter"
    )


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


def _read_csv(
    data: bytes, file: Delimited, skip: int, columns: list[str], **settings: Any
) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if file.delimiter == SPACES else file.delimiter,
                header=None,
                names=columns,
                skiprows=skip,
                skip_blank_lines=False,  # They are dropped once every row has its number.
                skipinitialspace=b" " in data,
                keep_default_na=False,
                na_values=[""],
                **settings,
            )
    except pd.errors.ParserError as error:
        if match := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise _too_many_cells(match[2], match[3], match[1]) from None
        if match := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise ValueError(f"row {int(match[1]) + 1} opens a quote that never closes") from None
        raise
    cells.index += skip + 1
    return cells
