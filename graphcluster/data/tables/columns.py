"""What is known about one column of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from numbers import Real
from typing import Any

from graphcluster.support.text import listing

# Kinds that can be clustered
NUMBER, DATE, ORDERED, CATEGORY = "number", "date", "ordered category", "category"
LATITUDE, LONGITUDE = "latitude", "longitude"
# Kinds that cannot
ID, TEXT, LABEL, LIST, EMPTY, IGNORED = "id", "text", "label", "list", "empty", "ignored"
AMBIGUOUS_DATE, SAMPLE_WEIGHT = "date with day and month in either order", "sample weight"

NUMERIC_KINDS = (NUMBER, LATITUDE, LONGITUDE)
UNSEEN = -1  # the code of a category that the fit did not meet
_LIGHTEST, _HEAVIEST = 0.001, 1000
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
    given_weight: float = 1.0  # from the caller's `column_weights`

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


def with_given_weights(columns: list[Column], weights: Any) -> list[Column]:
    """With the caller's `column_weights`, of which 0 leaves a column out."""
    if weights is None:
        return columns
    if not hasattr(weights, "keys") or hasattr(weights, "columns"):
        raise ValueError("column_weights needs a mapping from columns, as in {'price': 3}")
    weights, by_name = dict(weights), {column.name: column for column in columns}
    for name, weight in weights.items():
        if name not in by_name:
            raise ValueError(f"there is no column {name!r} to weight, only {listing(by_name, 30)}")
        if not isinstance(weight, Real) or (weight and not _LIGHTEST <= float(weight) <= _HEAVIEST):
            raise ValueError(
                f"column {name!r} cannot have the weight {weight!r}: give a number from "
                f"{_LIGHTEST} to {_HEAVIEST}, or 0 to leave it out"
            )
        if weight and not (column := by_name[name]).is_used:
            raise ValueError(f"column {name!r} has a weight, but is not clustered ({column.kind})")
    if used(columns) and not any(weights.get(column.name, 1) for column in used(columns)):
        raise ValueError("every column has the weight 0, so there is nothing to cluster")
    return [
        replace(column, given_weight=float(weight))
        if (weight := weights.get(column.name, 1))
        else Column(column.name, IGNORED, is_used=False)
        for column in columns
    ]


def are_places(columns: Sequence[Column]) -> bool:
    """Whether one latitude and one longitude are all that is clustered."""
    return sorted(column.kind for column in used(columns)) == [LATITUDE, LONGITUDE]
