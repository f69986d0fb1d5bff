"""CSV and its relatives, such as ARFF. The first rows show the dialect; pandas reads the rest."""

import csv
import io
import re
import warnings
from functools import cache
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd

from graphcluster.data.readers.tables.layout import HEAD_ROWS, Grid, Layout, Row, usual_width
from graphcluster.data.readers.tables.table import Table, TableOptions
from graphcluster.data.tables.cells import is_number, is_numeric, refuse

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*$', re.MULTILINE)
# An integer that would not print as it was typed: 007 or -0.
_PADDED = re.compile(rb"0(?:(?<![\d.]0)\d|(?<=-0)(?!\.))")
SPACES = " "  # Stands for any run of spaces and tabs.
_HEAD_CHARACTERS = 1 << 21
_COMMENT = re.compile(r"^[ \t]*(?:[#%]|//|```).*", re.MULTILINE)
_LONE_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")

_FLAGS = re.IGNORECASE | re.MULTILINE
ARFF_START = re.compile(r"^[ \t]*@relation\s", _FLAGS)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", _FLAGS)
_QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})|[ \t]*%.*")
_CELL = r""""(?:[^"]|"")*"|[^,}]+"""  # once the quotes are those of CSV
_NUMERIC = ("numeric", "real", "integer")
# Java's date patterns, as strptime's. A letter that is repeated more often means the same.
_DATE_PARTS = {
    **{"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "y": "%Y", "M": "%m", "d": "%d"},
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "E": "%a", "D": "%j"},
    **{"Z": "%z", "X": "%z", "z": "%Z"},
}


class Delimited(Grid):
    """A text whose delimiter is known, with its comments blanked."""

    def __init__(self, text: str, options: TableOptions) -> None:
        text, delimiter = text.replace("\0", ""), options.delimiter
        if hint := _EXCEL_HINT.match(text):
            delimiter, text = delimiter or hint[1], text[hint.end() :]
        lines = _head_lines(text)
        uncommented = [line for line in lines if not _COMMENT.match(line)] or lines
        self.delimiter = delimiter = delimiter or _find_delimiter(uncommented, options.decimal)
        width = usual_width(_split_lines(uncommented, delimiter))[0]

        def is_comment(line: str) -> bool:
            # A row of a CSV file may well start with #12 or #hashtag.
            return delimiter == SPACES or len(_split_lines([line], delimiter)[0]) < max(width, 2)

        for line in filter(str.strip, lines):
            if not (_COMMENT.match(line) and is_comment(line)):
                break
            self.commented_names = _split_lines([line.strip().lstrip("#%/ \t")], delimiter)[0]
        has_marks = any(mark in text for mark in "#%`/")  # This is far quicker than the search.
        if has_marks and (_COMMENT.match(text) or re.search(r"\n[ \t]*[#%`/]", text)):
            # Inside a quoted cell, a line that starts with # is text.
            quoted = f'(?<![^\n{re.escape(delimiter)}])"[^"]*+(?:""[^"]*+)*+"'
            either = re.compile(f"({_COMMENT.pattern})|{quoted}", re.MULTILINE)
            text = either.sub(lambda m: "" if m[1] and is_comment(m[1]) else m[0], text)
        self.head = _split_lines(_head_lines(text), delimiter)
        self._data = text.encode("utf-8", "replace")

    def is_prose(self) -> bool:
        """Whether the spaces lie between the words of one column, and not between columns."""
        rows = [row for row in self.head if any(row)]
        if self.delimiter != SPACES or 3 * sum(map(is_number, chain(*rows))) >= sum(map(len, rows)):
            return False
        width, share = usual_width(rows)
        return share < 0.5 or width == 1 or 2 * len(rows[0]) <= width

    def read(self, first: int, columns: list[str], decimal: str | None) -> Table:
        rows, data = self.head[first:], self._data
        has_padding = cache(lambda: b"+" in data or _PADDED.search(data))

        def as_text(names: list[str]) -> pd.DataFrame:
            wanted = None if any(len(row) < len(columns) for row in rows) else names
            return self._read_csv(first, columns, dtype=object, usecols=wanted)[names]

        def retype(names: list[str]) -> pd.DataFrame:
            numbers = [name for name in names if is_numeric(cells[name])]
            are_whole = all(cells[name].dtype.kind in "iu" for name in numbers)
            if not numbers or (are_whole and not has_padding()):
                return cells[names]
            return pd.concat([cells[names].drop(columns=numbers), as_text(numbers)], axis=1)[names]

        # pandas converts the columns that it cannot misread; the others stay text for now.
        number = rf"(?!0\d\d+$)[-+]?\d*[{decimal or '0'}]?\d*([eE][-+]?\d+)?"
        other = re.compile(rf"^(?!{number}$)", re.MULTILINE)
        heads = zip(columns, zip_longest(*rows, fillvalue=""), strict=False)
        texts = {n: object for n, head in heads if not decimal or other.search("\n".join(head))}
        mark = decimal if decimal and decimal != self.delimiter else "."
        cells = self._read_csv(first, columns, dtype=texts, decimal=mark)
        if mixed := [name for name in columns if name not in texts and not is_numeric(cells[name])]:
            cells[mixed] = as_text(mixed)
        return Table(cells, retype=retype)

    def _read_csv(self, skip: int, columns: list[str], **settings: Any) -> pd.DataFrame:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                cells = pd.read_csv(
                    io.BytesIO(self._data),
                    sep=r"\s+" if self.delimiter == SPACES else self.delimiter,
                    header=None,
                    names=columns,
                    skiprows=skip,
                    skip_blank_lines=False,  # They are dropped once every row has its number.
                    skipinitialspace=b" " in self._data,
                    keep_default_na=False,
                    na_values=[""],
                    **settings,
                )
        except pd.errors.ParserError as error:
            if match := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
                raise self.too_many_cells(match[2], match[3], match[1]) from None
            if match := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                row = int(match[1]) + 1
                raise ValueError(f"row {row} opens a quote that never closes") from None
            raise
        cells.index += skip + 1
        return cells


