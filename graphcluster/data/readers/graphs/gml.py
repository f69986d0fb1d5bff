"""GML. NetworkX refuses repeated edges, nodes without labels and any letter outside ASCII."""

import html
import re
from typing import Any

from graphcluster.data.inputs.listed import Attributes
from graphcluster.data.readers.graphs.draft import Draft, number_or_text

MAX_DEPTH = 50
_TOKEN = re.compile(r'"[^"]*"|#.*|[\[\]]|[^\s\[\]"]+|"')
_ENTITY = re.compile(r"&#?\w+;")


def read_gml(text: str) -> Draft:
    graphs = _records(_parse(text), "graph")
    if not graphs:
        raise ValueError("the GML file has no 'graph [ ... ]'")
    graph = graphs[0]
    draft = Draft(directed=bool(graph.pop("directed", False)))
    for node in _records(graph, "node"):
        if isinstance(drawing := node.pop("graphics", None), dict):
            node = {key: drawing.pop(key) for key in ("x", "y") if key in drawing} | node
            node |= {"graphics": drawing} if drawing else {}
        draft.add_node(_end(node, "id"), node)
    for edge in _records(graph, "edge"):
        draft.add_edge(_end(edge, "source"), _end(edge, "target"), edge)
    graph.pop("multigraph", None)
    draft.attributes = graph
    draft.name_nodes_by("label")
    if len(graphs) > 1:
        draft.notes.append(f"Read the first of {len(graphs)} graphs in the file")
    return draft


def _records(parent: Attributes, key: str) -> list[Attributes]:
    found = parent.pop(key, [])
    records = found if isinstance(found, list) else [found]
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(f"in GML, '{key}' must be followed by [ ... ]")
    return records


def _end(record: Attributes, key: str) -> Any:
    value = record.pop(key, None)
    if isinstance(value, list | dict):
        raise ValueError(f"a GML {key} must be one number or text, not {value}")
    return value


def _parse(text: str) -> Attributes:
    """Nested dicts, in which a repeated key gives a list."""
    stack: list[Attributes] = [{}]
    key = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "#":
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and token[0] not in '[]"':
            key = token
        elif key is None or token in ("]", '"') or len(stack) > MAX_DEPTH:
            line = text.count("\n", 0, match.start()) + 1
            raise ValueError(f"line {line}: unexpected {token[:40]!r} in GML")
        else:
            value = {} if token == "[" else _value(token)
            record = stack[-1]
            if key not in record:
                record[key] = value
            elif isinstance(record[key], list):
                record[key].append(value)
            else:
                record[key] = [record[key], value]
            if isinstance(value, dict):
                stack.append(value)
            key = None
    if len(stack) > 1 or key is not None:
        raise ValueError("the GML file is cut short: a [ is never closed, or a value is missing")
    return stack[0]


def _value(token: str) -> Any:
    if token[0] == '"':
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), token[1:-1])
    return number_or_text(token)
