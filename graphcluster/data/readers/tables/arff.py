"""Weka's ARFF. SciPy's reader refuses string attributes, which is where ids are kept."""

import re

import pandas as pd

from graphcluster.data.readers.tables.delimited import Delimited
from graphcluster.data.readers.tables.layout import Layout
from graphcluster.data.readers.tables.table import Table, TableOptions
from graphcluster.data.tables.cells import refuse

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


def read_arff(text: str) -> Table:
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
