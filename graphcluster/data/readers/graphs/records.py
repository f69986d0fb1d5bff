"""GML, JSON, GraphML and GEXF: the formats that hold a record for each node and each edge."""

import html
import itertools
import json
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from graphcluster.data.inputs.listed import Attributes, ListedGraph
from graphcluster.data.readers.contents import Contents
from graphcluster.support.text import as_seen, listing

Nodes = dict[Hashable, Attributes]
Edges = list[tuple[Any, Any, Attributes]]

MAX_GML_DEPTH = 50
_GML_TOKEN = re.compile(r'"[^"]*"|#.*|[\[\]]|[^\s\[\]"]+|"')
_ENTITY = re.compile(r"&#?\w+;")
_ID_KEYS = ("id", "key", "name", "label")
_END_KEYS = [("source", "target"), ("from", "to")]

_WHOLE_TYPES = {"int", "integer", "long", "short", "byte", "biginteger"}
_REAL_TYPES = {"float", "double", "bigdecimal"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_GEXF_DRAWING = {"position": ("x", "y"), "color": ("r", "g", "b")}


def collect(
    nodes: Iterable[tuple], edges: Edges, directed: bool | None = None, by_label: bool = False
) -> ListedGraph:
    """A node may be listed twice, or only as the end of an edge.

    With `by_label`, the nodes' labels replace their ids, provided that each has one of its own.
    """
    listed: Nodes = {}
    for number, (node, values) in enumerate(nodes, 1):
        if node is None:
            raise ValueError(f"node number {number} has no id")
        listed.setdefault(node, {}).update(values)
    ends = [end for edge in edges for end in edge[:2]]
    unlisted: Nodes = {end: {} for end in dict.fromkeys(ends) if end not in listed}
    if None in unlisted:
        raise ValueError(f"edge number {ends.index(None) // 2 + 1} lacks its source or its target")
    every = listed | unlisted
    position = dict(zip(every, itertools.count()))
    numbers = np.fromiter(map(position.__getitem__, ends), np.int64, len(ends))
    labels = [values.get("label") for values in every.values()] if by_label else []
    if len({label for label in labels if isinstance(label, str | int)} - {""}) == len(every):
        every = dict(zip(labels, every.values(), strict=True))
    graph = ListedGraph(every, numbers[::2], numbers[1::2], {}, directed)
    graph.records = [values for _, _, values in edges]
    if listed and unlisted:
        graph.notes.append(f"Added nodes that only the edges mention: {listing(unlisted, 3)}")
    return graph


def number_or_text(text: str) -> Any:
    if "_" not in text:  # Python would read 1_2 as 12.
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
    return text


def read_gml(text: str) -> ListedGraph:
    """NetworkX refuses repeated edges, nodes without labels and any letter outside ASCII."""
    tokens = (token for token in _GML_TOKEN.finditer(text) if token[0][0] != "#")
    if not (graphs := _pop_records(_gml_record(tokens), "graph")):
        raise ValueError("the GML file has no 'graph [ ... ]'")
    record, nodes = graphs[0], []
    for node in _pop_records(record, "node"):
        if isinstance(drawing := node.pop("graphics", None), dict):
            node = {key: drawing.pop(key) for key in ("x", "y") if key in drawing} | node
            node |= {"graphics": drawing} if drawing else {}
        nodes.append((_pop_id(node, "id"), node))
    edges = [(_pop_id(e, "source"), _pop_id(e, "target"), e) for e in _pop_records(record, "edge")]
    graph = collect(nodes, edges, bool(record.pop("directed", False)), by_label=True)
    graph.attributes = {key: value for key, value in record.items() if key != "multigraph"}
    graph.notes += [f"Read the first of {len(graphs)} graphs in the file"] * (len(graphs) > 1)
    return graph


def _pop_records(parent: Attributes, key: str) -> list[Attributes]:
    found = parent.pop(key, [])
    records = found if isinstance(found, list) else [found]
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(f"in GML, '{key}' must be followed by [ ... ]")
    return records


def _pop_id(record: Attributes, key: str) -> Any:
    if isinstance(value := record.pop(key, None), list | dict):
        raise ValueError(f"a GML {key} must be one number or text, not {value}")
    return value


def _gml_record(tokens: Iterator[re.Match[str]], depth: int = 0) -> Attributes:
    """The keys and values up to the closing bracket. A repeated key gives a list."""
    values: dict[str, list[Any]] = {}
    key = token = None
    for match in tokens:
        token = match[0]
        if key is None and token == "]" and depth:
            break
        if key is None and token[0] not in '[]"':
            key = token
        elif key is None or token in ("]", '"') or depth >= MAX_GML_DEPTH:
            line = match.string.count("\n", 0, match.start()) + 1
            raise ValueError(f"line {line}: unexpected {token[:40]!r} in GML")
        else:
            value = _gml_record(tokens, depth + 1) if token == "[" else _gml_value(token)
            values.setdefault(key, []).append(value)
            key = None
    if key is not None or (depth and token != "]"):
        raise ValueError("the GML file is cut short: a [ is never closed, or a value is missing")
    return {key: found if len(found) > 1 else found[0] for key, found in values.items()}


def _gml_value(token: str) -> Any:
    if token[0] == '"':
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), token[1:-1])
    return number_or_text(token)


