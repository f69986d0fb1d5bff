"""Files with an edge in each row: whether the first is a header, and which columns are the ends."""

import ast
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from graphcluster.data.inputs.edge_table import are_measurements, graph_of_edges, node_ids
from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.readers.graphs.records import Edges, collect
from graphcluster.data.readers.tables.delimited import SPACES, Delimited
from graphcluster.data.readers.tables.layout import Grid, Layout, Row, extent, find_layout
from graphcluster.data.readers.tables.table import Table, TableOptions
from graphcluster.data.tables.cells import encode, holds_numbers, is_number
from graphcluster.data.tables.columns import NUMBER, BadCell, Column
from graphcluster.support.text import find_name, words

_NODE = r"(\([^()]*\)|\[[^\[\]]*\]|\"[^\"]*\"|\S+?)"  # NetworkX writes a tuple with its spaces
_WITH_DICT = re.compile(rf"^{_NODE}[ \t,;]+{_NODE}[ \t,;]+(\{{.*\}})\s*")
_BRACKETED_ENDS = re.compile(r"[(\[][^()\[\]]*[ ,][^()\[\]]*[)\]][ \t,]+[(\[]")
_END_WORDS = [  # The likeliest first. Each end may have any of its words.
    ("source", "target"),
    ("from", "to"),
    ("source src origin", "destination dest dst"),
    ("sender", "receiver recipient"),
    ("parent", "child"),
    ("head", "tail"),
    ("start", "end"),
    ("u", "v"),
]
_TIME_WORDS = {"date", "time", "year", "day", "timestamp", "valid"}


def read_edge_list(text: str, options: TableOptions) -> ListedGraph:
    first = re.search(r"^[^#%\n].*", text, re.MULTILINE)
    if first and _WITH_DICT.fullmatch(first[0]):
        return _read_with_dicts(text)
    _check_no_brackets(first[0] if first and options.delimiter is None else "")
    graph = graph_in(Delimited(text, options), options)
    if graph.directed is None and re.match(r"[#%]\s*(directed|asym)\b", text, re.IGNORECASE):
        graph.directed = True
    return _with_sides_apart(graph) if re.match(r"%\s*bip\b", text) else graph


def _check_no_brackets(line: str) -> None:
    if "\t" not in line and _BRACKETED_ENDS.match(line):
        raise ValueError("node names in brackets, such as (0, 1), need double quotes around them")


def graph_in(file: Table | Grid, options: TableOptions) -> ListedGraph:
    if isinstance(file, Table):
        return _from_table(file, options)
    layout = _find_layout(file, options)
    if layout.header is None and not (options.source or options.target):
        _check_rows_are_edges([row for row in file.head[layout.first_data :] if any(row)], file)
    if not _named_ends(list(file.commented_names)):
        file.commented_names = ()  # A comment names the columns only if it names the ends.
    table = file.table(layout, options)
    graph = _from_table(table, options)
    if not table.named and options.header is None and file.delimiter != SPACES:
        _check_first_row_is_an_edge(graph, table)
    return graph


def _check_rows_are_edges(rows: list[Row], file: Grid) -> None:
    """With no header, the first two cells are the ends. Refuse what shows that they are not."""
    quoted = (row for row in rows if any(re.fullmatch(r"'[^']+", cell) for cell in row[:2]))
    if any(cell.endswith("'") for row in quoted for cell in row):
        raise ValueError("some names are in single quotes: use double quotes")
    lengths = set(map(extent, rows))
    has_words = any(not is_number(row[2]) for row in rows if extent(row) == 3)
    if file.delimiter == SPACES and (len(lengths) > 2 or (lengths == {2, 3} and has_words)):
        raise ValueError(
            "the lines differ in length, so they are not 'source target weight': use --format "
            "adjlist if each lists a node's neighbours, or put quotes around names with spaces"
        )
    if lengths and min(lengths) > 2:
        firsts, seconds, thirds = ({row[place] for row in rows} for place in range(3))
        is_arrow = not any(map(str.isalnum, "".join(seconds)))
        is_kind = len(seconds) < len(thirds) and firsts & thirds and not any(map(is_number, thirds))
        if not firsts & seconds and (is_arrow or is_kind):
            raise ValueError(
                f"the second column seems to hold edge types such as {rows[0][1]!r}: give "
                "--source 1 --target 3, or --target 2 if they are nodes"
            )


