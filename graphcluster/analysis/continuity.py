"""Finding each row's earlier cluster: by its id if that names it, and else by where it lies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.inputs.source import Source
from graphcluster.support.arrays import Ints


def can_predict(earlier: Source, source: Source) -> bool:
    """Whether the points of `source` have all the columns of the earlier ones."""
    if earlier.columns is None or source.columns is None:
        return bool(earlier.values.shape[1] == source.values.shape[1])
    return set(earlier.columns) <= set(source.columns)


def are_names(ids: Sequence[Any]) -> bool:
    """Whether ids mean the same row in another table. Numbers with no heading may be positions."""
    if isinstance(ids, range):
        return False
    is_numbered = getattr(getattr(ids, "dtype", None), "kind", "O") in "iu"
    return not is_numbered or getattr(ids, "name", None) is not None


def places_among(ids: Sequence[Any], earlier: Sequence[Any]) -> Ints | None:
    """Each id's position among the earlier ones, or -1. None if ids repeat."""
    place = {each: position for position, each in enumerate(earlier)}
    if len(place) < len(earlier):
        return None
    return np.fromiter((place.get(each, -1) for each in ids), np.int64, len(ids))


def as_given(source: Source, rows: Ints) -> Any:
    """Some of the rows in the caller's own terms, as another result can predict from."""
    if source.table is None:
        return source.points[rows]
    import pandas as pd

    from graphcluster.tables.cells import decode

    columns = zip(source.table.used, source.table.cells[rows].T, strict=True)
    frame = pd.DataFrame(dict(enumerate(decode(column, cells) for column, cells in columns)))
    return frame.set_axis(pd.Index(source.columns, tupleize_cols=False), axis=1)
