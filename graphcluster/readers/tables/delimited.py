"""CSV and its relatives. The first rows show the dialect, and pandas reads the rest."""

import csv
import io
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from graphcluster.readers.tables.footer import without_footer
from graphcluster.readers.tables.layout import Layout, Row, extent, find_layout
from graphcluster.readers.tables.numbers import decimal_mark, is_number
from graphcluster.readers.tables.table import Table, TableOptions, default_names, is_numeric
from graphcluster.support.names import distinct
from graphcluster.support.phrases import counted

SPACES = " "  # Stands for any run of spaces and tabs.
_HEAD_ROWS = 120
_HEAD_CHARACTERS = 1 << 21
_COMMENT = re.compile(r"^[ \t]*(?:[#%]|//|```).*", re.MULTILINE)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*$', re.MULTILINE)
_PADDED = re.compile(rb"0(?:(?<![\d.]0)\d|(?<=-0)(?!\.))")
_LONE_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


@dataclass(frozen=True)
class Delimited:
    """A text whose delimiter is known, with its comments blanked."""

    text: str
    delimiter: str
    head: list[Row]
    comments: dict[int, str]  # Those above the data, by position.
    quote: str = '"'


def read_delimited(text: str, options: TableOptions) -> Table:
    file = split_text(text, options)
    return parse_rows(file, find_layout(file.head, options.header), options)


def split_text(text: str, options: TableOptions, quote: str = '"') -> Delimited:
    text = text.replace("\0", "")
    delimiter = options.delimiter
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    lines = _head_lines(text)
    uncommented = [line for line in lines if not _COMMENT.match(line)]
    delimiter = delimiter or _find_delimiter(uncommented or lines, options.decimal)
    width = _usual_width(_split(uncommented or lines, delimiter, quote))[0]

    def is_comment(line: str) -> bool:
        # A row of a CSV file may well start with #12 or #hashtag.
        return delimiter == SPACES or len(_split([line], delimiter, quote)[0]) < max(width, 2)

    comments = {}
    for position, line in enumerate(lines):
        if _COMMENT.match(line) and is_comment(line):
            comments[position] = line.strip().lstrip("#%/ \t")
        elif line.strip():
            break
    has_marks = any(mark in text for mark in "#%`/")  # This is far quicker than the search.
    if comments or (has_marks and re.search(r"\n[ \t]*[#%`/]", text)):
        # Inside a quoted cell, a line that starts with # is text.
        text = re.sub(
            f"{_COMMENT.pattern}|(?<![^\n{re.escape(delimiter)}]){quote}[^{quote}]*+"
            f"(?:{quote * 2}[^{quote}]*+)*+{quote}",
            lambda match: "" if match[0][0] != quote and is_comment(match[0]) else match[0],
            text,
            flags=re.MULTILINE,
        )
    return Delimited(text, delimiter, _split(_head_lines(text), delimiter, quote), comments, quote)


def _head_lines(text: str) -> list[str]:
    lines = text[:_HEAD_CHARACTERS].split("\n")
    if len(text) > _HEAD_CHARACTERS and len(lines) > 1:
        lines.pop()
    content = (n for n, line in enumerate(lines) if line.strip() and not _COMMENT.match(line))
    return lines[: next(islice(content, _HEAD_ROWS, None), None)]


def _split(lines: list[str], delimiter: str, quote: str = '"') -> list[Row]:
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    limit = csv.field_size_limit(2 * _HEAD_CHARACTERS)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    finally:
        csv.field_size_limit(limit)


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return width, count / max(1, widths.total())


def _find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The delimiter that splits the rows most evenly and leaves the most numbers whole."""
    lines = [line for line in lines if line.strip()]
    body = lines[len(lines) // 2 :]
    if _is_one_column_of_decimal_commas(lines, decimal):
        return ";"
    scores = {}
    for delimiter in ["\t", ";", "|", ",", SPACES]:
        rows = _split(lines, delimiter)
        rows = rows[len(rows) // 2 :]
        width, share = _usual_width(rows)
        if width > 1 and share >= 0.5:
            cells = [cell for row in rows[:20] for cell in row[:100] if cell]
            scores[delimiter] = (share >= 0.8, all(map(is_number, cells)))
    if SPACES in scores and len(scores) > 1:
        # "1,5 2,5" is two numbers, but "1, 2" and "Ann Lee,3" are split at the comma.
        loose_commas = any(", " in line or " ," in line for line in body)
        if loose_commas or not scores[SPACES][1] or scores.get(",", (0, 0))[1]:
            del scores[SPACES]
    if decimal == "," and len(scores) > 1:
        scores.pop(",", None)
    if scores:
        return max(scores, key=scores.__getitem__)
    present = [mark for mark in "\t;," if all(mark in line for line in body)]
    return present[0] if present else SPACES


def _is_one_column_of_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    if not any(_LONE_DECIMAL_COMMA.fullmatch(line) for line in lines[1:]):
        return False
    if not all(is_number(line) and " " not in line.strip() for line in lines[1:]):
        return False
    one_word_header = not re.search(r"[,\s]", lines[0].strip()) and not is_number(lines[0])
    return decimal == "," or one_word_header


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
        _check_row_lengths(rows, layout.first_data, max(len(names), _usual_width(rows)[0]))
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
    width = _usual_width(rows)[0]
    if layout.header is None:
        # numpy.savetxt writes its header as a comment.
        comment = _split(list(file.comments.values())[-1:], file.delimiter)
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
                quotechar=file.quote,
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
