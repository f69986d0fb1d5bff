"""Arguments that have a value for each row or column. A Series is matched by its labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcluster.support.arrays import Floats, Ints


def as_index(labels: Any) -> Any:
    """A pandas index in which a tuple is one label."""
    import pandas as pd

    return labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)


def in_order(values: Any, labels: Sequence[Any] | None, name: str) -> Any:
    """A Series as an array in the order of `labels`, and anything else as it is."""
    if not hasattr(values, "reindex") or values.ndim != 1:
        return values
    places = None if labels is None else places_of(values.index, labels, name)
    return values.to_numpy() if places is None else values.to_numpy()[places]


def places_of(index: Any, labels: Sequence[Any], name: str) -> Ints | None:
    """Where each of `labels` stands in a pandas index; None if the order is to be kept.

    The rows of an array have no labels, and a default index that shares none with them has none.
    """
    import pandas as pd

    if isinstance(labels, range) or index.equals(wanted := pd.Index(labels)):
        return None
    if not index.is_unique:
        raise ValueError(f"{name} has repeated labels: pass its to_numpy() to match by position")
    places = index.get_indexer(wanted)
    if places.min() >= 0:
        return places
    if places.max() < 0 and any(isinstance(each, pd.RangeIndex) for each in (index, wanted)):
        return None
    raise ValueError(
        f"{name} has no value for {wanted[[places.argmin()]].tolist()[0]!r}: it is matched "
        "by its index; pass its to_numpy() to match by position"
    )


def checked_weights(values: Any, ids: Sequence[Any]) -> Floats:
    try:
        weights = np.array(in_order(values, ids, "sample_weight")).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a number for each row: {error}") from None
    weights = np.full(len(ids), weights) if weights.ndim == 0 else weights
    if weights.shape != (len(ids),):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {len(ids)} rows")
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            f"sample_weight is {weights[wrong[0]]} for row {ids[wrong[0]]}: "
            "weights must be finite numbers, and not negative"
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row, so there is nothing to cluster")
    return weights


def as_row_counts(weights: Floats) -> Floats:
    """Weights that average less than 1 are shares, and are scaled so that a row is still a row."""
    return weights / min(1, weights[weights > 0].mean())
