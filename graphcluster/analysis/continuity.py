"""Finding each row's cluster in an earlier result: by its id, or else by predicting it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.refine.rows import UNFAMILIAR
from graphcluster.data.inputs.arrays import check_points
from graphcluster.data.inputs.guidance import Start
from graphcluster.data.inputs.new_rows import as_new_rows, places_among
from graphcluster.data.inputs.source import PointSource, Source, TableSource
from graphcluster.support.arrays import Floats, Ints, Mask

COMPARED_ROWS = 50_000
Sample = tuple[Any, Ints, Floats]  # rows in the caller's own terms, their labels, their weights


def labels_side_by_side(
    clustering: Clustering, earlier: Clustering, sample: Callable[[], Sample]
) -> tuple[Ints, Ints, Floats]:
    """For all rows, or a `sample`: their labels, their earlier ones or -1, and their weights."""
    source, old = clustering.source, earlier.source
    can_predict = _has_the_columns_of(source, old)
    if not can_predict or (_are_names(source.ids) and _are_names(old.ids)):
        before, is_shared = _by_id(earlier, source)
        if 2 * is_shared.mean() > can_predict:  # or else points are matched by where they lie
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
    # Row numbers may mean other rows by now, so two tables go by the columns that they share.
    are_tables = isinstance(source, TableSource) and isinstance(old, TableSource)
    shares_some = not set(source.columns or ()).isdisjoint(old.columns or ())
    lacks_some = are_tables and shares_some and not can_predict
    can_predict |= lacks_some and not (_are_names(source.ids) and _are_names(old.ids))
    if isinstance(source, PointSource) and can_predict:
        rows = source.as_given(np.arange(len(source.ids)))
        rows = rows.reindex(columns=old.columns) if lacks_some else rows
        clusters, is_familiar = _predicted(earlier, source, rows)
    elif earlier.row_labels is not None:
        clusters, is_familiar = _by_id(earlier, source)
    if not can_predict and not is_familiar.any():
        raise ValueError("the data shares neither ids nor columns with the start result")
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


def _by_id(earlier: Clustering, source: Source) -> tuple[Ints, Mask]:
    """Each row's earlier label or -1, and whether its id was found. None is, if ids repeat."""
    place = {each: position for position, each in enumerate(earlier.source.ids)}
    place = place if len(place) == len(earlier.source.ids) else {}
    places = np.fromiter((place.get(each, -1) for each in source.ids), np.int64, len(source.ids))
    return np.where(places < 0, -1, np.asarray(earlier.labels)[places]), places >= 0
