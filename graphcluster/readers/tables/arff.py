"""Weka's ARFF. SciPy's reader refuses string attributes, which is where ids are kept."""

import re

from graphcluster.readers.tables.delimited import parse_rows
from graphcluster.readers.tables.dialect import split_text
from graphcluster.readers.tables.layout import Layout
from graphcluster.readers.tables.table import Table, TableOptions

_FLAGS = re.IGNORECASE | re.MULTILINE
_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S+)""", _FLAGS)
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
    body = re.sub(r"^[ \t]*%.*", "", body, flags=_FLAGS)
    body = re.sub(r"^[ \t]*\{(.*)\}", lambda row: _dense(row[1], len(names)), body, flags=_FLAGS)
    quote = "'" if re.search(r"(^|,)[ \t]*'", body, _FLAGS) else '"'
    body = body.replace("\\" + quote, quote * 2)

    options = TableOptions(delimiter="," if "," in body else None, decimal=".")
    skipped = header.count("\n")  # Blank lines in its place keep the row numbers true.
    file = split_text("\n" * skipped + body, options, quote)
    table = parse_rows(file, Layout(None, skipped + 1), options, names)
    table.categories = frozenset(
        name
        for name, (*_, kind) in zip(table.names, attributes, strict=False)
        if not kind.lower().startswith(_NUMERIC)
    )
    return table


def _dense(sparse_row: str, width: int) -> str:
    """Write out a row of `position value` pairs, in which absent values are 0."""
    cells = ["0"] * width
    for position, value in re.findall(r"""(\d+)\s+('[^']*'|"[^"]*"|[^,]+)""", sparse_row):
        if int(position) >= width:
            raise ValueError(f"a sparse row uses attribute {position}, but there are {width}")
        cells[int(position)] = value
    return ",".join(cells)
