"""What every table reader returns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from graphcluster.data.tables.cells import as_text
from graphcluster.data.tables.frames import as_frame
from graphcluster.support.text import distinct, find_name, listing


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about a file. None leaves it to be found out."""

    delimiter: str | None = None
    decimal: str | None = None
    header: int | Literal["none"] | None = None  # A row number, counted from 1.
    sheet: str | None = None
    source: str | None = None  # The columns with the ends of an edge.
    target: str | None = None


@dataclass
class Table:
    cells: pd.DataFrame  # Indexed by row number, as an editor or a spreadsheet shows it.
    named: bool = True  # Whether the file gave the column names.
    keys: list[str] = field(default_factory=list)  # The columns that are the file's own index.
    notes: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # Why a column's numbers cannot be read.
    retype: Callable[[list[str]], pd.DataFrame] | None = None  # Numbers lose spellings like 1.50.

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, wanted: str) -> str:
        return find_item(wanted, self.names, "column")

    def select(self, choices: Sequence[str]) -> list[str]:
        """The columns in lists such as "age,income" or "2-5"."""
        names, found = self.names, []
        lists = ([choice] if choice in names else choice.split(",") for choice in choices)
        for part in (part.strip() for parts in lists for part in parts):
            span = re.fullmatch(r"(\d+)-(\d+)", part)
            if span and part not in names and int(span[1]) <= int(span[2]) <= len(names):
                found += names[max(int(span[1]), 1) - 1 : int(span[2])]
            else:
                found.append(self.find(part))
        return found

    def values(self, names: list[str]) -> pd.DataFrame:
        """Columns to compute with, whose numbers must not be in doubt."""
        if doubt := next(filter(None, map(self.doubts.get, names)), None):
            raise ValueError(doubt)
        return self.cells if names == self.names else self.cells[names]

    def as_typed(self, names: list[str]) -> pd.DataFrame:
        """Columns whose cells print as they were typed."""
        return self.retype(names).loc[self.cells.index] if self.retype else self.cells[names]

    def texts(self, names: list[str]) -> dict[str, list[str]]:
        return {name: as_text(cells) for name, cells in self.as_typed(names).items()}


def find_item(wanted: str, names: list[str], noun: str) -> str:
    """The column or sheet with this name, or at this position counted from 1."""
    if (name := find_name(wanted, names)) is not None:
        return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise ValueError(f"there is no {noun} {wanted!r}; the {noun}s are {listing(names, 30)}")


def default_names(count: int) -> list[str]:
    return [f"column{position}" for position in range(1, count + 1)]


def is_default_name(name: str) -> bool:
    return bool(re.fullmatch(r"column\d+", name))


def typed_table(table: Any, first_row: int = 1) -> Table:
    """From a table in memory. An index of its own becomes its first columns."""
    cells = as_frame(table)
    is_numbered = isinstance(cells.index, pd.RangeIndex) and cells.index.name is None
    keys = [] if is_numbered else [name or "index" for name in cells.index.names]
    cells = cells.reset_index(drop=is_numbered, allow_duplicates=True)
    cells.columns = names = distinct(map(str, [*keys, *cells.columns[len(keys) :]]))
    cells.index += first_row
    return Table(cells, keys=names[: len(keys)])
