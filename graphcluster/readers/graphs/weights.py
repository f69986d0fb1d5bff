"""Finding the attribute that says how close two nodes are, and storing it as `weight`."""

import statistics
import sys
from typing import Any, NoReturn

from graphcluster.inputs.listed import NULL, ListedGraph
from graphcluster.readers.graphs.draft import number_or_text
from graphcluster.support.names import displaced, find_name, words
from graphcluster.support.phrases import counted, listing

NEGATIVE_CHOICES = ("error", "drop", "abs")
_WEIGHT_NAMES = [
    *("weight", "weights", "edge weight", "w", "wt", "value", "strength", "similarity"),
    *("count", "frequency", "freq", "score", "combined score", "correlation", "cor", "corr"),
]
_DISTANCE_NAMES = ["distance", "dist", "length", "dissimilarity"]
_NO_VALUE = (None, NULL, "")
_LARGEST = sys.float_info.max


def settle_weights(
    graph: ListedGraph, weight: str | None, distance: str | None, negative: str
) -> str:
    """Set the column `weight`, keep what it replaces, and say where it came from."""
    if negative not in NEGATIVE_CHOICES:
        raise ValueError(f"negative={negative!r} is not one of {listing(NEGATIVE_CHOICES)}")
    if distance is not None and weight != "auto":
        raise ValueError("give either a weight or a distance, not both")
    columns, (name, is_distance) = graph.columns, _choose(graph, weight, distance)
    is_distance = name is not None and (is_distance or distance is not None)
    graph.attributes["weight_from"] = "" if name is None else name
    numeric = [
        other for other in columns if name is None and weight and _is_numeric(columns[other])
    ]

    numbers, negatives = None, 0
    if name is not None:
        numbers, negatives = _checked(graph, name, "error" if is_distance else negative)
    if "weight" in columns and (name != "weight" or is_distance or negatives):
        aside = displaced("weight", columns)
        columns[aside] = columns.pop("weight")
    if numbers is not None:
        columns["weight"] = _closeness(numbers) if is_distance else numbers

    if name is None:
        return "none" + (f" (--weight or --distance can use {listing(numeric)})" if numeric else "")
    if is_distance:
        return f"{name}, as a distance (smaller is closer)"
    action = "dropped" if negative == "drop" else "made positive"
    return name + (f" ({counted(negatives, 'negative weight')} {action})" if negatives else "")


def _choose(
    graph: ListedGraph, weight: str | None, distance: str | None
) -> tuple[str | None, bool]:
    """The attribute to use, and whether its name shows it to be a distance."""
    columns, names = graph.columns, list(graph.columns)
    wanted = distance if distance is not None else weight
    if wanted is None:
        return None, False
    if wanted != "auto":
        if (name := find_name(graph.aliases.get(wanted, wanted), names)) is None:
            raise ValueError(f"no edge has {wanted!r}; they have {listing(names) or 'no values'}")
        return name, False
    spelled = {" ".join(words(str(name))): name for name in reversed(names)}
    found = [
        (spelled[usual], usual in _DISTANCE_NAMES)
        for usual in _WEIGHT_NAMES + _DISTANCE_NAMES
        if usual in spelled and (usual == "weight" or _is_numeric(columns[spelled[usual]]))
    ]
    # Gephi gives every edge a weight of 1, even where another column holds the real ones.
    varying = (c for c in found if any(value not in (1, None) for value in columns[c[0]]))
    return next(varying, found[0] if found else (None, False))


def _is_numeric(values: list[Any]) -> bool:
    present = [value for value in values if value is not None]
    return 2 * sum(_as_number(value) is not None for value in present) > len(present)


def _as_number(value: Any) -> int | float | None:
    if isinstance(value, str):
        value = number_or_text(value)
    return value if type(value) in (int, float) else None


def _checked(graph: ListedGraph, name: str, negative: str) -> tuple[list[float | None], int]:
    """A column as numbers that are fit for weights, and how many of them were negative."""
    typed, negatives = graph.columns[name], 0
    numbers = [value if type(value) is float else _as_number(value) for value in typed]
    for edge, number in enumerate(numbers):
        if (number is None or not 0 <= number <= _LARGEST) and typed[edge] not in _NO_VALUE:
            if number is None or not -_LARGEST <= number < 0 or negative == "error":
                _refuse(graph.edge(edge), name, typed[edge], number)
            numbers[edge], negatives = 0 if negative == "drop" else -number, negatives + 1
    return numbers, negatives


def _refuse(edge: tuple[Any, Any], name: str, value: Any, number: float | None) -> NoReturn:
    problem = f"edge {edge[0]!r} - {edge[1]!r} has {name} {value!r}"
    if number is None or not -_LARGEST <= number < 0:
        raise ValueError(
            f"{problem}, which is not a finite number: correct it, "
            "or choose another attribute or none with --weight"
        )
    raise ValueError(
        f"{problem}, but weights cannot be negative: use --negative drop to ignore such "
        "edges, --negative abs to use their size, or --weight none"
    )


def _closeness(distances: list[float | None]) -> list[float | None]:
    """1 at distance 0 and 1/2 at the median, in any unit. An unknown distance is the median."""
    median = statistics.median([distance for distance in distances if distance] or [1])
    return [0.5 if distance is None else median / (median + distance) for distance in distances]
