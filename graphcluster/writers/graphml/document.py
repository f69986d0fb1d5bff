"""GraphML text, written a block at a time from columns of any Python values."""

import json
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from graphcluster.support.atomic import StrPath, writing_text
from graphcluster.support.names import distinct

Values = Sequence[Any] | np.ndarray  # None is an absent value.
Columns = Mapping[Any, Values]
EdgeBlock = tuple[Sequence[int] | np.ndarray, Sequence[int] | np.ndarray, Columns]

_CELLS_PER_BLOCK = 100_000
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ESCAPES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}  # Parsers would normalise them.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPECIAL = re.compile("[" + "".join(_ESCAPES) + "]")
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def write_document(
    path: StrPath,
    nodes: Values,
    node_columns: Columns,
    edge_blocks: Iterable[EdgeBlock],
    edge_types: Mapping[Any, str],
    *,
    directed: bool = False,
    graph_values: Mapping[Any, Any] | None = None,
) -> None:
    """Write a graph. Each block of edges has their ends, as positions in `nodes`, and values."""
    graph_columns = {name: [value] for name, value in (graph_values or {}).items()}
    graph_keys = _Keys("graph", column_types(graph_columns))
    node_keys = _Keys("node", column_types(node_columns))
    edge_keys = _Keys("edge", edge_types)
    ids = np.array(_distinct_texts(nodes), dtype=object)
    with writing_text(path) as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for keys in (graph_keys, node_keys, edge_keys):
            file.writelines(keys.declarations())
        file.write(f'<graph edgedefault="{"directed" if directed else "undirected"}">\n')
        file.write(graph_keys.elements([""], graph_columns, slice(0, 1), "\n"))
        for rows in _blocks(len(ids), len(node_columns)):
            tags = [f'<node id="{node}">' for node in ids[rows]]
            file.write(node_keys.elements(tags, node_columns, rows, "</node>\n"))
        for sources, targets, columns in edge_blocks:
            for rows in _blocks(len(sources), len(columns)):
                ends = zip(ids[sources[rows]], ids[targets[rows]], strict=True)
                tags = [f'<edge source="{source}" target="{target}">' for source, target in ends]
                file.write(edge_keys.elements(tags, columns, rows, "</edge>\n"))
        file.write("</graph>\n</graphml>\n")


def _blocks(length: int, width: int) -> Iterator[slice]:
    step = max(1, _CELLS_PER_BLOCK // (width + 1))
    return (slice(start, start + step) for start in range(0, length, step))


class _Keys:
    """The attributes of nodes, of edges or of the graph, each with one type."""

    def __init__(self, domain: str, types: Mapping[Any, str]) -> None:
        self.domain = domain
        self.types = types
        self.codes = {name: f"{domain[0]}{number}" for number, name in enumerate(types)}

    def declarations(self) -> Iterator[str]:
        for (name, kind), title in zip(
            self.types.items(), _distinct_texts(list(self.types)), strict=True
        ):
            yield (
                f'<key id="{self.codes[name]}" for="{self.domain}" '
                f'attr.name="{title}" attr.type="{kind}"/>\n'
            )

    def elements(self, tags: list[str], columns: Columns, rows: slice, closing: str) -> str:
        parts = [tags]
        for name, values in columns.items():
            opening = f'<data key="{self.codes[name]}">'
            texts = _texts(values[rows], self.types[name])
            parts.append(["" if text is None else f"{opening}{text}</data>" for text in texts])
        return closing.join(map("".join, zip(*parts, strict=True))) + closing


def column_types(columns: Columns) -> dict[Any, str]:
    """For each column, the narrowest GraphML type that holds all its values."""
    return {name: _column_type(values) for name, values in columns.items()}


def _column_type(values: Values) -> str:
    if isinstance(values, np.ndarray) and values.dtype.kind in "bif":
        return {"b": "boolean", "i": "long", "f": "double"}[values.dtype.kind]
    kinds = set(map(_value_type, set(map(type, values)) - {type(None)}))
    if "long" in kinds and kinds <= {"long", "double"}:
        limit = 2**63 - 1 if kinds == {"long"} else 2**53
        if any(isinstance(v, numbers.Integral) and abs(int(v)) > limit for v in values):
            return "string"
        return "long" if kinds == {"long"} else "double"
    return kinds.pop() if len(kinds) == 1 else "string"


def _value_type(kind: type) -> str:
    if issubclass(kind, bool | np.bool_):
        return "boolean"
    if issubclass(kind, numbers.Integral) and kind is not np.timedelta64:
        return "long"
    return "double" if issubclass(kind, float | np.floating) else "string"


def _texts(values: Values, kind: str) -> list[str | None]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "bif":
        values = values.tolist()
    if kind == "double":
        texts = [None if value is None else repr(float(value)) for value in values]
        return [_NOT_FINITE.get(text, text) for text in texts]  # type: ignore[arg-type]
    if kind == "long":
        return [None if value is None else str(int(value)) for value in values]
    if kind == "boolean":
        return [None if value is None else "true" if value else "false" for value in values]
    return [None if value is None else _escaped(_legal(as_text(value))) for value in values]


def as_text(value: Any) -> str:
    """Lists, dicts and arrays as JSON, and anything else as it prints."""
    if isinstance(value, list | tuple | dict | np.ndarray):
        try:
            return json.dumps(value, ensure_ascii=False, default=_jsonable)
        except (TypeError, ValueError):  # It has keys that JSON lacks, or contains itself.
            pass
    return str(value)


def _jsonable(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _distinct_texts(names: Values) -> list[str]:
    """A text for each name, different even for 1 and "1". Real texts keep their spelling."""
    order = np.argsort([not isinstance(name, str) for name in names], kind="stable").tolist()
    texts = [_legal(str(name)) or "_" for name in names]
    for position, text in zip(order, distinct(texts[position] for position in order), strict=True):
        texts[position] = _escaped(text)
    return texts


def _legal(text: str) -> str:
    return _FORBIDDEN.sub("\ufffd", text)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES[match[0]], text)
