"""What every table reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from graphcluster.support.names import find_name
from graphcluster.support.phrases import listing
from graphcluster.tables.kinds import is_number_column
from graphcluster.tables.numbers import as_text, column_numbers, holds_numbers, is_numeric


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
    keys: frozenset[str] = frozenset()  # Those that it declares to be its index.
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
        if name not in self._parsed:
            values = column_numbers(self.cells[name], self.decimal, self.decimal_is_given)
            self._parsed[name] = values
        return self._parsed[name]

    def holds_numbers(self, name: str) -> bool:
        return name not in self.categories and holds_numbers(self.cells[name])

    def typed(self, names: Sequence[str]) -> pd.DataFrame:
        """Columns as a DataFrame would have them: numbers where the file means numbers."""

        def column(name: str) -> object:
            cells = self.cells[name]
            if name in self.categories:
                return cells.astype("category")
            return self.numbers(name) if is_number_column(cells) else cells

        return pd.DataFrame({name: column(name) for name in names}, self.cells.index, copy=False)

    def texts(self, names: Sequence[str], limit: int | None = None) -> dict[str, list[str]]:
        """Columns as they were typed, or their first `limit` rows."""
        return {name: as_text(column) for name, column in self._as_typed(names, limit).items()}

    def coded(self, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """A code for each cell of some columns, and the text as typed that each code stands for."""
        columns = self._as_typed(names, None).values()
        are_integers = all(column.dtype == np.int64 for column in columns)
        cells = [
            column if are_integers else np.array(as_text(column), object) for column in columns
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


def default_names(count: int) -> list[str]:
    return [f"column{position}" for position in range(1, count + 1)]
