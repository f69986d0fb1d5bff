"""GraphML and GEXF, read by element name alone.

Real exports omit or misspell the namespace, declare keys late or for the wrong element, and mix
directed with undirected edges. NetworkX refuses such files, and does not apply default values.
"""

from collections.abc import Iterator
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from graphcluster.data.inputs.listed import Attributes, ListedGraph
from graphcluster.data.readers.contents import Contents
from graphcluster.data.readers.graphs.records import collect, number_or_text

_WHOLE_TYPES = {"int", "integer", "long", "short", "byte", "biginteger"}
_REAL_TYPES = {"float", "double", "bigdecimal"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_GEXF_DRAWING = {"position": ("x", "y"), "color": ("r", "g", "b")}


def read_xml(contents: Contents) -> ListedGraph:
    root = _parse(contents.text() if contents.encoding else contents.data)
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


def _parse(document: bytes | str) -> Element:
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
