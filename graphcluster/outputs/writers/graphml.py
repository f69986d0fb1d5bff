"""A result as GraphML that NetworkX, igraph and Gephi all read."""

import json
import numbers
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.data.inputs.listed import as_columns
from graphcluster.data.inputs.source import NetworkSource, PointSource
from graphcluster.data.tables.columns import NUMERIC_KINDS
from graphcluster.outputs.views.layout import layout, rgb
from graphcluster.outputs.views.rows import cluster_links
from graphcluster.outputs.writers.labels import in_front
from graphcluster.support.arrays import is_sparse
from graphcluster.support.atomic import StrPath, writing_text
from graphcluster.support.text import distinct

Values = Sequence[Any] | np.ndarray  # None is an absent value.
Columns = Mapping[Any, Values]

_CELLS_PER_BLOCK = 100_000
# Parsers would normalise tabs and line breaks, and XML cannot hold the other control codes.
_FORBIDDEN = [*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF]
_ESCAPES = dict.fromkeys(_FORBIDDEN, "\ufffd") | {ord(c): f"&#{ord(c)};" for c in '&<>"\t\n\r'}
_DEFAULTS = ("node_default", "edge_default")  # Where NetworkX keeps a GraphML file's defaults.
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def write_graphml(result: Clustering, path: StrPath, columns: Columns | None = None) -> None:
    """Write the clustered graph. `columns` are more values for the points."""
    source, given = result.source, dict[Any, Any](columns or {})
    source.check_unchanged()
    if isinstance(source, NetworkSource):
        graph, weight = source.graph, source.weight
        given = as_columns(graph.nodes.values(), graph.attributes.get("node_default"))
    elif isinstance(source, PointSource) and source.columns and not is_sparse(source.data):
        for column, cells in zip(source.used, source.data.T, strict=True):
            is_plain = column.kind in NUMERIC_KINDS and not np.isnan(cells).any()
            given[column.name] = cells if is_plain else list(map(column.value, cells.tolist()))
    added = {"cluster": result.labels, "subcluster": result.subclusters} | result.name_column
    is_placed = False  # whether the input places every node, even if by numbers stored as text
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        is_placed = bool(np.isfinite(np.array([given["x"], given["y"]], float)).all())
    if not is_placed:
        added["x"], added["y"] = layout(result).xy.T
    added |= _colors(result.labels)
    nodes = in_front(given, added) | added  # Gephi draws from the last columns.
    if not isinstance(source, NetworkSource):
        *ends, weights = result.row_graph.edges()
        return _write(path, source.ids, ends, {"node": nodes, "edge": {"weight": weights}})
    edges: dict[Any, Any] = as_columns(graph.edge_records(), graph.attributes.get("edge_default"))
    if weight == "weight":
        edges.pop("weight", None)
    edges = in_front(edges, ["weight"]) | {"weight": graph.arcs(weight).weights}
    own = {name: [value] for name, value in graph.attributes.items() if name not in _DEFAULTS}
    domains = {"graph": own, "node": nodes, "edge": edges}
    return _write(path, source.ids, [graph.tails, graph.heads], domains, graph.is_directed())


def write_cluster_graph(result: Clustering, path: StrPath) -> None:
    """Write the graph with one node for each cluster, placed at the middle of its members."""
    clusters, (*ends, cuts) = np.flatnonzero(result.sizes), cluster_links(result)
    slots = result.labels + 1  # Noise is -1.
    sizes = np.maximum(np.bincount(slots), 1)
    x, y = ((np.bincount(slots, axis) / sizes)[clusters + 1] for axis in layout(result).xy.T)
    columns = {"size": result.sizes[clusters], "x": x, "y": y, **_colors(clusters)}
    columns |= {"name": result.names_of(clusters)} if result.names else {}
    _write(path, clusters, clusters.searchsorted(ends), {"node": columns, "edge": {"weight": cuts}})


def _colors(labels: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("rgb", rgb(labels).astype(np.int16).T, strict=True))


def _write(path: StrPath, nodes: Values, ends: Any, domains: Any, directed: bool = False) -> None:
    """`ends` are positions in `nodes`. `domains` has the columns for "graph", "node" and "edge"."""
    ids = np.array(_distinct_texts(nodes), dtype=object)
    kinds = {domain: list(map(_column_type, domains[domain].values())) for domain in domains}

    def elements(domain: str, opening: str, closing: str, *names: Values) -> Iterator[str]:
        columns = list(domains.get(domain, {}).values())
        step = max(1, _CELLS_PER_BLOCK // (len(columns) + 1))
        for rows in (slice(start, start + step) for start in range(0, len(names[0]), step)):
            parts: list[Any] = [map(opening.format, *(each[rows] for each in names))]
            for key, values in enumerate(columns):
                texts = _texts(values[rows], kinds[domain][key])
                tag = f'<data key="{domain[0]}{key}">'
                parts.append(["" if text is None else f"{tag}{text}</data>" for text in texts])
            yield closing.join(map("".join, zip(*parts, strict=True))) + closing

    with writing_text(path) as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for domain, columns in domains.items():
            for key, name in enumerate(_distinct_texts(list(columns))):
                attributes = f'attr.name="{name}" attr.type="{kinds[domain][key]}"'
                file.write(f'<key id="{domain[0]}{key}" for="{domain}" {attributes}/>\n')
        file.write(f'<graph edgedefault="{"directed" if directed else "undirected"}">\n')
        file.writelines(elements("graph", "", "\n", [""]))
        file.writelines(elements("node", '<node id="{}">', "</node>\n", ids))
        pairs = ids[ends[0]], ids[ends[1]]
        file.writelines(elements("edge", '<edge source="{}" target="{}">', "</edge>\n", *pairs))
        file.write("</graph>\n</graphml>\n")


def _column_type(values: Values) -> str:
    """The narrowest GraphML type that holds them all."""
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
    return [None if value is None else as_text(value).translate(_ESCAPES) for value in values]


def as_text(value: Any) -> str:
    """Lists, dicts and arrays as JSON, and anything else as it prints."""
    if isinstance(value, list | tuple | dict | np.ndarray):
        with suppress(TypeError, ValueError):  # It has keys that JSON lacks, or contains itself.
            return json.dumps(value, ensure_ascii=False, default=_jsonable)
    return str(value)


def _jsonable(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _distinct_texts(names: Values) -> list[str]:
    """A text for each name, different even for 1 and "1". Real texts keep their spelling."""
    order = np.argsort([not isinstance(name, str) for name in names], kind="stable").tolist()
    texts = [str(name).translate(_ESCAPES) or "_" for name in names]
    for position, text in zip(order, distinct(texts[position] for position in order), strict=True):
        texts[position] = text
    return texts
