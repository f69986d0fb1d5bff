"""From a file to a table. Excel, Parquet and NumPy files are read here, and text in `delimited`."""

import datetime
import io
import re
import warnings
import zipfile
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.data.readers.contents import Contents, check_unpacked_size
from graphcluster.data.readers.tables.delimited import ARFF_START, Delimited, read_arff
from graphcluster.data.readers.tables.layout import HEAD_ROWS, Grid, find_layout
from graphcluster.data.readers.tables.table import (
    Table,
    TableOptions,
    default_names,
    find_item,
    typed_table,
)
from graphcluster.data.tables.cells import holds_numbers
from graphcluster.support.extras import require
from graphcluster.support.text import listing

Rows = list[dict[int, Any]]  # The filled cells of each, by position.

MAX_CELLS = 100_000_000
_UNCALCULATED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")


def read_table(contents: Contents, options: TableOptions) -> Table:
    found = read_binary(contents, options.sheet)
    if found is None:
        text = contents.text()
        if text[:1000].lstrip().startswith(("<?xml", "<graphml", "<gexf", "*Vert", "%%Matrix")):
            raise ValueError("this is not a table: for a graph file, use 'graphcluster graph'")
        if ARFF_START.search(text[:100_000]):
            return read_arff(text)
        if (found := Delimited(text, options)).is_prose() and not options.delimiter:
            found = Delimited(text, replace(options, delimiter=","))
    table = found if isinstance(found, Table) else _table_in(found, options)
    if not len(table.cells):
        raise ValueError("the table has no rows of data")
    return table


def _table_in(grid: Grid, options: TableOptions) -> Table:
    table = grid.table(find_layout(grid.head, options.header), options)
    cells = table.cells
    if options.header or table.named or any(holds_numbers(each) for _, each in cells.items()):
        return table
    # With no numbers to show where the data starts, names are the texts that never recur.
    if 2 * (cells[1:] == cells.iloc[0]).any().sum() >= cells.shape[1]:
        return table
    return grid.table(find_layout(grid.head, int(cells.index[0])), options)


def read_binary(contents: Contents, sheet: str | None) -> Table | Grid | None:
    """None if the file is text."""
    data = contents.data
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or password-protected workbook: save it as .xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return Sheet(data, sheet)
    if data.startswith(b"PAR1\x15") or contents.suffix == ".parquet":
        import pyarrow.parquet

        try:
            return typed_table(pyarrow.parquet.read_table(io.BytesIO(data)))
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(f"the Parquet file is damaged: {error}") from None
    return _read_npy(data) if data.startswith(b"\x93NUMPY") else None


def _read_npy(data: bytes) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(f"the .npy file is cut short, or is not plain numbers: {error}") from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise ValueError(f"expected rows of real numbers, not {array.dtype} of shape {array.shape}")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.names:
        return typed_table(pd.DataFrame(array))
    frame = pd.DataFrame(array.view(np.uint8) if array.dtype == bool else array, copy=False)
    frame.columns = default_names(frame.shape[1])
    frame.index += 1
    return Table(frame, named=False)


class Sheet(Grid):
    """The wanted sheet, or else the first that is not a mere cover page."""

    def __init__(self, data: bytes, wanted: str | None) -> None:
        sheets, visible = _read_sheets(data)
        if wanted is None:
            sizes = {name: sum(map(len, sheets[name])) for name in visible or sheets}
            name = next(name for name, size in sizes.items() if 5 * size >= max(sizes.values()))
        else:
            name = find_item(wanted, list(sheets), "sheet")
        _check_formulas_have_values(data, name)
        self._rows = rows = sheets[name]
        width = 1 + max(map(max, filter(None, rows)), default=0)
        if width * len(rows) > MAX_CELLS:
            raise ValueError(f"sheet {name!r} spans over {MAX_CELLS:,} cells: delete stray cells")
        end = next(islice((n for n, row in enumerate(rows) if row), HEAD_ROWS, None), None)
        self.head = [[_shown(row.get(place, "")) for place in range(width)] for row in rows[:end]]
        others = listing(other for other in sheets if other != name and any(sheets[other]))
        self._notes = [f"Sheet: {name} (--sheet chooses another: {others})"] * bool(others)

    def read(self, first: int, columns: list[str], decimal: str | None) -> Table:
        numbers = range(first + 1, len(self._rows) + 1)
        cells = pd.DataFrame(self._rows[first:], numbers, range(len(columns)), object)
        cells.columns = columns
        table = Table(cells.infer_objects(), notes=list(self._notes))
        table.retype = lambda names: cells[names].map(_shown, na_action="ignore")
        return table


def _check_formulas_have_values(data: bytes, name: str) -> None:
    """A program that writes formulas may leave it to Excel to work them out."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = (part for part in archive.namelist() if "worksheets/" in part)
        if not any(_UNCALCULATED.search(archive.read(part)) for part in parts):
            return
    load = require("openpyxl", "excel").load_workbook
    books = (load(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False))
    for row, written in zip(*(book[name].iter_rows() for book in books), strict=False):
        for cell, formula in zip(row, written, strict=False):
            if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                problem = f"cell {formula.coordinate} is a formula with no saved value"
                raise ValueError(f"{problem}: open the workbook in Excel and save it again")


def _read_sheets(data: bytes) -> tuple[dict[str, Rows], list[str]]:
    """Every sheet's rows, and the names of those that are not hidden."""
    openpyxl = require("openpyxl", "excel")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        # openpyxl warns of the styles and charts that it leaves out.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = [each.title for each in book.worksheets if each.sheet_state == "visible"]
            return {sheet.title: _read_rows(sheet) for sheet in book.worksheets}, visible
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError):
        raise ValueError("this is a damaged .xlsx file, or a zip file to unpack first") from None


def _read_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    rows = (enumerate(map(_value, row)) for row in sheet.iter_rows())
    return [{place: value for place, value in row if value not in (None, "")} for row in rows]


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value.strip() if isinstance(value, str) else value


def _shown(value: Any) -> str:
    return str(value).removesuffix(" 00:00:00" * isinstance(value, datetime.datetime))
