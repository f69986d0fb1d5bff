"""Node-link JSON, in the dialects of NetworkX, D3, Vega, vis.js, Cytoscape and Graphology."""

import json
from collections.abc import Hashable
from typing import Any

from graphcluster.data.inputs.listed import Attributes
from graphcluster.data.readers.graphs.draft import Draft
from graphcluster.support.names import as_seen

_ID_KEYS = ("id", "key", "name", "label")
_END_KEYS = [("source", "target"), ("from", "to")]


def read_node_link(text: str) -> Draft:
    try:
        graph = _find_graph(json.loads(text))
    except json.JSONDecodeError as error:
        raise ValueError(f"the JSON is not valid: {error}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to be a graph") from None
    nodes = _records(graph.get("nodes", []), "node")
    # A node's own key outranks one that is only among its attributes.
    listed = graph.get("nodes") if isinstance(graph.get("nodes"), list) else ()
    own_keys = [
        k for k in _ID_KEYS[:2] if listed and all(isinstance(n, dict) and k in n for n in listed)
    ]
    edges = _records(graph.get("links", graph.get("edges")), "edge")
    ends = [_pop_ends(edge) for edge in edges]

    id_key = next(
        (key for key in (*own_keys, *_ID_KEYS) if all(key in node for node in nodes)), None
    )
    ids = [_hashable(node[id_key]) for node in nodes] if id_key else []
    used = {as_seen(str(end)) for pair in ends for end in pair}
    by_text = {as_seen(str(node)): node for node in ids}
    positions = {f"{place}{point}": place for place in range(len(nodes)) for point in ("", ".0")}
    is_numbered = not any(isinstance(end, str) for pair in ends for end in pair)
    is_by_id = used <= by_text.keys() and (id_key in ("id", "key") or not is_numbered)
    by_position = used <= positions.keys() and not is_by_id
    if nodes and id_key is None and not by_position:
        raise ValueError("every node needs an 'id' or a 'name', unless edges give list positions")

    draft = Draft(directed=graph.get("directed"))
    if isinstance(graph.get("graph"), dict):
        draft.attributes = graph["graph"]
    if by_position and (len(set(ids)) < len(nodes) or None in ids):
        ids, id_key = list(range(len(nodes))), None
    for node, values in zip(ids, nodes, strict=True):
        if id_key in ("id", "key"):
            del values[id_key]
        draft.add_node(node, values)
    for pair, values in zip(ends, edges, strict=True):
        if by_position:
            source, target = (ids[positions[as_seen(str(end))]] for end in pair)
        else:
            source, target = (
                e if e in draft.nodes else by_text.get(as_seen(str(e)), e) for e in pair
            )
        draft.add_edge(source, target, values)
    return draft


def _find_graph(document: Any) -> Attributes:
    if isinstance(document, list):  # Edges alone, or Cytoscape's flat list of elements.
        records = _records(document, "edge")
        is_edge = [any(source in record for source, _ in _END_KEYS) for record in records]
        if any(is_edge):
            return {
                "nodes": [r for r, edge in zip(records, is_edge, strict=True) if not edge],
                "edges": [r for r, edge in zip(records, is_edge, strict=True) if edge],
            }
    elif isinstance(document, dict):
        if "links" in document or "edges" in document:
            return document
        for wrapper in ("elements", "graph"):
            if document.get(wrapper):
                return _find_graph(document[wrapper])
    raise ValueError("this JSON is not a node-link graph: it needs 'links' or 'edges'")


def _records(items: Any, kind: str) -> list[Attributes]:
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


def _pop_ends(edge: Attributes) -> tuple[Any, Any]:
    source, target = next(
        (keys for keys in _END_KEYS if keys[0] in edge and keys[1] in edge), _END_KEYS[0]
    )
    return _hashable(edge.pop(source, None)), _hashable(edge.pop(target, None))


def _hashable(node: Any) -> Hashable:
    if isinstance(node, dict):  # After a simulation, D3 has replaced each end by its node.
        return _hashable(next((node[key] for key in _ID_KEYS if key in node), None))
    return tuple(map(_hashable, node)) if isinstance(node, list) else node