def read_node_link(text: str) -> ListedGraph:
    """In the dialects of NetworkX, D3, Vega, vis.js, Cytoscape and Graphology."""
    try:
        record = _find_graph(json.loads(text))
    except json.JSONDecodeError as error:
        raise ValueError(f"the JSON is not valid: {error}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to be a graph") from None
    nodes = _flattened(listed := record.get("nodes", []), "node")
    links = _flattened(record.get("links", record.get("edges")), "edge")
    ends = [_pop_ends(link) for link in links]

    # A node's own key outranks one that is only among its attributes.
    own = [k for k in ("id", "key") if all(isinstance(n, dict) and k in n for n in listed)]
    id_key = next((key for key in (*own, *_ID_KEYS) if all(key in node for node in nodes)), None)
    ids = [_hashable(node[id_key]) for node in nodes] if id_key else []
    spelled = {end: as_seen(str(end)) for pair in ends for end in pair}
    used, by_text = set(spelled.values()), {as_seen(str(node)): node for node in ids}
    positions = {f"{place}{point}": place for place in range(len(nodes)) for point in ("", ".0")}
    may_be_ids = id_key in ("id", "key") or any(isinstance(end, str) for end in spelled)
    if used <= positions.keys() and not (may_be_ids and used <= by_text.keys()):
        if len(set(ids) - {None}) < len(nodes):
            ids, id_key = list(range(len(nodes))), None
        meant = {end: ids[positions[name]] for end, name in spelled.items()}
    elif id_key is None:
        raise ValueError("every node needs an 'id' or a 'name', unless edges give list positions")
    else:
        meant = {end: by_text.get(name, end) for end, name in spelled.items()} | {n: n for n in ids}
    if id_key in ("id", "key"):  # A name or a label also stays as an attribute.
        nodes = [{key: value for key, value in node.items() if key != id_key} for node in nodes]
    edges = [(meant[u], meant[v], link) for (u, v), link in zip(ends, links, strict=True)]
    graph = collect(zip(ids, nodes, strict=True), edges, record.get("directed"))
    graph.attributes = record["graph"] if isinstance(record.get("graph"), dict) else {}
    return graph


def _find_graph(document: Any) -> Attributes:
    if isinstance(document, list):  # Edges alone, or Cytoscape's flat list of elements.
        parts: Attributes = {"nodes": [], "edges": []}
        for record in _flattened(document, "edge"):
            parts["edges" if "source" in record or "from" in record else "nodes"].append(record)
        if parts["edges"]:
            return parts
    elif isinstance(document, dict):
        if "links" in document or "edges" in document:
            return document
        if inner := document.get("elements") or document.get("graph"):
            return _find_graph(inner)
    raise ValueError("this JSON is not a node-link graph: it needs 'links' or 'edges'")


def _flattened(items: Any, kind: str) -> list[Attributes]:
    """Each node or edge as one flat dict."""
    if isinstance(items, dict) and all(isinstance(item, dict) for item in items.values()):
        items = [{"id": key} | item for key, item in items.items()]
    if not isinstance(items, list):
        raise ValueError(f"the JSON's {kind}s must be a list")
    records = []
    for item in items:
        if kind == "edge" and isinstance(item, list):
            item = dict(zip(("source", "target", "weight"), item, strict=False))
        record = dict(item) if isinstance(item, dict) else {"id": item}
        for wrapper in ("data", "attributes", "metadata", "position"):
            if isinstance(record.get(wrapper), dict):
                record = record.pop(wrapper) | record
        records.append(record)
    return records


def _pop_ends(edge: Attributes) -> tuple[Hashable, Hashable]:
    for source, target in _END_KEYS:
        if source in edge and target in edge:
            return _hashable(edge.pop(source)), _hashable(edge.pop(target))
    return None, None


def _hashable(node: Any) -> Hashable:
    if isinstance(node, dict):  # After a simulation, D3 has replaced each end by its node.
        return _hashable(next((node[key] for key in _ID_KEYS if key in node), None))
    return tuple(map(_hashable, node)) if isinstance(node, list) else node


