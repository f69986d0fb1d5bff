"""Edges as rows of a table, and adjacency matrices saved as one."""

import ast
import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.readers.graphs.draft import Draft, number_or_text
from graphcluster.readers.tables.delimited import SPACES, Delimited, parse_rows, split_text
from graphcluster.readers.tables.layout import Layout, Row, extent, find_layout
from graphcluster.readers.tables.numbers import is_missing, is_number
from graphcluster.readers.tables.table import Table, TableOptions
from graphcluster.support.names import as_seen, find_name, words

_END_WORDS = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("head", "tail"),
    ("start", "end"),
    ("u", "v"),
]
_TIME_WORDS = {"date", "time", "year", "day", "timestamp", "valid"}
_WITH_DICT = re.compile(r"(\S+?)[ \t,;]+(\S+?)[ \t,;]+(\{.*\})\s*")
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})(\.0+)?", re.ASCII)

Ends = tuple[str | None, str | None]


def read_edge_list(text: str, options: TableOptions, ends: Ends) -> Draft:
    first = re.search(r"^[^#%\n].*", text, re.MULTILINE)
    if first and _WITH_DICT.fullmatch(first[0]):
        return _read_with_dicts(text)
    file = split_text(text, options)
    layout = _find_layout(file, options, ends)
    lengths = {extent(row) for row in file.head[layout.first_data :] if any(row)}
    if layout.header is None and len(lengths) > 2 and file.delimiter == SPACES:
        raise ValueError(
            "the lines differ in length, so they are not 'source target weight': use --format "
            "adjlist if each lists a node's neighbours, or put quotes around names with spaces"
        )
    # A comment names the columns only if it says which ones are the ends.
    comment = list(file.comments.values())[-1].split() if file.comments else []
    if not _named_ends(comment):
        file = replace(file, comments={})
    table = parse_rows(file, layout, options)
    draft = edges_from_table(table, ends)
    if draft.directed is None and re.match(r"[#%]\s*(directed|asym)\b", text, re.IGNORECASE):
        draft.directed = True
    if re.match(r"%\s*bip\b", text):  # KONECT numbers each side of a bipartite graph from 1.
        draft.edges = [(f"left {u}", f"right {v}", values) for u, v, values in draft.edges]
        draft.nodes, draft.directed = {}, False
    if not table.named and options.header is None and file.delimiter != SPACES:
        _check_first_row_is_an_edge(draft, table)
    return draft


def read_adjacency_list(text: str) -> Draft:
    """NetworkX's format: each line is a node and then its neighbours."""
    draft = Draft()
    for line in text.split("\n"):
        names = line.replace(",", " ").split()
        if names and not line.startswith("#"):
            draft.add_node(names[0], {})
            draft.edges += [(names[0], other, {}) for other in names[1:]]
    return draft


def _read_with_dicts(text: str) -> Draft:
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
    nodes = _node_ids(names)
    return Draft(edges=list(zip(nodes[::2], nodes[1::2], attributes, strict=True)))


def _find_layout(file: Delimited, options: TableOptions, ends: Ends) -> Layout:
    if options.header is not None:
        return find_layout(file.head, options.header)
    layout = find_layout(file.head, None)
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


def _named_ends(names: Row) -> tuple[int, int] | None:
    parts = [[] if _TIME_WORDS.intersection(p := words(name)) else p for name in names]
    for pair in _END_WORDS:
        # The shortest name wins: "Source" over "Source type".
        sources, targets = (
            sorted((len(p), position) for position, p in enumerate(parts) if word in p[:1] + p[-1:])
            for word in pair
        )
        if not sources or not targets or sources[0][1] == targets[0][1]:
            continue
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


def _check_first_row_is_an_edge(draft: Draft, table: Table) -> None:
    """Unknown column names would become two nodes that are joined to nothing else."""
    if len(draft.edges) < 4 or any(map(table.holds_numbers, table.names)):
        return
    degrees = Counter(end for edge in draft.edges for end in edge[:2])
    apart = [degrees[source] == degrees[target] == 1 for source, target, _ in draft.edges]
    if apart[0] and not any(apart[1:]):
        row = table.cells.index[0]
        raise ValueError(
            f"row {row} {draft.edges[0][:2]} could be the column names or an edge: "
            f"say which with --header {row} or --header none"
        )


