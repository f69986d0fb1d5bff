"""Graph files: recognise the format, list the graph, settle its weights, and build it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

from graphcluster.data.inputs.edge_table import settle_weights
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.readers.contents import Contents, read_contents
from graphcluster.data.readers.graphs.edge_list import (
    graph_from_grid,
    graph_from_table,
    read_adjlist,
    read_edge_list,
)
from graphcluster.data.readers.graphs.gml import read_gml
from graphcluster.data.readers.graphs.matrix_market import is_matrix_market, read_matrix_market
from graphcluster.data.readers.graphs.metis import is_metis, read_metis
from graphcluster.data.readers.graphs.node_link import read_node_link
from graphcluster.data.readers.graphs.pajek import read_pajek
from graphcluster.data.readers.graphs.xml_formats import read_xml
from graphcluster.data.readers.tables import Table, TableOptions, read_binary
from graphcluster.support.atomic import StrPath
from graphcluster.support.collector import collector_paused
from graphcluster.support.phrases import listing

if TYPE_CHECKING:
    import networkx as nx


__all__ = ["FORMATS", "list_graph", "read_graph"]

_TEXT_READERS = {
    "gml": read_gml,
    "pajek": read_pajek,
    "mtx": read_matrix_market,
    "metis": read_metis,
    "json": read_node_link,
    "adjlist": read_adjlist,
}
FORMATS = ("graphml", "gexf", *_TEXT_READERS, "edgelist", "csv")
_BY_SUFFIX = {
    **dict.fromkeys([".graph", ".mgraph", ".metis"], "metis"),
    **{f".{name}": name for name in ("gml", "mtx", "json", "adjlist")},
}
_XML_START = re.compile(rb"[^<\w]*<(\?xml|!|(\w+:)?(graph|gexf))")
# A title may stand above it.
_PAJEK_START = re.compile(r"(.*\n){0,5}\*(vertices\s+\d|network\b)|\*vertices\b", re.IGNORECASE)
_UNSUPPORTED = {
    "Graphviz DOT": r"(strict\s+)?(di)?graph\b[^\n\[]*\s*\{",
    "UCINET DL": r"dl\s+n\s*=",
    "GDF": r"nodedef>",
    "Tulip": r"\(tlp\b",
    "DIMACS": r"(c\b.*\n)*p (edge|col|sp) \d+ \d+",
}


@collector_paused()
def read_graph(
    path: StrPath,
    *,
    format: str | None = None,
    weight: str | None = "auto",
    distance: str | None = None,
    negative: str = "error",
    source: str | None = None,
    target: str | None = None,
    header: int | Literal["none"] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> nx.Graph:
    """Read a graph file, with its node names, its attributes and every edge that it lists.

    Parameters
    ----------
    path : str or path
        GraphML, GEXF, GML, Pajek, MatrixMarket, METIS, node-link JSON, or a table of edges.
        It may be gzipped; "-" is standard input.
    format : str, optional
        One of `FORMATS`. By default the contents decide, and then the extension.
    weight : str or None
        The edge attribute in which larger means closer. "auto" looks for the usual names of
        weights and distances; None makes all edges equal.
    distance : str, optional
        The edge attribute in which smaller means closer, instead of `weight`.
    negative : {"error", "drop", "abs"}
        What to do with negative weights.
    source, target : str, optional
        The columns of a table that hold each edge's ends, by name or position from 1.
    header, delimiter, decimal, sheet, encoding : optional
        The header's row number (or "none"), the two characters, the Excel sheet and the text
        encoding, for files that are not read correctly without them.

    Returns
    -------
    networkx.Graph
        Directed or a multigraph if the file needs it. Edges have the chosen value as `weight`,
        `graph.graph["weight_from"]` is its name in the file, and `graph.graph["reading"]`
        says in words what was decided.

    Examples
    --------
    >>> nx.write_edgelist(nx.path_graph("abc"), "path.txt")
    >>> list(gc.read_graph("path.txt").edges)
    [('a', 'b'), ('b', 'c')]
    """
    options = TableOptions(delimiter, decimal, header, sheet, source, target)
    graph = list_graph(read_contents(path, encoding), format, options)
    settle_weights(graph, weight, distance, negative)
    return graph.to_networkx()


def list_graph(contents: Contents, format: str | None, options: TableOptions) -> ListedGraph:
    """The graph as the file lists it, before its weights are chosen."""
    if format is not None and format not in FORMATS:
        raise ValueError(f"format={format!r} is not one of {listing(FORMATS)}")
    graph = _read_format(contents, format, options)
    if not graph.nodes:
        raise ValueError("the graph has no nodes")
    graph.notes += graph.doubts()
    return graph


def _read_format(contents: Contents, format: str | None, options: TableOptions) -> ListedGraph:
    if isinstance(found := read_binary(contents, options), Table):
        return graph_from_table(found, options)
    if found is not None:
        return graph_from_grid(found, options)
    # XML states its own encoding, so it is recognised before any decoding.
    is_xml = _XML_START.match(contents.data[:1000].replace(b"\0", b""))
    if format in ("graphml", "gexf") or (format is None and is_xml):
        return read_xml(contents).finish()
    text = contents.text()
    format = format or _recognise(text, contents.suffix)
    if format in _TEXT_READERS:
        return _TEXT_READERS[format](text).finish()
    return read_edge_list(text, options)


def _recognise(text: str, suffix: str) -> str:
    start = re.sub(r"^[ \t]*([%#]|//).*", "", text[:100_000], flags=re.MULTILINE).lstrip()
    found = (name for name, form in _UNSUPPORTED.items() if re.match(form, start, re.IGNORECASE))
    if name := next(found, suffix[1:].upper() * (suffix in (".sif", ".tgf"))):
        raise ValueError(f"{name} files are not supported: export GraphML or a list of edges")
    if re.match(r'\{\s*"|\[\s*[\[{]', start):
        return "json"
    if _PAJEK_START.match(start):
        return "pajek"
    if re.search(r"^[ \t]*graph\s*\[", start[:2000], re.MULTILINE):
        return "gml"
    if is_matrix_market(text):
        return "mtx"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    return "metis" if is_metis(text) else "edgelist"
