"""What every table reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from graphcluster.readers.tables.numbers import decimal_mark, is_missing, parse_numbers
from graphcluster.support.names import find_name
from graphcluster.support.phrases import listing


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about a file. None leaves it to be found out."""

    delimiter: str | None = None
    decimal: str | None = None
    header: int | Literal["none"] | None = None  # A row number, counted from 1.
    sheet: str | None = None


@dataclass
class Table:
    """Named columns, each available both as numbers and as the text that was typed."""

    cells: pd.DataFrame  # Indexed by row number, as an editor or a spreadsheet shows it.
    named: bool  # Whether the file gave the column names.
    notes: list[str] = field(default_factory=list)
    categories: frozenset[str] = frozenset()  # Columns that the file declares not to be numbers.
    decimal: str | None = None  # The file's decimal mark, where known.
    decimal_is_given: bool = False  # If not, a column that plainly uses the other mark may do so.
    # Numbers forget their spelling (007, 1.50), so text files can give columns again as typed.
    retype: Callable[[list[str], int | None], pd.DataFrame] | None = None
    has_padding: Callable[[], bool] = bool  # Whether any integer may be spelled as 007, +7 or -0.
    _parsed: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, wanted: str) -> str:
        """The column with this name, or at this position counted from 1."""
        names = self.names
        if (name := find_name(wanted, names)) is not None:
            return name
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise ValueError(f"there is no column {wanted!r}; the columns are {listing(names, 30)}")

    def numbers(self, name: str) -> np.ndarray:
        """A column's values, with NaN for each cell that is not a number."""
        column = self.cells[name]
        if is_numeric(column):
            return column.to_numpy(np.float32 if column.dtype == np.float32 else np.float64)
        if name not in self._parsed:
            self._parsed[name] = self._parse(name)
        return self._parsed[name]

    def _parse(self, name: str) -> np.ndarray:
        codes, spellings = pd.factorize(np.array(_as_text(self.cells[name]), dtype=object))
        mark = self.decimal if self.decimal_is_given else decimal_mark(spellings) or self.decimal
        values = np.full(len(spellings), np.nan)
        if mark == ".":
            values[:] = pd.to_numeric(spellings, errors="coerce")
        refused = np.isnan(values)
        try:
            values[refused] = parse_numbers(spellings[refused], mark)
        except ValueError as error:
            raise ValueError(f"column {name!r}: {error}") from None
        return values[codes]

    def holds_numbers(self, name: str) -> bool:
        """Whether at least half of a column's filled cells are numbers."""
        column = self.cells[name]
        if name in self.categories:
            return False
        if is_numeric(column):
            return bool(column.notna().any())
        filled = column.dropna()
        sample = _as_text(filled.iloc[:: max(1, len(filled) // 1000)])
        sample = [cell for cell in sample if not is_missing(cell)]
        found = np.zeros(len(sample), dtype=bool)
        for mark in ".,":
            found |= ~np.isnan(parse_numbers(sample, mark))
        return bool(sample) and found.mean() >= 0.5

    def texts(self, names: Sequence[str], limit: int | None = None) -> dict[str, list[str]]:
        """Columns as they were typed, or their first `limit` rows."""
        return {name: _as_text(column) for name, column in self._as_typed(names, limit).items()}

    def coded(self, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """A code for each cell of some columns, and the text as typed that each code stands for."""
        columns = self._as_typed(names, None).values()
        are_integers = all(column.dtype == np.int64 for column in columns)
        cells = [
            column if are_integers else np.array(_as_text(column), object) for column in columns
        ]
        codes, values = pd.factorize(np.column_stack(cells).ravel())
        return codes.reshape(-1, len(names)), list(map(str, values.tolist()))

    def _as_typed(self, names: Sequence[str], limit: int | None) -> dict[str, pd.Series]:
        """Columns whose values print as they were typed."""
        cells = self.cells.iloc[:limit]
        columns = {name: cells[name] for name in names}
        if self.retype is None:
            return columns
        numeric = [name for name in names if is_numeric(cells[name])]
        if any(cells[name].dtype != np.int64 for name in numeric) or (
            numeric and self.has_padding()
        ):
            typed = self.retype(numeric, int(cells.index[-1])).loc[cells.index]
            columns.update({name: typed[name] for name in numeric})
        return columns


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _as_text(column: pd.Series) -> list[str]:
    values = column.astype(object).to_numpy(na_value="").tolist()
    return list(map(str.strip, map(str, values)))


def default_names(count: int) -> list[str]:
    return [f"column{position}" for position in range(1, count + 1)]
