"""The graph in a table with an edge in each row, and the column that is its weight.

A table in memory and a file follow the same rules.
"""

import re
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.data.inputs.listed import ListedGraph
from graphcluster.data.tables.cells import as_objects, column_numbers, holds_numbers, is_missing
from graphcluster.support.text import as_seen, counted, displaced, find_name, listing, words

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,19})(\.0+)?", re.ASCII)
_END_NAMES = [("source", "target"), ("from", "to")]
_EXACT_FLOATS = 2**53
_NEGATIVE_CHOICES = ("error", "drop", "abs")
_WEIGHT_NAMES = [
    *("weight", "weights", "edge weight", "w", "wt", "value", "strength", "similarity"),
    *("count", "frequency", "freq", "score", "combined score", "correlation", "cor", "corr"),
]
_DISTANCE_NAMES = ["distance", "dist", "length", "dissimilarity"]
_MOST_SUGGESTED = 30
_NOT_A_NUMBER = "which is not a finite number: correct it, or choose another weight or none"
_NEGATIVE = (
    "but weights cannot be negative: drop such edges or use their size (for a file, --negative "
    "drop or --negative abs), or choose another weight or none"
)


def edge_columns(frame: pd.DataFrame) -> list[str]:
    """The columns whose names make a table a list of edges, unless they are a period or a range."""
    names = [name for name in frame.columns if isinstance(name, str)]
    for pair in _END_NAMES:
        ends = [name for end in pair if (name := find_name(end, names))]
        if len(ends) == 2 and not any(
            cells.dtype.kind in "mM" or are_measurements(cells) for _, cells in frame[ends].items()
        ):
            return ends
    return []


def are_measurements(cells: pd.Series) -> bool:
    if cells.dtype.kind != "f" or (cells % 1 > 0).mean() < 0.5:
        return False
    return len(cells) >= 10 and cells.nunique() > 0.9 * len(cells)  # Nodes would recur.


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


def settle_weights(
    graph: ListedGraph, weight: Any, distance: str | None = None, negative: str = "error"
) -> None:
    """Set the column `weight`, keep what it replaces, and note where it came from."""
    if negative not in _NEGATIVE_CHOICES:
        raise ValueError(f"negative={negative!r} is not one of {listing(_NEGATIVE_CHOICES)}")
    if distance is not None and weight != "auto":
        raise ValueError("give either a weight or a distance, not both")
    names = graph.edge_attributes()
    name, is_distance = _choose(graph, names, weight if distance is None else distance)
    is_distance |= distance is not None
    graph.attributes["weight_from"] = "" if name is None else name
    if name is None:
        others = names[:_MOST_SUGGESTED] if weight else []
        numeric = listing(other for other in others if holds_numbers(_cells(graph, other)))
        note = "none" + f" (--weight or --distance can use {numeric})" * bool(numeric)
        values = [None] * len(graph.tails)
    else:
        values, note = _weights(graph, name, is_distance, "error" if is_distance else negative)
    if "weight" in names and note != "weight":
        graph.columns[displaced("weight", names)] = graph.values("weight")
    if name is not None or "weight" in names:
        graph.columns["weight"] = values
    graph.attributes["reading"] = "\n".join([*graph.notes, f"Weight: {note}"])


def _choose(graph: ListedGraph, names: list[Any], wanted: Any) -> tuple[Any, bool]:
    """The attribute to use, and whether its name shows it to be a distance."""
    if wanted is None or (wanted != "auto" and wanted in names):
        return wanted, False
    if wanted != "auto":
        texts = [name for name in names if isinstance(name, str)]
        if (name := find_name(str(graph.aliases.get(wanted, wanted)), texts)) is None:
            raise ValueError(f"no edge has {wanted!r}; they have {listing(names) or 'no values'}")
        return name, False
    spelled = {" ".join(words(str(name))): name for name in reversed(names)}
    found = [
        (spelled[usual], usual in _DISTANCE_NAMES)
        for usual in _WEIGHT_NAMES + _DISTANCE_NAMES
        if usual in spelled and (usual == "weight" or holds_numbers(_cells(graph, spelled[usual])))
    ]
    # Gephi gives every edge a weight of 1, even where another column holds the real ones.
    varying = (c for c in found if any(value not in (1, None) for value in graph.values(c[0])))
    return next(varying, found[0] if found else (None, False))


def _cells(graph: ListedGraph, name: Any) -> pd.Series:
    try:
        return pd.Series(graph.values(name), name=name)
    except OverflowError:  # an integer that no float can hold
        return pd.Series(graph.values(name), name=name, dtype=object)


def _weights(
    graph: ListedGraph, name: Any, is_distance: bool, negative: str
) -> tuple[list[Any], str]:
    """Each edge's weight, or None where it has none, and what was done."""
    typed, cells = graph.values(name), _cells(graph, name)
    numbers = column_numbers(cells)
    is_negative = np.isfinite(numbers) & (numbers < 0)
    is_suspect = ~np.isfinite(numbers) | (is_negative & (negative == "error"))
    for edge in np.flatnonzero(is_suspect).tolist():
        text = "" if typed[edge] is None else str(typed[edge]).strip()
        if not is_missing(text) or text.lower() == "nan":
            ends = itemgetter(graph.tails[edge], graph.heads[edge])(list(graph.nodes))
            problem = f"edge {ends!r} has {str(name).lower()} {typed[edge]!r:.60}"
            raise ValueError(f"{problem}, {_NEGATIVE if is_negative[edge] else _NOT_A_NUMBER}")
    note = str(name)
    if is_distance:
        # 1 at distance 0 and 1/2 at the median, in any unit. An unknown distance is the median.
        median = np.median(numbers[numbers > 0]) if (numbers > 0).any() else 1
        numbers = np.nan_to_num(median / (median + numbers), nan=0.5)
        note += ", as a distance (smaller is closer)"
    elif n_negative := int(is_negative.sum()):
        numbers = numbers.clip(0) if negative == "drop" else abs(numbers)
        action = "dropped" if negative == "drop" else "made positive"
        note += f" ({counted(n_negative, 'negative weight')} {action})"
    elif cells.dtype.kind in "iuf":
        return typed, note
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist(), note