def read_xml(contents: Contents) -> ListedGraph:
    """GraphML and GEXF, by element name alone.

    Real exports omit or misspell the namespace, declare keys late or for the wrong element, and mix
    directed with undirected edges. NetworkX refuses such files, and does not apply default values.
    """
    root = _parse_xml(contents.text() if contents.encoding else contents.data)
    if root.tag not in ("graphml", "gexf") or not (graphs := root.findall("graph")):
        raise ValueError(f"this XML (<{root.tag}>) holds no graph in GraphML or GEXF")
    first = graphs[0]
    if first.find(".//hyperedge") is not None:
        raise ValueError("the graph has hyperedges: replace each by ordinary edges")
    default, links = first.get("defaultedgetype"), first.iter("edge")
    arcs = (e.get("directed") == "true" or e.get("type", default) == "directed" for e in links)
    nodes = [(node.get("id"), values) for node, values in _described(root, first, "node")]
    edges = [(e.get("source"), e.get("target"), v) for e, v in _described(root, first, "edge")]
    graph = collect(nodes, edges, first.get("edgedefault") == "directed" or any(arcs))
    graph.attributes = next(_described(root, first, "graph"))[1] if root.tag == "graphml" else {}
    graph.notes += [f"Read the first of {len(graphs)} graphs in the file"] * (len(graphs) > 1)
    return graph


def _parse_xml(document: bytes | str) -> Element:
    def refuse(*_: object) -> NoReturn:
        """Entities and default values can expand without limit."""
        raise ValueError("the XML declares entities or default values: remove its DOCTYPE")

    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(document.lstrip(), True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"the XML is damaged or cut short: {error}") from None
    root = builder.close()
    for element in root.iter():
        if ":" in element.tag:
            element.tag = element.tag.rpartition(":")[2]
    return root


def _typed(text: str, kind: str) -> Any:
    """A value of its declared type, or the text itself where the declaration is wrong."""
    kind = kind.lower()
    if kind in ("boolean", "bool"):
        return _BOOLEANS.get(text.strip().lower(), text)
    value = number_or_text(text) if kind in _WHOLE_TYPES or kind in _REAL_TYPES else text
    return float(text) if kind in _REAL_TYPES and isinstance(value, int) else value


def _described(root: Element, graph: Element, tag: str) -> Iterator[tuple[Element, Attributes]]:
    """Each element with this tag, and its attributes. Both formats declare those by keys."""
    is_gexf, gexf_keys = root.tag == "gexf", f"attributes[@class='{tag}']/attribute"
    keys: dict[str, tuple[str, str]] = {}
    defaults = {}
    for key in graph.findall(gexf_keys) if is_gexf else root.iter("key"):
        code, applies = key.get("id", ""), key.get("for", "all") in (tag, "all")
        name = key.get("title" if is_gexf else "attr.name", code)
        kind = key.get("type" if is_gexf else "attr.type", "string")
        if is_gexf and tag == "edge" and "weight" in (code, name.lower()):
            name = "weight"  # Gephi calls the dynamic one Weight
        if applies or code not in keys:
            keys[code] = name, kind
        if applies and (default := key.findtext("default", "")).strip():
            defaults[name] = _typed(default.strip() if is_gexf else default, kind)
    for element in graph.iter(tag):
        values, periods = _gexf_values(element, defaults) if is_gexf else dict(defaults), []
        for item in element.findall("attvalues/attvalue" if is_gexf else "data"):
            code = item.get("key") or item.get("for") or item.get("id", "")
            name, kind = keys.get(code, (code, "string"))
            text = item.get("value", "") if is_gexf else item.text or ""
            if len(item):
                values = _yed_values(item) | values
            elif text or is_gexf or kind == "string":
                values[name] = value = _typed(text, kind)
                if is_gexf and (tag, name) == ("edge", "weight") and not isinstance(value, str):
                    periods.append(value)  # A dynamic graph's weights add up like parallel edges.
        yield element, values | {"weight": sum(periods)} if periods else values


def _yed_values(drawing: Element) -> Attributes:
    """yEd keeps names and positions inside its description of the drawing."""
    values: Attributes = {}
    for label in (*drawing.iter("NodeLabel"), *drawing.iter("EdgeLabel"), *drawing.iter("Label")):
        if text := (label.text or label.get("Text") or "").strip():
            values.setdefault("label", text)
    if (geometry := drawing.find(".//Geometry")) is not None:
        values |= _numbers(geometry, "x", "y")
    return values


def _numbers(element: Element, *names: str) -> Attributes:
    return {name: number_or_text(element.attrib[name]) for name in names if name in element.attrib}


def _gexf_values(element: Element, defaults: Attributes) -> Attributes:
    """Those that the format itself defines. A declared attribute overrides them."""
    values = defaults | {k: element.attrib[k] for k in ("label", "kind") if k in element.attrib}
    values |= _numbers(element, "weight")
    for child in element:
        if child.tag in _GEXF_DRAWING:
            values |= _numbers(child, *_GEXF_DRAWING[child.tag])
        elif child.tag == "size":
            values.setdefault("size", number_or_text(child.get("value", "")))
    return values
