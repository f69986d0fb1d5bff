"""What is known about one column of a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

# Kinds that can be clustered
NUMBER, DATE, ORDERED, CATEGORY = "number", "date", "ordered category", "category"
LATITUDE, LONGITUDE = "latitude", "longitude"
# Kinds that cannot
ID, TEXT, LABEL, LIST, EMPTY, IGNORED = "id", "text", "label", "list", "empty", "ignored"
AMBIGUOUS_DATE, SAMPLE_WEIGHT = "date with day and month in either order", "sample weight"

NUMERIC_KINDS = (NUMBER, LATITUDE, LONGITUDE)
UNSEEN = -1  # the code of a category that the fit did not meet
EPOCH = datetime(1970, 1, 1)
EMBED_TEXTS = (
    "embed texts first, as with an embedding model or scikit-learn's TfidfVectorizer, "
    "and cluster the vectors with the cosine metric"
)


class BadCell(ValueError):
    """A cell that does not fit its column. The command has a remedy of its own."""

    def __str__(self) -> str:
        remedy = 'correct or empty the cell, drop the column, or declare it with astype("category")'
        return f"{self.args[0]}: {remedy}"


@dataclass(frozen=True)
class Column:
    """Its cells are floats: numbers, days since 1970, or places in `levels`; NaN if empty."""

    name: Any
    kind: str
    is_used: bool = True
    levels: tuple[str, ...] = ()  # an ordered category's in order; others from the commonest
    date_format: str | None = None
    filler: float | None = None  # stands for empty cells, if not the value of a similar row
    empty_codes: tuple[float, ...] = ()  # numbers such as 99 that stand for no answer

    def value(self, cell: float) -> Any:
        """A cell in the user's terms, or None if it is empty."""
        if cell != cell:
            return None
        if self.kind == DATE:
            moment = EPOCH + timedelta(seconds=round(cell * 86400))
            return moment.isoformat(" ").removesuffix(" 00:00:00")
        return self.levels[round(cell)] if self.levels else cell


def used(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.is_used]


def are_places(columns: Sequence[Column]) -> bool:
    """Whether one latitude and one longitude are all that is clustered."""
    return sorted(column.kind for column in used(columns)) == [LATITUDE, LONGITUDE]
