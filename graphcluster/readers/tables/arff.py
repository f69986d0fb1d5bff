"""Weka's ARFF. SciPy's reader refuses string attributes, which is where ids are kept."""

import re

from graphcluster.readers.tables.delimited import parse_rows
from graphcluster.readers.tables.dialect import split_text
from graphcluster.readers.tables.layout import Layout
from graphcluster.readers.tables.table import Table, TableOptions

_FLAGS = re.IGNORECASE | re.MULTILINE
_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S.*)""", _FLAGS)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})|[ \t]*%.*")
_CELL = r""""(?:[^"]|"")*"|[^,}]+"""  # once the quotes are those of CSV
_NUMERIC = ("numeric", "real", "integer")


def is_arff(text: str) -> bool:
    return bool(re.search(r"^[ \t]*@relation\s", text[:100_000], _FLAGS))


def read_arff(text: str) -> Table:
    start = re.search(r"^[ \t]*@data\b.*", text, _FLAGS)
    if start is None:
        raise ValueError("the ARFF file has no @data line")
    header, body = text[: start.end()], text[start.end() :]
    attributes = _ATTRIBUTE.findall(header)
    names = ["".join(spellings) for *spellings, _ in attributes]
    body = _QUOTED_OR_COMMENT.sub(_as_csv, body)
    if re.search(r",\s*\{\s*[\d.]+\s*\}[ \t]*$", body, _FLAGS):
        raise ValueError(
            "the rows end in weights such as {2}: make them a column, for --sample-weight"
        )
    absent = [_first_value(kind) for *_, kind in attributes]
    body = re.sub(r"^[ \t]*\{(.*)\}", lambda row: _dense(row[1], absent), body, flags=_FLAGS)

    options = TableOptions(delimiter="," if "," in body else None, decimal=".")
    skipped = header.count("\n")  # Blank lines in its place keep the row numbers true.
    file = split_text("\n" * skipped + body, options)
    table = parse_rows(file, Layout(None, skipped + 1), options, names)
    table.categories = frozenset(
        name
        for name, (*_, kind) in zip(table.names, attributes, strict=False)
        if not kind.lower().startswith(_NUMERIC)
    )
    return table


def _as_csv(match: re.Match[str]) -> str:
    """A quoted value with CSV's quotes and no escapes; nothing for a comment."""
    if not match[1]:
        return ""
    text = re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], match[1][1:-1])
    return '"' + text.replace('"', '""') + '"'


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
