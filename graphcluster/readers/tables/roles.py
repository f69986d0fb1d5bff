"""Which columns are measurements to cluster, and which only say what a row is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphcluster.readers.tables.scaling import is_coordinate
from graphcluster.readers.tables.table import Table, default_names
from graphcluster.support.names import words
from graphcluster.support.phrases import listing

ID, TEXT, LABEL, DATE, EMPTY, IGNORED = "id", "text", "label", "date", "empty", "ignored"

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "pk", "sku", "isbn", "ean", "ssn", "rownames"}
_ID_NAMES = {"#", "unnamed 0", "level 0"}
_ID_IF_DISTINCT = re.compile(r"index|idx|row|no|nr|num|number|key|ref|serial|#|.{3,}(?<!pa)id")
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "plz", "fips", "phone"}
_LABEL_NAMES = {"class", "label", "labels", "target", "cluster", "subcluster", "category", "group"}
_DATE_WORDS = {"date", "datetime", "timestamp"}
_MEASURE_WORDS = {
    *("age", "income", "salary", "price", "cost", "amount", "revenue", "sales", "value", "spend"),
    *("population", "count", "total", "score", "points", "size", "area", "weight", "height"),
}
_ROWS_CHECKED_FOR_ZEROS = 200


@dataclass(frozen=True)
class Roles:
    features: list[str]
    carried: dict[str, str]  # Why each other column is left out.
    id: str | None


def assign_roles(
    table: Table,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    id: str | None = None,
) -> Roles:
    """Sort a table's columns. The arguments are the user's choices, by name or position."""
    id = None if id is None else table.find(id)
    chosen = dict.fromkeys(select(table, columns))
    reasons = dict.fromkeys(select(table, ignore), IGNORED) | ({} if id is None else {id: ID})
    rest = [name for name in table.names if name not in reasons and name not in chosen]
    reasons |= _recognise(table, rest, keep_one=not chosen)
    if chosen:
        reasons |= {name: IGNORED for name in rest if name not in reasons}
    features = [name for name in chosen or table.names if name not in reasons]
    carried = {name: reasons[name] for name in table.names if name in reasons}
    if not features:
        found = listing(f"{name} ({reason})" for name, reason in carried.items())
        raise ValueError(
            f"there is no column of numbers to cluster, only {found}: "
            "check --delimiter, or name the columns with --columns"
        )
    return Roles(features, carried, id or _likely_id(table, carried))


def select(table: Table, choices: Sequence[str]) -> list[str]:
    """The columns in lists such as "age,income" or "2-5"."""
    names = []
    for choice in choices:
        for part in [choice] if choice in table.names else choice.split(","):
            span = re.fullmatch(r"(\d+)-(\d+)", part.strip())
            if (
                span
                and part not in table.names
                and int(span[1]) <= int(span[2]) <= len(table.names)
            ):
                names += table.names[max(int(span[1]), 1) - 1 : int(span[2])]
            else:
                names.append(table.find(part.strip()))
    return names


def _likely_id(table: Table, carried: dict[str, str]) -> str | None:
    """The first id or text column that tells all the rows apart."""
    for reason in (ID, TEXT):
        for name in carried:
            column = table.cells[name]
            if carried[name] == reason and column.notna().all() and column.is_unique:
                return name
    return None


def _recognise(table: Table, names: list[str], keep_one: bool) -> dict[str, str]:
    reasons = {}
    for name in names:
        if table.cells[name].isna().all():
            reasons[name] = EMPTY
        elif table.named and _is_id_name(name) and not _has_fractions(table, name):
            reasons[name] = ID
        elif not table.holds_numbers(name):
            reasons[name] = TEXT
        elif table.named and _DATE_WORDS.intersection(words(name)[-1:]):
            reasons[name] = DATE
        elif name == "strength" and "subcluster" in names:  # The output of an earlier run.
            reasons[name] = LABEL
    numeric = [name for name in names if name not in reasons]
    whole = [name for name in numeric if not _has_fractions(table, name)]
    typed = table.texts(whole, _ROWS_CHECKED_FOR_ZEROS)
    others = len(numeric) - 1 if keep_one else len(table.names)
    for name in whole:
        if others and (reason := _whole_number_role(table, name, typed[name], others)):
            reasons[name] = reason
            others -= 1
    return reasons


def _is_id_name(name: str) -> bool:
    parts = words(name)
    return " ".join(parts) in _ID_NAMES or bool(_ID_WORDS.intersection(parts[:1] + parts[-1:]))


def _has_fractions(table: Table, name: str) -> bool:
    if not table.holds_numbers(name):
        return False
    values = table.numbers(name)
    return any((np.floor(part) < part).any() for part in (values[:100], values))


def _whole_number_role(table: Table, name: str, typed: list[str], others: int) -> str | None:
    """What a column of whole numbers is, if it is not a measurement."""
    parts = words(name) if table.named else []
    if " ".join(parts).removeprefix("input ") in _LABEL_NAMES or _CODE_WORDS & {*parts[-1:]}:
        return LABEL
    if is_coordinate(name) or _MEASURE_WORDS.intersection(parts[-1:]):
        return None
    is_unnamed_index = table.named and name == default_names(1)[0]  # As pandas and R write it.
    if is_unnamed_index or any(re.fullmatch(r"0\d{2,}", cell) for cell in typed):
        return ID
    values = table.numbers(name)
    values = values[np.isfinite(values)]
    if len(values) < 3 or len(np.unique(values[:1000])) < 0.9 * len(values[:1000]):
        return None
    if parts and _ID_IF_DISTINCT.fullmatch(parts[-1]):
        return ID
    # In a table of two, a sorted or evenly spread first column may just as well be x.
    is_leading = name == table.names[0] and others >= 2
    return ID if _counts_rows(values, is_leading) else None


def _counts_rows(values: np.ndarray, is_leading: bool) -> bool:
    """Whether whole numbers look handed out, one to a row, and not measured."""
    ordered = np.unique(values)
    count, span = len(ordered), ordered[-1] - ordered[0]
    if count < 0.98 * len(values) or ordered[0] < 0:
        return False
    if span == count - 1 and (count >= 8 or is_leading):
        return True
    # Measurements this close together would repeat far more often.
    repeats_by_chance = len(values) - (span + 1) * -np.expm1(-len(values) / (span + 1))
    if repeats_by_chance > 7 + 3 * (len(values) - count):
        return True
    if count < len(values) or count < 8:
        return False
    if ordered[0] >= 1e8 and len(f"{ordered[0]:.0f}") == len(f"{ordered[-1]:.0f}"):
        return is_leading or _evenly_spread(ordered)  # As long as a bar code or an account number.
    return is_leading and bool((np.diff(values) > 0).all() or _evenly_spread(ordered))


def _evenly_spread(ordered: np.ndarray) -> bool:
    """Whether large numbers pass for uniformly random ones, with no groups or gaps."""
    count = len(ordered)
    shares = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    distance = np.abs(shares - np.linspace(0, 1, count)).max()  # Kolmogorov-Smirnov
    no_gap = np.diff(shares).max() < (np.log(count) + 6) / count
    return bool(count >= 30 and ordered[-1] >= 1000 and distance < 1.95 / count**0.5 and no_gap)
