"""Excel workbooks. A sheet becomes CSV text, so that one reader finds the table in both."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from dataclasses import replace
from typing import Any

from graphcluster.readers.contents import check_unpacked_size
from graphcluster.readers.tables.delimited import read_delimited
from graphcluster.readers.tables.layout import Row, extent
from graphcluster.readers.tables.table import Table, TableOptions
from graphcluster.support.extras import require
from graphcluster.support.names import find_name
from graphcluster.support.phrases import listing

MAX_CELLS = 100_000_000
_UNCALCULATED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")


def read_excel(data: bytes, options: TableOptions) -> Table:
    text, notes = sheet_as_csv(data, options.sheet)
    table = read_delimited(text, replace(options, delimiter=","))
    table.notes[:0] = notes
    return table


def sheet_as_csv(data: bytes, wanted: str | None) -> tuple[str, list[str]]:
    """The wanted sheet, or else the first that is not a mere cover page, and a note on which."""
    sheets, visible = _read_sheets(data)
    if wanted is None:
        sizes = {
            name: sum(sum(map(bool, row)) for row in sheets[name]) for name in visible or sheets
        }
        name = next(name for name, size in sizes.items() if 5 * size >= max(sizes.values()))
    elif (found := find_name(wanted, list(sheets))) is not None:
        name = found
    elif wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        name = list(sheets)[int(wanted) - 1]
    else:
        raise ValueError(f"there is no sheet {wanted!r}; the sheets are {listing(sheets)}")
    rows = sheets[name]
    _check_formulas_have_values(data, name)
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise ValueError(
            f"sheet {name!r} spans {len(rows):,} rows and {width:,} columns, over the limit of "
            f"{MAX_CELLS:,} cells: delete stray cells far from the table"
        )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    others = [other for other in sheets if other != name and any(sheets[other])]
    notes = [f"Sheet: {name} (--sheet chooses another: {listing(others)})"] if others else []
    return text.getvalue(), notes


def _check_formulas_have_values(data: bytes, name: str) -> None:
    """A program that writes formulas may leave it to Excel to work them out."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = (part for part in archive.namelist() if "worksheets/" in part)
        if not any(_UNCALCULATED.search(archive.read(part)) for part in parts):
            return
    load = require("openpyxl", "excel").load_workbook
    values, formulas = (
        load(io.BytesIO(data), read_only=True, data_only=only)[name] for only in (True, False)
    )
    for row, written in zip(values.iter_rows(), formulas.iter_rows(), strict=False):
        for cell, formula in zip(row, written, strict=False):
            if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise ValueError(
                    f"cell {formula.coordinate} is a formula with no saved value: open the "
                    "workbook in a spreadsheet program and save it again"
                )


def _read_sheets(data: bytes) -> tuple[dict[str, list[Row]], list[str]]:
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
        raise ValueError(
            "this is not a whole .xlsx workbook: unpack it if it is an archive, "
            "or save it again as .xlsx or CSV"
        ) from None


def _read_rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
    return [row[: extent(row)] for row in rows]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if type(value) is float and re.fullmatch(r"-?\d+\.\d{3}", str(value)):
        return f"{value}0"  # Unlike 1.234, this cannot be taken for thousands.
    return str(value)
