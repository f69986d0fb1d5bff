"""Finding the attribute that says how close two nodes are, and storing it as `weight`."""

import math
import statistics
from itertools import chain
from operator import itemgetter
from typing import Any

from graphcluster.readers.graphs.draft import Draft, number_or_text
from graphcluster.support.names import displaced, find_name, words
from graphcluster.support.phrases import counted, listing

NEGATIVE_CHOICES = ("error", "drop", "abs")
_WEIGHT_NAMES = [
    *("weight", "weights", "edge weight", "w", "wt", "value", "strength", "similarity"),
    *("count", "frequency", "freq", "score", "combined score", "correlation", "cor", "corr"),
]
_DISTANCE_NAMES = ["distance", "dist", "length", "dissimilarity"]


def settle_weights(draft: Draft, weight: str | None, distance: str | None, negative: str) -> str:
    """Set `weight` on the edges, keep what it replaces, and say where it came from."""
    if negative not in NEGATIVE_CHOICES:
        raise ValueError(f"negative={negative!r} is not one of {listing(NEGATIVE_CHOICES)}")
    if distance is not None and weight != "auto":
        raise ValueError("give either a weight or a distance, not both")
    names = list(dict.fromkeys(chain.from_iterable(map(itemgetter(2), draft.edges))))
    name, is_distance = _choose(draft, names, weight, distance)
    is_distance = name is not None and (is_distance or distance is not None)
    draft.attributes["weight_from"] = "" if name is None else name

    typed = [values.get(name) for _, _, values in draft.edges] if name is not None else []
    numbers = [
        _checked(value, edge, name, "error" if is_distance else negative)
        for value, edge in zip(typed, draft.edges, strict=False)
    ]
    weights = _closeness(numbers) if is_distance else numbers
    negatives = 0 if negative == "error" else sum((_as_number(v) or 0) < 0 for v in typed)
    keeps_meaning = name == "weight" and not is_distance and not negatives
    if "weight" in names:
        aside = displaced("weight", names)
        for _, _, values in draft.edges:
            original = values.pop("weight", None)
            if original is not None and not keeps_meaning:
                values[aside] = original
    for value, (_, _, values) in zip(weights, draft.edges, strict=False):
        if value is not None:
            values["weight"] = value

    if name is None:
        numeric = [other for other in names if weight and _is_numeric(draft, other)]
        return "none" + (f" (--weight or --distance can use {listing(numeric)})" if numeric else "")
    if is_distance:
        return f"{name}, as a distance (smaller is closer)"
    action = "dropped" if negative == "drop" else "made positive"
    return name + (f" ({counted(negatives, 'negative weight')} {action})" if negatives else "")


def _choose(
    draft: Draft, names: list[str], weight: str | None, distance: str | None
) -> tuple[str | None, bool]:
    """The attribute to use, and whether its name shows it to be a distance."""
    wanted = distance if distance is not None else weight
    if wanted is None:
        return None, False
    if wanted != "auto":
        if (name := find_name(draft.aliases.get(wanted, wanted), names)) is None:
            raise ValueError(f"no edge has {wanted!r}; they have {listing(names) or 'no values'}")
        return name, False
    spelled = {" ".join(words(str(name))): name for name in reversed(names)}
    found = [
        (spelled[usual], usual in _DISTANCE_NAMES)
        for usual in _WEIGHT_NAMES + _DISTANCE_NAMES
        if usual in spelled and (usual == "weight" or _is_numeric(draft, spelled[usual]))
    ]
    # Gephi gives every edge a weight of 1, even where another column holds the real ones.
    varying = (c for c in found if any(values.get(c[0], 1) != 1 for _, _, values in draft.edges))
    return next(varying, found[0] if found else (None, False))


def _is_numeric(draft: Draft, name: str) -> bool:
    present = [values[name] for _, _, values in draft.edges if name in values]
    return 2 * sum(_as_number(value) is not None for value in present) > len(present)


def _as_number(value: Any) -> int | float | None:
    if isinstance(value, str):
        value = number_or_text(value)
    return value if type(value) in (int, float) else None


def _checked(value: Any, edge: tuple[Any, ...], name: str | None, negative: str) -> float | None:
    if value is None or value == "":
        return None
    number = _as_number(value)
    if number is not None and 0 <= number < math.inf:
        return number
    problem = f"edge {edge[0]!r} - {edge[1]!r} has {name} {value!r}"
    if number is None or not -math.inf < number < 0:
        raise ValueError(
            f"{problem}, which is not a finite number: correct it, "
            "or choose another attribute or none with --weight"
        )
    if negative == "error":
        raise ValueError(
            f"{problem}, but weights cannot be negative: use --negative drop to ignore such "
            "edges, --negative abs to use their size, or --weight none"
        )
    return 0 if negative == "drop" else -number


def _closeness(distances: list[float | None]) -> list[float | None]:
    """1 at distance 0 and 1/2 at the median, in any unit. An unknown distance is the median."""
    median = statistics.median([distance for distance in distances if distance] or [1])
    return [0.5 if distance is None else median / (median + distance) for distance in distances]
