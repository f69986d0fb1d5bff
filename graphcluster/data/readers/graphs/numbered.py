"""Pajek, METIS and MatrixMarket: a header counts the nodes, which go by their numbers from 1."""

import io
import re

from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.readers.graphs.records import Edges, Nodes, collect, number_or_text

MAX_UNLISTED_NODES = 1_000_000
_FIELD = re.compile(r'"([^"]*)"|(\S+)')
_PAJEK_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_METIS_HEADER = re.compile(r"(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d+))?)?\s*")
_OTHERWISE = "; if this is a list of edges, use --format edgelist"
_BANNER = re.compile(r"\s*%+\s*MatrixMarket(.*)", re.IGNORECASE)
_DATA_LINE = re.compile(r"^[ \t]*([^%\s].*)", re.MULTILINE)
_NOT_A_NUMBER = re.compile(r"^.*?([^\s\d.eE+-]|[\d.][-+])", re.MULTILINE)


def _numbered_nodes(count: str, text: str) -> Nodes:
    """Nodes 1 to `count`, unless a header claims far more than its file could describe."""
    if not count.isdecimal():
        raise ValueError(f"expected the number of nodes, not {count[:40]!r}")
    if int(count) > len(text) + MAX_UNLISTED_NODES:
        raise ValueError(f"the header claims {int(count):,} nodes: too many for so small a file")
    return {node: {} for node in range(1, int(count) + 1)}


def read_pajek(text: str) -> ListedGraph:
    """With the list and matrix sections, which NetworkX misreads."""
    nodes: Nodes = {}
    edges: Edges = []
    section, is_directed, notes = "", False, []
    first_mode = n_cells = 0
    for number, line in enumerate(text.split("\n"), 1):
        fields = [quoted or bare for quoted, bare in _FIELD.findall(line)]
        if not fields or line.lstrip().startswith("%"):
            continue
        try:
            if line.lstrip().startswith("*"):
                section, n_cells = fields[0].lower(), 0
                if nodes and section not in _PAJEK_LINKS:
                    notes.append(f"Read the first network, which ends at line {number}")
                    break
                if section == "*vertices":
                    nodes = _numbered_nodes("".join(fields[1:2]), text)
                    first_mode = int(fields[2]) if fields[2:] and fields[2].isdecimal() else 0
            elif section == "*vertices":
                values = nodes[_vertex(fields[0], nodes)]
                values |= {"label": fields[1]} if fields[1:] else {}
                position = [number_or_text(field) for field in fields[2:4]]
                if len(position) == 2 and str not in map(type, position):
                    values["x"], values["y"] = position
            elif section == "*matrix":
                # Rows may wrap. With two modes, the rows are one mode and the columns the other.
                is_directed |= not first_mode
                for place, weight in enumerate(map(number_or_text, fields), n_cells):
                    if weight != 0:
                        row, column = divmod(place, max(1, len(nodes) - first_mode))
                        source = _vertex(str(row + 1), nodes)
                        edges.append((source, first_mode + column + 1, {"weight": weight}))
                n_cells += len(fields)
            elif section in _PAJEK_LINKS:
                is_directed |= section.startswith("*arcs")
                edges += _pajek_links(fields, section, nodes)
            elif section not in ("", "*network"):  # before those, a line is a title
                raise ValueError("expected *Vertices")
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    graph = collect(nodes.items(), edges, is_directed, by_label=True)
    graph.notes += notes
    return graph


def _vertex(field: str, nodes: Nodes) -> int:
    if not field.isdecimal() or (vertex := int(field)) not in nodes:
        raise ValueError(f"vertex {field[:40]} is not a number from 1 to {len(nodes)}")
    return vertex


def _pajek_links(fields: list[str], section: str, nodes: Nodes) -> Edges:
    if fields[0].endswith(":") and fields[1:]:  # The number of a relation.
        fields = fields[1:]
    source = _vertex(fields[0].removeprefix("-"), nodes)
    if section.endswith("list"):
        return [(source, _vertex(field.removeprefix("-"), nodes), {}) for field in fields[1:]]
    if len(fields) < 2:
        raise ValueError("an edge needs two vertices")
    # The weight may be left out before drawing options, such as "c Blue", or a time "[1-3]".
    has_weight = len(fields) > 2 and not re.fullmatch(r"[a-z]{1,2}\d?|\[.*", fields[2])
    values = {"weight": number_or_text(fields[2])} if has_weight else {}
    return [(source, _vertex(fields[1], nodes), values)]


def is_metis(text: str) -> bool:
    """Whether a file of unknown kind keeps every rule of the format."""
    start = _DATA_LINE.search(text)
    if not start or not (header := _METIS_HEADER.fullmatch(start[1])):
        return False
    lines = text.count("\n", start.end()) - text.count("\n%", start.end())
    try:
        return 0 <= lines - int(header[1]) <= 3 and len(read_metis(text).tails) > 0
    except ValueError:
        return False