def edges_from_table(table: Table, ends: Ends) -> Draft:
    if ends == (None, None) and (draft := _from_matrix(table)) is not None:
        return draft
    source, target = _choose_ends(table, ends)
    typed = table.texts([source, target])
    names = [""] * (2 * len(table))
    names[::2], names[1::2] = typed[source], typed[target]
    if "" in typed[source]:
        row = table.cells.index[typed[source].index("")]
        raise ValueError(f"row {row}, column {source!r}: the edge has no source")
    nodes = _node_ids(names)

    others = [name for name in table.names if name not in (source, target)]
    columns = {name: _values(table, name) for name in others}
    draft = Draft(notes=list(table.notes))
    if table.named:
        draft.notes.append(f"Edges: from {source} to {target}")
    elif others and table.holds_numbers(others[0]):
        columns = {"weight": columns.pop(others[0])} | columns
        draft.notes.append(f"There is no header, so {others[0]} is called weight")
    for name in others:
        known_as = name if name in columns else "weight"
        draft.aliases |= {str(table.names.index(name) + 1): known_as, name: known_as}
    if kind := find_name("type", others):  # Gephi's column.
        kinds = {str(value).lower() for value in columns[kind]}
        draft.directed = "directed" in kinds if kinds <= {"directed", "undirected"} else None

    attributes: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for name, values in columns.items():
        for record, value in zip(attributes, values, strict=True):
            if value is not None:
                record[name] = value
    draft.nodes = {node: {} for node in dict.fromkeys(nodes) if node != ""}
    edges = zip(nodes[::2], nodes[1::2], attributes, strict=True)
    draft.edges = [edge for edge in edges if edge[1] != ""]  # A name alone is an isolated node.
    if not draft.edges:
        raise ValueError(f"column {target!r} is empty, so there are no edges")
    return draft


def _choose_ends(table: Table, ends: Ends) -> tuple[str, str]:
    names = table.names
    if len(names) < 2:
        raise ValueError("an edge needs two columns, but there is one: check --delimiter, --format")
    found = (_named_ends(names) or _paired_ends(names)) if table.named else None
    if found is None:
        has_row_ids = table.named and len(names) > 2 and names[0].lower() in ("column1", "id")
        found = (1, 2) if has_row_ids else (0, 1)
    source, target = (
        names[position] if end is None else table.find(end)
        for end, position in zip(ends, found, strict=True)
    )
    if source == target:
        raise ValueError(f"column {source!r} cannot be both ends: give --source and --target")
    for name in (source, target):
        if ends == (None, None) and _are_measurements(table, name):
            raise ValueError(
                f"column {name!r} holds fractions, not node names: use 'graphcluster points' "
                "for coordinates, or name the ends with --source and --target"
            )
    return source, target


def _are_measurements(table: Table, name: str) -> bool:
    column = table.cells[name]
    if column.dtype.kind != "f" or (column % 1 > 0).mean() < 0.5:
        return False
    return len(column) >= 10 and column.nunique() > 0.9 * len(column)  # Nodes would recur.


def _node_ids(names: list[str]) -> list[Hashable]:
    """Integers if every name is plainly one, and otherwise the text as typed."""
    codes, spellings = pd.factorize(np.array(names, dtype=object))
    if all(_WHOLE.fullmatch(name) for name in spellings if name):
        spellings[:] = [int(name.partition(".")[0]) if name else "" for name in spellings]
    else:
        first: dict[str, str] = {}
        spellings[:] = [first.setdefault(as_seen(name), name) for name in spellings]
    return spellings[codes].tolist()


def _values(table: Table, name: str) -> list[Any]:
    """A column as numbers where it holds them, with None for empty cells."""
    column = table.cells[name]
    if column.dtype.kind in "iu" and column.notna().all():
        return column.tolist()
    if not table.holds_numbers(name):
        return [cell or None for cell in table.texts([name])[name]]
    numbers = table.numbers(name)
    values = numbers.tolist()
    if np.isnan(numbers).any():
        typed = table.texts([name])[name]
        for row in np.flatnonzero(np.isnan(numbers)):
            values[row] = typed[row] or None
    return values


def _from_matrix(table: Table) -> Draft | None:
    """The graph of a square table whose rows and columns are the same nodes."""
    names, count = table.names, len(table)
    if len(names) == count + 1 and table.named:
        labels = table.texts(names[:1])[names[0]]
        if set(labels) != set(names[1:]):
            return None
        nodes, columns = _node_ids(labels), labels
    elif len(names) == count > 2 and all(map(table.holds_numbers, names)):
        if table.named and (_named_ends(names) or _paired_ends(names)):
            return None
        nodes, columns = _node_ids(names) if table.named else list(range(count)), names
        square = np.stack([table.numbers(name) for name in names])
        if count < 5 and (square.diagonal().any() or (square != square.T).any()):
            return None  # Three edges with weights also make a square.
    else:
        return None

    cells = {}
    for column, name in enumerate(columns):
        for row, value in enumerate(_values(table, name)):
            if value and not (isinstance(value, str) and is_missing(value)):
                cells[row, column] = number_or_text(value) if isinstance(value, str) else value
    directed = any(cells.get((column, row)) != value for (row, column), value in cells.items())
    draft = Draft({node: {} for node in nodes}, directed=directed)
    draft.notes = [*table.notes, "Read the table as an adjacency matrix"]
    for (row, column), value in cells.items():
        if directed or row <= column:
            draft.add_edge(nodes[row], nodes[column], {"weight": value})
    return draft
