"""Which columns of a file are clustered: the library's rules, and the user's own choices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphcluster.readers.tables.table import Table, default_names
from graphcluster.support.arrays import Floats
from graphcluster.tables.columns import ID, IGNORED, NUMBER, NUMERIC_KINDS, TEXT, Column, used
from graphcluster.tables.kinds import is_id_exempt, recognise

_ROWS_CHECKED_FOR_ZEROS = 200


@dataclass(frozen=True)
class Roles:
    columns: list[Column]
    id: str | None

    @property
    def features(self) -> list[str]:
        return [column.name for column in used(self.columns)]

    @property
    def numbers(self) -> list[str]:
        return [column.name for column in used(self.columns) if column.kind in NUMERIC_KINDS]

    @property
    def left_out(self) -> dict[str, str]:
        """With the reason for each."""
        return {column.name: column.kind for column in self.columns if not column.is_used}

    @property
    def carried(self) -> list[str]:
        """The columns that go to the output: all but the numbers that were clustered."""
        numbers = set(self.numbers)
        return [column.name for column in self.columns if column.name not in numbers]


def assign_roles(
    table: Table,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    id: str | None = None,
    counts: Floats | None = None,
    n_rows: int | None = None,
) -> Roles:
    """Sort a table's columns. The user's choices are by name or position.

    If the table is a sample, its rows stand for `counts` of `n_rows`.
    """
    id = None if id is None else table.find(id)
    chosen = set(select(table, columns))
    reasons = dict.fromkeys(select(table, ignore), IGNORED) | ({} if id is None else {id: ID})
    reasons = dict.fromkeys(table.keys - chosen, ID) | reasons
    rest = [name for name in table.names if name not in reasons]
    found = {c.name: c for c in recognise(table.typed(rest), counts, chosen, n_rows)}
    numbers = [name for name in rest if found[name].kind == NUMBER and name not in chosen]
    reasons |= dict.fromkeys(_spelled_as_ids(table, numbers) if len(rest) > 1 else (), ID)
    if chosen:
        others = (name for name in rest if found[name].is_used and name not in chosen)
        reasons = dict.fromkeys(others, IGNORED) | reasons
    found |= {name: Column(name, reason, is_used=False) for name, reason in reasons.items()}
    roles = Roles([found[name] for name in table.names], id)
    return replace(roles, id=id or _likely_id(table, roles.left_out))


def select(table: Table, choices: Sequence[str]) -> list[str]:
    """The columns in lists such as "age,income" or "2-5"."""
    names = []
    for choice in choices:
        for part in [choice] if choice in table.names else choice.split(","):
            span = re.fullmatch(r"(\d+)-(\d+)", part.strip())
            is_span = span and int(span[1]) <= int(span[2]) <= len(table.names)
            if span and is_span and part not in table.names:
                names += table.names[max(int(span[1]), 1) - 1 : int(span[2])]
            else:
                names.append(table.find(part.strip()))
    return names


def _likely_id(table: Table, left_out: dict[str, str]) -> str | None:
    """The first id or text column that tells all the rows apart."""
    for reason in (ID, TEXT):
        for name in left_out:
            column = table.cells[name]
            if left_out[name] == reason and column.notna().all() and column.is_unique:
                return name
    return None


def _spelled_as_ids(table: Table, names: list[str]) -> list[str]:
    """Whole numbers with leading zeros, or with no heading, as pandas and R write an index."""
    values = {name: table.numbers(name) for name in names if not is_id_exempt(name)}
    whole = [
        name
        for name, column in values.items()
        if not any((np.floor(part) < part).any() for part in (column[:100], column))
    ]
    return [
        name
        for name, typed in table.texts(whole, _ROWS_CHECKED_FOR_ZEROS).items()
        if (table.named and name == default_names(1)[0])
        or any(re.fullmatch(r"0\d{2,}", cell) for cell in typed)
    ]