def _with_sides_apart(graph: ListedGraph) -> ListedGraph:
    """KONECT numbers each side of a bipartite graph from 1."""
    ids = list(graph.nodes)
    codes, keys = pd.factorize(np.column_stack((2 * graph.tails, 2 * graph.heads + 1)).ravel())
    names = [f"{'right' if key % 2 else 'left'} {ids[key // 2]}" for key in keys.tolist()]
    tails, heads = codes[::2], codes[1::2]
    return replace(graph, nodes={n: {} for n in names}, tails=tails, heads=heads, directed=False)


def read_adjlist(text: str) -> ListedGraph:
    """NetworkX's format: each line is a node and then its neighbours."""
    lines = [line.strip() for line in text.split("\n") if line.strip() and line[0] != "#"]
    _check_no_brackets("".join(lines[:1]))
    text = "".join(lines)
    mark = next((mark for mark in "\t;|," if mark in text), SPACES)
    # After a tab, the neighbours may have a delimiter of their own, which no node's name holds.
    firsts = "".join(line.split(mark)[0] for line in lines)
    marks = [other for other in ", " if mark == "\t" and other not in firsts]
    delimiter = re.compile(f"[{mark}{''.join(marks)}]")
    rows = [[name.strip() for name in delimiter.split(line)] for line in lines]
    edges: Edges = [(row[0], other, {}) for row in rows for other in row[1:] if other]
    return collect(((row[0], {}) for row in rows), edges)


