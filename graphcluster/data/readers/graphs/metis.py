"""METIS graph files: a header, then line i lists the neighbours of node i."""

import re

from graphcluster.data.readers.graphs.draft import Draft, number_or_text, numbered_nodes

_HEADER = re.compile(r"\s*(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d+))?)?\s*")
_OTHERWISE = "; if this is a list of edges, use --format edgelist"


def is_metis(text: str) -> bool:
    """Whether a file of unknown kind keeps every rule of the format."""
    start = re.search(r"^[ \t]*\d.*", text, re.MULTILINE)
    header = _HEADER.fullmatch(start[0]) if start else None
    if start is None or header is None:
        return False
    lines = text.count("\n", start.end()) - text.count("\n%", start.end())
    if not 0 <= lines - int(header[1]) <= 3:
        return False
    try:
        return bool(read_metis(text).edges)
    except ValueError:
        return False


def read_metis(text: str) -> Draft:
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.lstrip()[:1] != "%"]
    start = next((position for position, (_, line) in enumerate(lines) if line.strip()), None)
    header = None if start is None else _HEADER.fullmatch(lines[start][1])
    if start is None or header is None:
        raise ValueError("a METIS file starts with its numbers of nodes and edges" + _OTHERWISE)
    draft = Draft(numbered_nodes(int(header[1]), text), directed=False)
    has_size, has_node_weights, has_weights = (flag == "1" for flag in (header[3] or "").zfill(3))
    leading = has_size + has_node_weights * int(header[4] or 1)

    listed_again = []
    for node, (number, line) in enumerate(lines[start + 1 :], 1):
        fields = [number_or_text(field) for field in line.split()]
        if not fields:
            continue
        if node not in draft.nodes:
            raise ValueError(f"line {number}: the header gives only {header[1]} nodes{_OTHERWISE}")
        for position, value in enumerate(fields[:leading], 1 - has_size):
            draft.nodes[node][f"vertex_weight_{position}" if position else "vertex_size"] = value
        links = fields[leading:]
        neighbours = links[:: 1 + has_weights]
        if len(links) % (1 + has_weights) or not all(other in draft.nodes for other in neighbours):
            expected = f"neighbours from 1 to {header[1]}" + ", each with a weight" * has_weights
            raise ValueError(f"line {number}: expected {expected}{_OTHERWISE}")
        for position, other in enumerate(map(int, neighbours)):
            if other < node:
                listed_again.append((other, node))
            else:
                values = {"weight": links[2 * position + 1]} if has_weights else {}
                draft.add_edge(node, other, values)

    pairs = [edge[:2] for edge in draft.edges if edge[0] != edge[1]]
    if int(header[2]) not in (len(pairs), len(draft.edges)):
        raise ValueError(
            f"the METIS header gives {header[2]} edges, but {len(pairs)} are listed{_OTHERWISE}"
        )
    if one_sided := set(pairs).symmetric_difference(listed_again):
        raise ValueError(f"only one end lists the edge {min(one_sided)}{_OTHERWISE}")
    return draft
