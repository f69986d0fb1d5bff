"""The graph in a table: an edge in each row, or an adjacency matrix."""

import re
from collections.abc import Hashable
from itertools import compress
from typing import Any

import numpy as np

from graphcluster.inputs.listed import ListedGraph
from graphcluster.readers.graphs.draft import Draft, number_or_text
from graphcluster.readers.tables.layout import Row
from graphcluster.readers.tables.table import Table
from graphcluster.support.arrays import Ints
from graphcluster.support.names import as_seen, find_name, words
from graphcluster.tables.numbers import is_missing

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})(\.0+)?", re.ASCII)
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

Ends = tuple[str | None, str | None]  # As the user names them.


def graph_from_table(table: Table, ends: Ends) -> ListedGraph:
    if ends == (None, None) and (draft := _from_matrix(table)) is not None:
        return draft.finish()
    source, target = choose_ends(table, ends)
    ids, (tails, heads) = _number_nodes(table, source, target)
    if (tails < 0).any():
        row = table.cells.index[tails.argmin()]
        raise ValueError(f"row {row}, column {source!r}: the edge has no source")
    edges = np.flatnonzero(heads >= 0)  # A name alone is an isolated node.
    if not len(edges):
        raise ValueError(f"column {target!r} is empty, so there are no edges")

    others = [name for name in table.names if name not in (source, target)]
    columns = {name: _values(table, name) for name in others}
    graph = ListedGraph(
        {node: {} for node in ids}, tails[edges], heads[edges], {}, notes=list(table.notes)
    )
    if table.named:
        graph.notes.append(f"Edges: from {source} to {target}")
    elif others and table.holds_numbers(others[0]):
        columns = {"weight": columns.pop(others[0])} | columns
        graph.notes.append(f"There is no header, so {others[0]} is called weight")
    for name in others:
        known_as = name if name in columns else "weight"
        graph.aliases |= {str(table.names.index(name) + 1): known_as, name: known_as}
    if kind := find_name("type", others):  # Gephi's column.
        kinds = {str(value).lower() for value in columns[kind]}
        graph.directed = "directed" in kinds if kinds <= {"directed", "undirected"} else None
    for name, values in columns.items():
        kept = list(compress(values, (heads >= 0).tobytes()))
        if any(value is not None for value in kept):
            graph.columns[name] = kept
    return graph


def _number_nodes(table: Table, source: str, target: str) -> tuple[list[Hashable], Ints]:
    """The nodes in order of appearance, and each end's position among them; -1 if empty."""
    codes, spellings = table.coded([source, target])
    positions: dict[Hashable, int] = {"": -1}
    numbers = [positions.setdefault(node, len(positions) - 1) for node in node_ids(spellings)]
    return list(positions)[1:], np.array(numbers)[codes.T]


def node_ids(names: list[str]) -> list[Hashable]:
    """Integers if every name is plainly one, and otherwise the text as it was first typed."""
    if all(_WHOLE.fullmatch(name) for name in names if name):
        return [int(name.partition(".")[0]) if name else "" for name in names]
    first: dict[str, str] = {}
    return [first.setdefault(as_seen(name), name) for name in names]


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
        nodes, columns = node_ids(labels), labels
    elif len(names) == count > 2 and all(map(table.holds_numbers, names)):
        if table.named and (named_ends(names) or paired_ends(names)):
            return None
        nodes, columns = node_ids(names) if table.named else list(range(count)), names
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


def choose_ends(table: Table, ends: Ends) -> tuple[str, str]:
    names = table.names
    if len(names) < 2:
        raise ValueError("an edge needs two columns, but there is one: check --delimiter, --format")
    found = (named_ends(names) or paired_ends(names)) if table.named else None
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


def named_ends(names: Row) -> tuple[int, int] | None:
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


def paired_ends(names: Row) -> tuple[int, int] | None:
    """Columns such as node1 and node2, or Gene A and Gene B."""
    parts = [words(name) for name in names[:20]]
    for position, part in enumerate(parts):
        partner = {"1": "2", "a": "b", "i": "j"}.get(part[-1]) if len(part) > 1 else None
        if partner and [*part[:-1], partner] in parts:
            return position, parts.index([*part[:-1], partner])
    return None


def _are_measurements(table: Table, name: str) -> bool:
    column = table.cells[name]
    if column.dtype.kind != "f" or (column % 1 > 0).mean() < 0.5:
        return False
    return len(column) >= 10 and column.nunique() > 0.9 * len(column)  # Nodes would recur.
