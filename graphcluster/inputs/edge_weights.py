"""Finding the attribute that says how close two nodes are, and storing it as `weight`."""

from typing import Any

import numpy as np
import pandas as pd

from graphcluster.inputs.listed import ListedGraph
from graphcluster.support.names import displaced, find_name, words
from graphcluster.support.phrases import counted, listing
from graphcluster.tables.numbers import column_numbers, holds_numbers, is_missing

NEGATIVE_CHOICES = ("error", "drop", "abs")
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


def settle_weights(
    graph: ListedGraph, weight: Any, distance: str | None = None, negative: str = "error"
) -> None:
    """Set the column `weight`, keep what it replaces, and note where it came from."""
    if negative not in NEGATIVE_CHOICES:
        raise ValueError(f"negative={negative!r} is not one of {listing(NEGATIVE_CHOICES)}")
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
    for edge in np.flatnonzero(
        ~np.isfinite(numbers) | is_negative & (negative == "error")
    ).tolist():
        text = "" if typed[edge] is None else str(typed[edge]).strip()
        if not is_missing(text) or text.lower() == "nan":
            problem = f"edge {graph.edge(edge)!r} has {str(name).lower()} {typed[edge]!r:.60}"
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