def _head_lines(text: str) -> list[str]:
    lines = text[:_HEAD_CHARACTERS].split("\n")
    if len(text) > _HEAD_CHARACTERS and len(lines) > 1:
        lines.pop()
    content = (n for n, line in enumerate(lines) if line.strip() and not _COMMENT.match(line))
    return lines[: next(islice(content, HEAD_ROWS, None), None)]


def _split_lines(lines: list[str], delimiter: str) -> list[Row]:
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    limit = csv.field_size_limit(2 * _HEAD_CHARACTERS)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    finally:
        csv.field_size_limit(limit)


def _find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The delimiter that splits the rows most evenly and leaves the most numbers whole."""
    lines = [line for line in lines if line.strip()]
    body = lines[len(lines) // 2 :]
    are_single = all(is_number(line) and " " not in line.strip() for line in lines[1:])
    if are_single and any(map(_LONE_DECIMAL_COMMA.fullmatch, lines[1:])):
        has_one_name = not re.search(r"[,\s]", lines[0].strip()) and not is_number(lines[0])
        if decimal == "," or has_one_name:
            return ";"  # It is one column, with decimal commas.
    scores = {}
    # A delimiter inside quotes is text, whichever the real one is.
    unquoted = re.sub(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"', "", "\n".join(body))
    for delimiter in ["\t", ";", "|", ",", SPACES]:
        rows = _split_lines(lines, delimiter)
        rows = rows[len(rows) // 2 :]
        width, share = usual_width(rows)
        if width > 1 and share >= 0.5 and (delimiter == SPACES or delimiter in unquoted):
            cells = [cell for row in rows[:20] for cell in row[:100] if cell]
            scores[delimiter] = (share >= 0.8, all(map(is_number, cells)))
    if SPACES in scores and len(scores) > 1:
        # "1,5 2,5" is two numbers, but "1, 2" and "Ann Lee,3" are split at the comma.
        loose_commas = any(", " in line or " ," in line for line in body)
        if loose_commas or not scores[SPACES][1] or scores.get(",", (0, 0))[1]:
            del scores[SPACES]
    if decimal == "," and len(scores) > 1:
        scores.pop(",", None)
    present = (mark for mark in "\t;," if all(mark in line for line in body))
    return max(scores, key=scores.__getitem__, default=next(present, SPACES))


def read_arff(text: str) -> Table:
    """Rewritten as CSV. SciPy's reader refuses string attributes, which is where ids are kept."""
    if not (start := re.search(r"^[ \t]*@data\b.*", text, _FLAGS)):
        raise ValueError("the ARFF file has no @data line")
    header, body = text[: start.end()], text[start.end() :]
    attributes = _ATTRIBUTE.findall(header)
    body = _QUOTED_OR_COMMENT.sub(_as_csv, body)
    if re.search(r",\s*\{\s*[\d.]+\s*\}[ \t]*$", body, _FLAGS):
        raise ValueError("rows end in weights such as {2}: put them in a --sample-weight column")
    absent = [_first_value(kind) for _, kind in attributes]
    body = re.sub(r"^[ \t]*\{(.*)\}", lambda row: _dense(row[1], absent), body, flags=_FLAGS)

    options = TableOptions(delimiter="," if "," in body else None, decimal=".")
    skipped = header.count("\n")  # Blank lines in its place keep the row numbers true.
    file = Delimited("\n" * skipped + body, options)
    table = file.table(Layout(None, skipped + 1), options, [_unquoted(n) for n, _ in attributes])
    kinds = {name: kind for name, (_, kind) in zip(table.names, attributes, strict=False)}
    others = [name for name, kind in kinds.items() if not kind.lower().startswith(_NUMERIC)]
    for name, texts in table.texts(others).items():
        cells = pd.Series(texts, table.cells.index, name=name)
        cells = cells.mask(cells.isin(["?", ""]))
        date = re.match(rf"date\s*({_QUOTED}|[^\s%]*)", kinds[name], _FLAGS)
        table.cells[name] = _dates(cells, _unquoted(date[1])) if date else cells.astype("category")
    return table