def read_metis(text: str) -> ListedGraph:
    """Below the header, line i lists the neighbours of node i."""
    start = _DATA_LINE.search(text)
    if not start or not (header := _METIS_HEADER.fullmatch(start[1])):
        raise ValueError("a METIS file starts with its numbers of nodes and edges" + _OTHERWISE)
    nodes, lines = _numbered_nodes(header[1], text), text[start.end() :].split("\n")
    has_size, has_node_weights, has_weights = (flag == "1" for flag in (header[3] or "").zfill(3))
    leading = has_size + has_node_weights * int(header[4] or 1)
    numbered = enumerate(lines, text.count("\n", 0, start.end()) + 1)
    edges: Edges = []
    listed_again = []
    for node, (number, line) in enumerate(x for x in numbered if x[1].lstrip()[:1] != "%"):
        fields = [number_or_text(field) for field in line.split()]
        if fields and node not in nodes:
            raise ValueError(f"line {number}: the header gives only {header[1]} nodes{_OTHERWISE}")
        for position, value in enumerate(fields[:leading], 1 - has_size):
            nodes[node][f"vertex_weight_{position}" if position else "vertex_size"] = value
        links = fields[leading:]
        neighbours = links[:: 1 + has_weights]
        if len(links) % (1 + has_weights) or not all(other in nodes for other in neighbours):
            expected = f"neighbours from 1 to {header[1]}" + ", each with a weight" * has_weights
            raise ValueError(f"line {number}: expected {expected}{_OTHERWISE}")
        for place, other in enumerate(map(int, neighbours)):
            if other < node:
                listed_again.append((other, node))
            else:
                edges.append((node, other, {"weight": links[2 * place + 1]} if has_weights else {}))
    pairs = [edge[:2] for edge in edges if edge[0] != edge[1]]
    if int(header[2]) not in (len(pairs), len(edges)):
        raise ValueError(f"the METIS header gives {header[2]} edges, not {len(pairs)}{_OTHERWISE}")
    if one_sided := set(pairs).symmetric_difference(listed_again):
        raise ValueError(f"only one end lists the edge {min(one_sided)}{_OTHERWISE}")
    return collect(nodes.items(), edges, directed=False)


def is_matrix_market(text: str) -> bool:
    """Whether there is a banner, or else a first line "n n m" with m lines below it."""
    if _BANNER.match(text):
        return True
    first = _DATA_LINE.search(text)
    size = re.fullmatch(r"(\d+)\s+\1\s+(\d+)\s*", first[1]) if first else None
    if size is None or int(size[2]) != len(lines := _DATA_LINE.findall(text)) - 1:
        return False
    ends = [end for line in lines[1:] for end in line.split()[:2]]
    return bool(ends) and all(end.isdecimal() and 1 <= int(end) <= int(size[1]) for end in ends)


def read_matrix_market(text: str) -> ListedGraph:
    """SciPy reads the entries, once the banner and the numbers are in the form that it knows."""
    import scipy.io
    import scipy.sparse

    if not is_matrix_market(text):
        raise ValueError("the file has no %%MatrixMarket banner" + _OTHERWISE)
    banner, lines = _BANNER.match(text), [line.strip() for line in _DATA_LINE.findall(text)]
    if banner:
        kind = banner[1].lower().replace("integer", "real").split()  # SciPy would cut 0.5 to 0.
    else:
        kind = ["matrix", "coordinate", "real" if lines[1].split()[2:] else "pattern", "general"]
    if len(kind) != 4 or kind[2] == "complex":
        raise ValueError(f"cannot use a MatrixMarket {' '.join(kind)!r} as a graph")
    size = [int(field) for field in lines[0].split() if field.isdecimal()] if lines else []
    if len(size) != (3 if kind[1] == "coordinate" else 2):
        raise ValueError("the line after the MatrixMarket banner must give the matrix's size")
    if size[0] != size[1]:
        raise ValueError(
            f"the matrix is {size[0]} by {size[1]}, but a graph's must be square: to cluster its "
            "rows as points, pass scipy.io.mmread(path) to graphcluster.cluster"
        )
    nodes = _numbered_nodes(str(size[0]), text)
    if (entries := size[2] if size[2:] else size[0] * (size[0] - 1) // 2) >= len(lines):
        raise ValueError(f"the file is cut short: its header claims {entries:,} entries")
    body = re.sub(r"(?<=[\d.])[dD](?=[-+]?\d)", "e", "\n".join(lines))  # Fortran's exponent
    if stray := _NOT_A_NUMBER.search(body):  # SciPy would silently stop at it
        raise ValueError(f"bad MatrixMarket data: {stray[0]!r} is not a number")
    try:
        repaired = io.BytesIO(f"%%MatrixMarket {' '.join(kind)}\n{body}\n".encode())
        matrix = scipy.sparse.coo_array(scipy.io.mmread(repaired))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"bad MatrixMarket data (comments not counted): {error}") from None
    is_general = kind[3] == "general"  # Of the other kinds, SciPy gives each edge both ways.
    matrix = matrix if is_general else scipy.sparse.tril(matrix)
    weights = {} if kind[2] == "pattern" or not matrix.nnz else {"weight": matrix.data.tolist()}
    tails, heads = matrix.row.astype("int64"), matrix.col.astype("int64")
    return ListedGraph(nodes, tails, heads, weights, is_general if banner else None)
