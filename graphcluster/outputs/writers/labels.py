"""The table of results as CSV, in which no user's text can act as a spreadsheet formula."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any, TextIO

from graphcluster.support.text import displaced

TextColumns = Mapping[str, Sequence[str]]

_ROWS_PER_BLOCK = 50_000
# A spreadsheet may split at semicolons or tabs whatever the delimiter was.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_FORMULA_MARKS = "=+-@＝＋－＠"
_HARMLESS = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?)?")
_FORMULA_LINE = re.compile(rf"\n(?=[^\S\n]*[{re.escape(_FORMULA_MARKS)}])(?!{_HARMLESS.pattern}\n)")


def in_front(given: Mapping[Any, Any], added: Container[str]) -> dict[Any, Any]:
    """The input's columns, renamed where an `added` one needs the name."""
    return {displaced(name, given) if name in added else name: v for name, v in given.items()}


def write_columns(file: TextIO, columns: TextColumns, delimiter: str = ",") -> None:
    file.write(delimiter.join(safe_cells(list(columns))) + "\n")
    for start in range(0, max(map(len, columns.values())), _ROWS_PER_BLOCK):
        block = [safe_cells(cells[start : start + _ROWS_PER_BLOCK]) for cells in columns.values()]
        file.write("\n".join(map(delimiter.join, zip(*block, strict=True))) + "\n")


def safe_cells(cells: Sequence[str]) -> Sequence[str]:
    """Most columns need no change, which shows far sooner in the whole than cell by cell."""
    lines = "\n".join(["", *cells, ""])
    is_safe = not (_NEEDS_QUOTES.search("".join(cells)) or _FORMULA_LINE.search(lines))
    return cells if is_safe else list(map(safe_cell, cells))


def safe_cell(cell: str) -> str:
    if cell.lstrip().startswith(tuple(_FORMULA_MARKS)) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
