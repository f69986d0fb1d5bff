"""GraphML and GEXF, read by element name alone.

Real exports omit or misspell the namespace, declare keys late or for the wrong element, and mix
directed with undirected edges. NetworkX refuses such files, and does not apply default values.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from graphcluster.data.inputs.listed import Attributes
from graphcluster.data.readers.contents import Contents
from graphcluster.data.readers.graphs.draft import Draft, number_or_text

_WHOLE_TYPES = {"int", "integer", "long", "short", "byte", "biginteger"}
_REAL_TYPES = {"float", "double", "bigdecimal"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def read_xml(contents: Contents) -> Draft:
    root = _parse(contents.text() if contents.encoding else contents.data)
    if root.tag not in ("graphml", "gexf"):
        raise ValueError(f"this XML is <{root.tag}>, not GraphML or GEXF: export it as one of them")
    graphs = root.findall("graph")
    if not graphs:
        raise ValueError("the file has no <graph> element")
    graph, is_graphml = graphs[0], root.tag == "graphml"
    if graph.find(".//hyperedge") is not None:
        raise ValueError("the graph has hyperedges: replace each by ordinary edges")
    values_of = partial(_graphml_values, root) if is_graphml else partial(_gexf_values, graph)
    nodes, edges = list(graph.iter("node")), list(graph.iter("edge"))
    default = graph.get("defaultedgetype")
    arcs = (e.get("directed") == "true" or e.get("type", default) == "directed" for e in edges)
    draft = Draft(directed=graph.get("edgedefault") == "directed" or any(arcs))
    draft.attributes = next(values_of("graph", [graph])) if is_graphml else {}
    for node, values in zip(nodes, values_of("node", nodes), strict=True):
        draft.add_node(node.get("id"), values)
    for edge, values in zip(edges, values_of("edge", edges), strict=True):
        draft.add_edge(edge.get("source"), edge.get("target"), values)
    if len(graphs) > 1:
        draft.notes.append(f"Read the first of {len(graphs)} graphs in the file")
    return draft


def _parse(document: bytes | str) -> Element:
    def refuse(*_: object) -> NoReturn:
        raise ValueError(
            "the XML declares entities or default values in its DOCTYPE, which can expand "
            "without limit: remove the DOCTYPE"
        )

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
    if kind not in _WHOLE_TYPES and kind not in _REAL_TYPES:
        return text
    value = number_or_text(text)
    return float(text) if kind in _REAL_TYPES and isinstance(value, int) else value


def _graphml_values(root: Element, domain: str, elements: list[Element]) -> Iterator[Attributes]:
    keys: dict[str, tuple[str, str]] = {}
    defaults = {}
    for key in root.iter("key"):
        code = key.get("id", "")
        name, kind = key.get("attr.name", code), key.get("attr.type", "string")
        applies = key.get("for", "all") in (domain, "all")
        if applies or code not in keys:
            keys[code] = name, kind
        if applies and (default := key.findtext("default", "")).strip():
            defaults[name] = _typed(default, kind)
    for element in elements:
        values = dict(defaults)
        for data in element.findall("data"):
            code = data.get("key", "")
            name, kind = keys.get(code, (code, "string"))
            if len(data):
                values = _yed_values(data) | values
            elif data.text or kind == "string":
                values[name] = _typed(data.text or "", kind)
        yield values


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


def _gexf_values(graph: Element, domain: str, elements: list[Element]) -> Iterator[Attributes]:
    keys: dict[str, tuple[str, str]] = {}
    defaults = {}
    for key in graph.iterfind(f"attributes[@class='{domain}']/attribute"):
        code = key.get("id", "")
        name, kind = key.get("title", code), key.get("type", "string")
        if domain == "edge" and "weight" in (code, name.lower()):
            name = "weight"  # Gephi calls the dynamic one Weight
        keys[code] = name, kind
        if default := key.findtext("default", "").strip():
            defaults[name] = _typed(default, kind)
    for element in elements:
        values = defaults | {k: element.attrib[k] for k in ("label", "kind") if k in element.attrib}
        values |= _numbers(element, "weight")  # An attribute of that name overrides it.
        over_time: list[Any] = []
        for child in element:
            if child.tag == "position":
                values |= _numbers(child, "x", "y")
            elif child.tag == "color":
                values |= _numbers(child, "r", "g", "b")
            elif child.tag == "size":
                values.setdefault("size", number_or_text(child.get("value", "")))
        for item in element.iterfind("attvalues/attvalue"):
            code = item.get("for") or item.get("id", "")
            name, kind = keys.get(code, (code, "string"))
            values[name] = _typed(item.get("value", ""), kind)
            if domain == "edge" and name == "weight" and not isinstance(values[name], str):
                over_time.append(values[name])
        if over_time:  # A dynamic graph has a weight for each period; they add like parallel edges.
            values["weight"] = sum(over_time)
        yield values