def _read_with_dicts(text: str) -> ListedGraph:
    """What networkx.write_edgelist writes by default: a b {'weight': 2}."""
    names, attributes = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            source, target, values = _WITH_DICT.findall(line)[0]
            plain = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", values)  # NumPy 2 prints np.float64(2.0).
            attributes.append(dict(ast.literal_eval(plain)))
        except (IndexError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise ValueError(f"line {number}: expected two nodes and a dict of values") from None
        names += [source, target]
    nodes = node_ids(names)
    return collect([], list(zip(nodes[::2], nodes[1::2], attributes, strict=True)))


def _find_layout(file: Grid, options: TableOptions) -> Layout:
    if options.header is not None:
        return find_layout(file.head, options.header)
    layout, ends = find_layout(file.head, None), (options.source, options.target)
    for position, row in enumerate(file.head[: layout.first_data + 10]):
        has_given_name = any(end and not end.isdecimal() and find_name(end, row) for end in ends)
        is_plain = position <= layout.first_data or "source" in map(str.lower, row)
        if has_given_name or (is_plain and _is_header(row, file.head[position + 1 :])):
            return find_layout(file.head, position + 1)
    if layout.header is not None:
        later = {cell for row in file.head[layout.first_data :] for cell in row[:2]}
        names = file.head[layout.header]
        if names[0] and len(names) <= 3 and later.intersection(names[:2]):
            return Layout(None, layout.header)  # An edge between words, among numbered nodes.
    return layout


def _is_header(row: Row, below: list[Row]) -> bool:
    found = _named_ends(row) or _paired_ends(row)
    if not found or any(map(is_number, row)):
        return False
    # Nodes may be called u and v, or n1 and n2, but then they recur or others look the same.
    shapes = {re.sub(r"\d+", "0", row[position]) for position in found}
    cells = [other[position] for other in below for position in found if position < len(other)]
    if all(len(shape) == 1 for shape in shapes) and any(re.fullmatch(r"\D", c) for c in cells):
        return False
    return not any(re.sub(r"\d+", "0", cell) in shapes for cell in cells)


def _check_first_row_is_an_edge(graph: ListedGraph, table: Table) -> None:
    """Unknown column names would become two nodes that are joined to nothing else."""
    if len(graph.tails) < 4 or any(holds_numbers(cells) for _, cells in table.cells.items()):
        return
    degrees = np.bincount(np.concatenate((graph.tails, graph.heads)))
    apart = (degrees[graph.tails] == 1) & (degrees[graph.heads] == 1)
    if apart[0] and not apart[1:].any():
        row = table.cells.index[0]
        raise ValueError(f"row {row} may name the columns: use --header {row} or --header none")


def _from_table(table: Table, options: TableOptions) -> ListedGraph:
    ends = options.source, options.target
    if ends == (None, None) and (graph := _from_matrix(table)) is not None:
        return graph
    source, target = _choose_ends(table, ends)
    others = table.values([name for name in table.names if name not in (source, target)])
    gaps = list(others.columns[others.isna().any()])  # A weight typed as nan is not an empty one.
    others = others.astype(dict.fromkeys(gaps, object)).mask(others.isna(), table.as_typed(gaps))
    notes, renamed = [f"Edges: from {source} to {target}"] * table.named, {}
    if not table.named and others.shape[1] and holds_numbers(others.iloc[:, 0]):
        renamed = {others.columns[0]: "weight"}
        notes.append(f"There is no header, so {others.columns[0]} is taken as the weight")
    frame = pd.concat([table.as_typed([source, target]), others.rename(columns=renamed)], axis=1)
    graph = graph_of_edges(frame, (source, target), is_text=table.retype is not None)
    graph.notes = table.notes + notes
    positions = {str(n): renamed.get(name, name) for n, name in enumerate(table.names, 1)}
    graph.aliases = renamed | positions
    return graph


def _from_matrix(table: Table) -> ListedGraph | None:
    """The graph of a square table whose rows and columns are the same nodes."""
    names, count = table.names, len(table.cells)
    if has_labels := len(names) == count + 1 and table.named:
        labels = table.texts(names[:1])[names[0]]
        if set(labels) != set(names[1:]):
            return None
        names = labels
    elif not len(names) == count > 2 or not all(holds_numbers(table.cells[n]) for n in names):
        return None
    if not has_labels and table.named and (_named_ends(names) or _paired_ends(names)):
        return None
    try:
        square = np.nan_to_num(encode(table.values(names), [Column(n, NUMBER) for n in names]))
    except BadCell as error:
        raise ValueError(f"{error.args[0]}, as a weight must be") from None
    is_directed = bool((square != square.T).any())
    if not has_labels and count < 5 and (is_directed or square.diagonal().any()):
        return None  # Three edges with weights also make a square.
    tails, heads = np.nonzero(square if is_directed else np.triu(square))
    ids = node_ids(names) if table.named else range(count)
    weights = {"weight": square[tails, heads].tolist()}
    notes = [*table.notes, "Read the table as an adjacency matrix"]
    return ListedGraph({node: {} for node in ids}, tails, heads, weights, is_directed, notes=notes)


def _choose_ends(table: Table, ends: tuple[str | None, str | None]) -> tuple[str, str]:
    names = table.names
    if len(names) < 2:
        raise ValueError("an edge list needs two columns, not one: check --delimiter or --format")
    found = (_named_ends(names) or _paired_ends(names)) if table.named else None
    if found is None:
        has_row_ids = table.named and len(names) > 2 and names[0].lower() in ("column1", "id")
        found = (1, 2) if has_row_ids else (0, 1)
    source = names[found[0]] if ends[0] is None else table.find(ends[0])
    target = names[found[1]] if ends[1] is None else table.find(ends[1])
    if source == target:
        raise ValueError(f"column {source!r} cannot be both ends: give --source and --target")
    for name in (source, target):
        if ends == (None, None) and are_measurements(table.cells[name]):
            raise ValueError(
                f"column {name!r} holds fractions, not node names: use 'graphcluster points' "
                "for coordinates, or name the ends with --source and --target"
            )
    return source, target


def _named_ends(names: Row) -> tuple[int, int] | None:
    parts = [[] if _TIME_WORDS.intersection(p := words(name)) else p for name in names]
    for pair in _END_WORDS:
        # The shortest name wins: "Source" over "Source type".
        sources, targets = (
            sorted((len(p), place) for place, p in enumerate(parts) if p and {p[0], p[-1]} & end)
            for end in (set(choices.split()) for choices in pair)
        )
        if sources and targets and sources[0][1] != targets[0][1]:
            is_period = pair[0] == "start" and sources[0][0] == 1 and sources[0][1] >= 2
            if not is_period:
                return sources[0][1], targets[0][1]
    return None


def _paired_ends(names: Row) -> tuple[int, int] | None:
    """Columns such as node1 and node2, or Gene A and Gene B."""
    parts = [words(name) for name in names[:20]]
    for position, part in enumerate(parts):
        partner = {"1": "2", "a": "b", "i": "j"}.get(part[-1]) if len(part) > 1 else None
        if partner and [*part[:-1], partner] in parts:
            return position, parts.index([*part[:-1], partner])
    return None