def _dates(cells: pd.Series, pattern: str) -> pd.Series:
    def part(match: re.Match[str]) -> str:
        return match[1] or _DATE_PARTS.get(match[0]) or _DATE_PARTS.get(match[2], match[0])

    form = re.sub(r"'([^']+)'|([a-zA-Z])\2*", part, pattern) or "ISO8601"
    dates = pd.to_datetime(cells, "coerce", format=form, utc=True)
    if (is_wrong := dates.isna() & cells.notna()).any():
        refuse(cells, is_wrong.to_numpy(), f"a date as declared ({pattern or form})")
    return dates


def _unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], text[1:-1])


def _as_csv(match: re.Match[str]) -> str:
    """A quoted value with CSV's quotes and no escapes; nothing for a comment."""
    return '"' + _unquoted(match[1]).replace('"', '""') + '"' if match[1] else ""


def _first_value(kind: str) -> str:
    """What a sparse row means by leaving an attribute out."""
    first = re.match(rf"\{{\s*({_CELL})", _QUOTED_OR_COMMENT.sub(_as_csv, kind))
    return first[1].strip() if first else "0" if kind.lower().startswith(_NUMERIC) else ""


def _dense(sparse_row: str, absent: list[str]) -> str:
    """Write out a row of `position value` pairs."""
    cells, width = list(absent), len(absent)
    for position, value in re.findall(rf"(\d+)\s+({_CELL})", sparse_row):
        if int(position) >= width:
            raise ValueError(f"a sparse row uses attribute {position}, but there are {width}")
        cells[int(position)] = value
    return ",".join(cells)
