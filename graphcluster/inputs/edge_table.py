"""The graph in a table with an edge in each row, whether the table is a file or in memory."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.inputs.listed import ListedGraph
from graphcluster.support.names import as_seen, find_name
from graphcluster.tables.numbers import as_objects

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,19})(\.0+)?", re.ASCII)
_END_NAMES = [("source", "target"), ("from", "to")]
_EXACT_FLOATS = 2**53


def edge_columns(frame: Any) -> list[str]:
    """The columns whose names alone make a table a list of edges. Two dates are a period."""
    names = [n for n, dtype in frame.dtypes.items() if isinstance(n, str) and dtype.kind != "M"]
    pairs = ([find_name(end, names) or "" for end in pair] for pair in _END_NAMES)
    return next(filter(all, pairs), [])


def graph_of_edges(frame: pd.DataFrame, ends: Sequence[str], is_text: bool = False) -> ListedGraph:
    """The nodes come in order of first mention. A row with one end is a node with no edge.

    The ends of a table that `is_text` have no type of their own, and may be integers.
    """
    if not frame.columns.is_unique:
        raise ValueError("some columns of the edges share a name: rename them")
    (tails, sources), (heads, targets) = (_distinct_ends(frame[end]) for end in ends)
    mentioned = node_ids(sources + targets, is_text)
    numbers, nodes = pd.factorize(np.fromiter(mentioned, object, len(mentioned)))
    codes = np.column_stack((numbers[tails], numbers[len(sources) :][heads])).ravel()
    codes[codes >= 0], order = pd.factorize(codes[codes >= 0])
    tails, heads = codes.astype(np.int64).reshape(-1, 2).T
    is_edge, lacks_source = (tails >= 0) & (heads >= 0), (tails < 0) & (heads >= 0)
    if lacks_source.mean() >= 0.5:  # as where a spreadsheet names each source only once
        row = frame.index[lacks_source.argmax()]
        raise ValueError(f"row {row}, column {ends[0]!r}: the edge has no source; fill it in")
    if not is_edge.any():
        raise ValueError(f"column {ends[1]!r} is empty, so there are no edges")

    others = frame.drop(columns=list(ends)).loc[is_edge].dropna(axis=1, how="all")
    columns = {name: as_objects(cells) for name, cells in others.items()}
    graph = ListedGraph({n: {} for n in nodes[order]}, tails[is_edge], heads[is_edge], columns)
    if kind := find_name("type", [name for name in columns if isinstance(name, str)]):  # Gephi's
        kinds = {str(value).strip().lower() for value in columns[kind]}
        graph.directed = "directed" in kinds if kinds <= {"directed", "undirected"} else None
    return graph


def _distinct_ends(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's place among the column's values, the last of which stands for an empty cell."""
    codes, values = pd.factorize(cells)
    if values.dtype.kind == "f" and abs(values).max() > _EXACT_FLOATS:
        raise ValueError(
            f"column {cells.name!r} holds long ids as floats, which have lost their last digits: "
            'read it as text or as "Int64"'
        )
    # An empty cell makes floats of a column of whole numbers.
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist())
    return codes, [*whole, None]


def node_ids(names: list[Any], is_text: bool = True) -> list[Hashable]:
    """Names that print alike are one node, under its first name. A blank name becomes None."""
    if set(map(type, names)) <= {int, type(None)}:
        return names
    texts = ["" if name is None else str(name).strip() for name in names]
    if is_text and all(_WHOLE.fullmatch(text) for text in texts if text):
        return [int(text.partition(".")[0]) if text else None for text in texts]
    first: dict[str, Hashable] = {"": None}
    pairs = zip(texts, texts if is_text else names, strict=True)
    return [first.setdefault(as_seen(text), name) for text, name in pairs]
