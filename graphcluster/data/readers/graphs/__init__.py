"""Graph files: recognise the format, list the graph, settle its weights, and build it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

from graphcluster.data.inputs.edge_table import settle_weights
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.readers.contents import Contents, read_contents
from graphcluster.data.readers.graphs import edge_list, numbered, records
from graphcluster.data.readers.tables import read_binary
from graphcluster.data.readers.tables.table import TableOptions
from graphcluster.support.atomic import StrPath
from graphcluster.support.runtime import collector_paused
from graphcluster.support.text import folded, listing

if TYPE_CHECKING:
    import networkx as nx

_TEXT_READERS = {
    "gml": records.read_gml,
    "pajek": numbered.read_pajek,
    "mtx": numbered.read_matrix_market,
    "metis": numbered.read_metis,
    "json": records.read_node_link,
    "adjlist": edge_list.read_adjlist,
}
FORMATS = ("graphml", "gexf", *_TEXT_READERS, "edgelist", "csv")
_XML_START = re.compile(rb"[^<\w]*<(\?xml|!|(\w+:)?(graph|gexf))")
# These two also have formats that are not supported, which would be misread as lists of edges.
_STARTS = {
    "Graphviz DOT": r"(strict\s+)?(di)?graph\b[^\n\[]*\s*\{",
    "UCINET DL": r"dl\s+n\s*=",
    "GDF": r"nodedef>",
    "Tulip": r"\(tlp\b",
    "DIMACS": r"(c\b.*\n)*p (edge|col|sp) \d+ \d+",
    "json": r'\{\s*"|\[\s*[\[{]',
    "pajek": r"(.*\n){0,5}\*(vertices\s+\d|network\b)|\*vertices\b",  # perhaps below a title
    "gml": r"(?s:.{0,2000}\n)?[ \t]*(?-i:graph)\s*\[",
}
_SUFFIXES = {"graph": "metis", "mgraph": "metis", "sif": "SIF", "tgf": "TGF"}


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

    Args:
        path: GraphML, GEXF, GML, Pajek, MatrixMarket, METIS, node-link JSON, or a table of edges.
            It may be gzipped; "-" is standard input.
        format: one of `FORMATS`. By default the contents decide, and then the extension.
        weight: the edge attribute in which larger means closer. "auto" looks for the usual names
            of weights and distances; None makes all edges equal.
        distance: the edge attribute in which smaller means closer, instead of `weight`.
        negative: "error", "drop" or "abs", for negative weights.
        source, target: the columns that hold each edge's ends, by name or position from 1.
        header, delimiter, decimal, sheet, encoding: for a file that is misread, the header's row
            number (or "none"), the two characters, the Excel sheet and the text encoding.

    Returns:
        A NetworkX graph, which is directed or a multigraph if the file needs it. Edges have the
        chosen value as `weight`, `graph.graph["weight_from"]` is its name in the file, and
        `graph.graph["reading"]` says how the file was read.

    Example:
        >>> nx.write_edgelist(nx.path_graph("abc"), "path.txt")
        >>> list(gc.read_graph("path.txt").edges)
        [('a', 'b'), ('b', 'c')]
    """
    options = TableOptions(delimiter, decimal, header, sheet, source, target)
    graph = list_graph(read_contents(path, encoding), options, format)
    settle_weights(graph, weight, distance, negative)
    return graph.to_networkx()


def list_graph(contents: Contents, options: TableOptions, format: str | None) -> ListedGraph:
    """The graph as the file lists it, before its weights are chosen."""
    if format is not None and format not in FORMATS:
        raise ValueError(f"format={format!r} is not one of {listing(FORMATS)}")
    # XML states its own encoding, so it is recognised before any decoding.
    is_xml = _XML_START.match(contents.data[:1000].replace(b"\0", b""))
    if (found := read_binary(contents, options.sheet)) is not None:
        graph = edge_list.graph_in(found, options)
    elif format in ("graphml", "gexf") or (format is None and is_xml):
        graph = records.read_xml(contents)
    else:
        text = contents.text()
        read = _TEXT_READERS.get(format or _recognise(text, contents.suffix[1:]))
        graph = read(text) if read else edge_list.read_edge_list(text, options)
    if not graph.nodes:
        raise ValueError("the graph has no nodes")
    first: dict[str, str] = {}  # One node may have been spelled in two ways.
    names = ((n, folded(n).rstrip(".")) for n in graph.nodes if isinstance(n, str))
    if alike := [f"{first[key]!r} and {n!r}" for n, key in names if first.setdefault(key, n) != n]:
        graph.notes.append(f"Kept apart, though their names are alike: {listing(alike, 3)}")
    return graph


def _recognise(text: str, suffix: str) -> str:
    start = re.sub(r"^[ \t]*([%#]|//).*", "", text[:100_000], flags=re.MULTILINE).lstrip()
    found = (name for name, form in _STARTS.items() if re.match(form, start, re.IGNORECASE))
    named = suffix if suffix in _TEXT_READERS else _SUFFIXES.get(suffix)
    name = next(found, None) or ("mtx" if numbered.is_matrix_market(text) else named)
    if name and name not in FORMATS:
        raise ValueError(f"{name} files are not supported: export GraphML or a list of edges")
    return name or ("metis" if numbered.is_metis(text) else "edgelist")
