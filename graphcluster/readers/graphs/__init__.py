"""Graph files: recognise the format, read a `Draft`, settle its weights, build the graph."""

import re
from dataclasses import replace
from typing import Literal

import networkx as nx

from graphcluster.readers.contents import Contents, read_contents
from graphcluster.readers.graphs import edge_list
from graphcluster.readers.graphs.draft import Draft
from graphcluster.readers.graphs.gml import read_gml
from graphcluster.readers.graphs.matrix_market import is_matrix_market, read_matrix_market
from graphcluster.readers.graphs.metis import is_metis, read_metis
from graphcluster.readers.graphs.node_link import read_node_link
from graphcluster.readers.graphs.pajek import read_pajek
from graphcluster.readers.graphs.weights import settle_weights
from graphcluster.readers.graphs.xml_formats import read_xml
from graphcluster.readers.tables import TableOptions, is_binary_table, read_table
from graphcluster.readers.tables.excel import sheet_as_csv
from graphcluster.support.atomic import StrPath
from graphcluster.support.collector import collector_paused
from graphcluster.support.phrases import listing

__all__ = ["FORMATS", "read_graph"]

_TEXT_READERS = {
    "gml": read_gml,
    "pajek": read_pajek,
    "mtx": read_matrix_market,
    "metis": read_metis,
    "json": read_node_link,
    "adjlist": edge_list.read_adjacency_list,
}
FORMATS = ("graphml", "gexf", *_TEXT_READERS, "edgelist", "csv")
_BY_SUFFIX = {
    **dict.fromkeys([".graph", ".mgraph", ".metis"], "metis"),
    **{f".{name}": name for name in ("gml", "mtx", "json", "adjlist")},
}
_XML_START = re.compile(rb"[^<\w]*<(\?xml|!|(\w+:)?(graph|gexf))")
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
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"format={format!r} is not one of {listing(FORMATS)}")
    options = TableOptions(delimiter, decimal, header, sheet)
    draft = _read_draft(read_contents(path, encoding), format, options, (source, target))
    if not draft.nodes and not draft.edges:
        raise ValueError("the graph has no nodes")
    origin = settle_weights(draft, weight, distance, negative)
    graph = draft.to_networkx()
    notes = [*draft.notes, *draft.doubts(graph), f"Weight: {origin}"]
    graph.graph["reading"] = "\n".join(notes)
    return graph


def _read_draft(
    contents: Contents, format: str | None, options: TableOptions, ends: edge_list.Ends
) -> Draft:
    if contents.data.startswith(b"PK\x03\x04"):
        text, notes = sheet_as_csv(contents.data, options.sheet)
        draft = edge_list.read_edge_list(text, replace(options, delimiter=","), ends)
        draft.notes[:0] = notes
        return draft
    if is_binary_table(contents):
        return edge_list.edges_from_table(read_table(contents, options), ends)
    # XML states its own encoding, so it is recognised before any decoding.
    is_xml = _XML_START.match(contents.data[:1000].replace(b"\0", b""))
    if format in ("graphml", "gexf") or (format is None and is_xml):
        return read_xml(contents)
    text = contents.text()
    format = format or _recognise(text, contents.suffix)
    if format in _TEXT_READERS:
        return _TEXT_READERS[format](text)
    return edge_list.read_edge_list(text, options, ends)


def _recognise(text: str, suffix: str) -> str:
    start = re.sub(r"^[ \t]*([%#]|//).*", "", text[:100_000], flags=re.MULTILINE).lstrip()
    for name, pattern in _UNSUPPORTED.items():
        if re.match(pattern, start, re.IGNORECASE):
            raise ValueError(f"{name} files are not supported: export GraphML or a list of edges")
    if re.match(r'\{\s*"|\[\s*[\[{]', start):
        return "json"
    if re.match(r"\*(vertices|network)\b", start, re.IGNORECASE):
        return "pajek"
    if re.search(r"^[ \t]*graph\s*\[", start[:2000], re.MULTILINE):
        return "gml"
    if is_matrix_market(text):
        return "mtx"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    return "metis" if is_metis(text) else "edgelist"
