"""Finding each row's earlier cluster: by its id if that names it, and else by where it lies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.refine.rows import UNFAMILIAR
from graphcluster.data.inputs.arrays import check_points
from graphcluster.data.inputs.guidance import Start
from graphcluster.data.inputs.new_rows import as_new_rows, places_among
from graphcluster.data.inputs.source import PointSource, Source, TableSource
from graphcluster.support.arrays import Floats, Ints, Mask

COMPARED_ROWS = 50_000


class Sample(NamedTuple):
    rows: Any  # in the caller's own terms
    labels: Ints
    weights: Floats


def labels_side_by_side(
    clustering: Clustering, earlier: Clustering, sample: Callable[[], Sample]
) -> tuple[Ints, Ints, Floats]:
    """For all rows, or a `sample`: their labels, their earlier ones or -1, and their weights."""
    source, old = clustering.source, earlier.source
    can_predict = _has_the_columns_of(source, old)
    if not can_predict or (_are_names(source.ids) and _are_names(old.ids)):
        places = _earlier_places(source.ids, old.ids)
        # Unless most ids are shared, points are matched by where they lie.
        if places is not None and 2 * (places >= 0).mean() > can_predict:
            before = np.where(places < 0, -1, np.asarray(earlier.labels)[places])
            weights = np.ones(len(before)) if source.sample_weight is None else source.sample_weight
            return np.asarray(clustering.labels), before, weights
    if not can_predict or not isinstance(old, PointSource):
        raise ValueError("the two results share neither ids nor columns, so they cannot be matched")
    rows, labels, weights = sample()
    before, is_familiar = _predicted(earlier, source, rows)
    return labels, np.where(is_familiar, before, -1), weights


def start_from(earlier: Clustering, source: Source) -> Start:
    """Each row's cluster in the `earlier` result: by its id, and else by where it lies."""
    old, clusters = earlier.source, np.full(len(source.ids), -1)
    can_predict = _has_the_columns_of(source, old)
    is_familiar = clusters >= 0
    # Positions may be other rows by now, so the columns that two tables still share must do.
    lacks_some = (
        not can_predict and isinstance(source, TableSource) and isinstance(old, TableSource)
    )
    lacks_some &= not set(source.columns or ()).isdisjoint(old.columns or ())
    can_predict |= lacks_some and not (_are_names(source.ids) and _are_names(old.ids))
    if isinstance(source, PointSource) and can_predict:
        rows = source.as_given(np.arange(len(source.ids)))
        rows = rows.reindex(columns=old.columns) if lacks_some else rows
        clusters, is_familiar = _predicted(earlier, source, rows)
    elif earlier.row_labels is not None:
        places = _earlier_places(source.ids, old.ids)
        if places is not None:
            clusters, is_familiar = np.where(places < 0, -1, earlier.labels[places]), places >= 0
    if not can_predict and not is_familiar.any():
        raise ValueError("the data shares neither ids nor columns with start, so it cannot go on")
    return Start(clusters, ~is_familiar | (clusters < 0), earlier.sizes, dict(earlier.names))


def _predicted(earlier: Clustering, source: Source, rows: Any) -> tuple[Ints, Mask]:
    """The earlier labels of the `source`'s rows, and whether each resembles an earlier row."""
    old = earlier.point_source
    if source.columns and old.columns and not isinstance(source, TableSource):  # as genes are
        rows = rows[:, places_among(source.columns, old.columns)]
    points = as_new_rows(rows, old)
    check_points(points, earlier.model.options.metric, old.point_names)
    is_familiar = earlier.row_strengths().familiarity(points)[1] > UNFAMILIAR
    return earlier.labeller().label_new(points), is_familiar


def _has_the_columns_of(source: Source, earlier: Source) -> bool:
    if not isinstance(source, PointSource) or not isinstance(earlier, PointSource):
        return False
    if earlier.columns is None or source.columns is None:
        return bool(earlier.data.shape[1] == source.data.shape[1])
    return set(earlier.columns) <= set(source.columns)


def _are_names(ids: Sequence[Any]) -> bool:
    """Whether ids mean the same row in another table. Numbers with no heading may be positions."""
    if isinstance(ids, range):
        return False
    is_numbered = getattr(getattr(ids, "dtype", None), "kind", "O") in "iu"
    return not is_numbered or getattr(ids, "name", None) is not None


def _earlier_places(ids: Sequence[Any], earlier: Sequence[Any]) -> Ints | None:
    """Each id's position among the earlier ones, or -1. None if ids repeat."""
    place = {each: position for position, each in enumerate(earlier)}
    if len(place) < len(earlier):
        return None
    return np.fromiter((place.get(each, -1) for each in ids), np.int64, len(ids))
