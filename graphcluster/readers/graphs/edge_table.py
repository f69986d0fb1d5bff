"""Which columns of a file are the ends of its edges, unless it is an adjacency matrix."""

import numpy as np
import pandas as pd

from graphcluster.inputs.edge_table import graph_of_edges, node_ids
from graphcluster.inputs.listed import ListedGraph
from graphcluster.readers.tables.layout import Row
from graphcluster.readers.tables.table import Table, TableOptions
from graphcluster.support.names import words
from graphcluster.tables.cells import encode
from graphcluster.tables.columns import NUMBER, Column
from graphcluster.tables.numbers import holds_numbers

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


def graph_from_table(table: Table, options: TableOptions) -> ListedGraph:
    ends = options.source, options.target
    if ends == (None, None) and (graph := _from_matrix(table)) is not None:
        return graph
    source, target = choose_ends(table, ends)
    others = table.values([name for name in table.names if name not in (source, target)])
    gaps = list(others.columns[others.isna().any()])  # A weight typed as nan is not an empty one.
    others = others.astype(dict.fromkeys(gaps, object)).mask(others.isna(), table.as_typed(gaps))
    notes, renamed = [f"Edges: from {source} to {target}"] * table.named, {}
    if not table.named and others.shape[1] and holds_numbers(others.iloc[:, 0]):
        renamed = {others.columns[0]: "weight"}
        notes.append(f"There is no header, so {others.columns[0]} is called weight")
    frame = pd.concat([table.as_typed([source, target]), others.rename(columns=renamed)], axis=1)
    graph = graph_of_edges(frame, (source, target), is_text=table.retype is not None)
    graph.notes = table.notes + notes
    graph.aliases = renamed | {
        str(n): renamed.get(name, name) for n, name in enumerate(table.names, 1)
    }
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
    if not has_labels and table.named and (named_ends(names) or paired_ends(names)):
        return None
    square = np.nan_to_num(encode(table.values(names), [Column(name, NUMBER) for name in names]))
    is_directed = bool((square != square.T).any())
    if not has_labels and count < 5 and (is_directed or square.diagonal().any()):
        return None  # Three edges with weights also make a square.
    tails, heads = np.nonzero(square if is_directed else np.triu(square))
    nodes = node_ids(names) if table.named else range(count)
    weights = {"weight": square[tails, heads].tolist()}
    notes = [*table.notes, "Read the table as an adjacency matrix"]
    return ListedGraph(
        {node: {} for node in nodes}, tails, heads, weights, is_directed, notes=notes
    )


def choose_ends(table: Table, ends: tuple[str | None, str | None]) -> tuple[str, str]:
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
