"""Labels or strengths for Dask data, worked out a chunk at a time when they are computed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from graphcluster.distributed.chunks import as_dask_rows, is_frame, map_rows
from graphcluster.inputs.checks import check_points
from graphcluster.inputs.dispatch import as_new_rows
from graphcluster.inputs.frames import select
from graphcluster.inputs.source import Source
from graphcluster.pipeline import Model
from graphcluster.support.runtime import using_threads

Work = Callable[[Any], np.ndarray]  # gives a value for each row


def predict_lazily(model: Model, points: Any, work: Work, dtype: Any) -> Any:
    """Lazy values for a Dask collection, from any model that was fitted on dense points."""
    source = model.source
    if is_frame(points):
        # A column of vectors is only spread once its partition is read.
        if source.columns is not None and not any(map(is_object_dtype, points.dtypes)):
            points = select(points, source.columns)
        # Unlike an array, a Series stays beside its rows however Dask reorders or regroups them.
        return points.map_partitions(
            _Partitionwise(_predictor(model, work), dtype), meta=(None, dtype)
        )
    rows = as_dask_rows(points)
    as_new_rows(np.zeros((1, rows.shape[1])), source)  # a wrong width is refused now, not later
    return map_rows(rows, _predictor(model, work), dtype)


class _Partitionwise:
    def __init__(self, predict: Work, dtype: Any) -> None:
        self._predict, self._dtype, self._name = predict, dtype, uuid4().hex

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        return pd.Series(self._predict(frame), frame.index, self._dtype)

    def __dask_tokenize__(self) -> str:
        return self._name  # spares Dask from hashing the sites


def predict_parts(model: Model, parts: Sequence[Any], work: Work, dtype: Any) -> Any:
    """The same for delayed DataFrames or arrays, with a chunk for each."""
    predict = dask.delayed(_predictor(model, work), traverse=False)
    return da.concatenate([da.from_delayed(predict(part), (np.nan,), dtype) for part in parts])


def _predictor(model: Model, work: Work) -> Work:
    """`work` on rows in the caller's terms, with no more of the model than a worker needs."""
    source, table = model.source, model.source.table
    no_points = np.empty((0, np.shape(source.points)[1]))
    fitted = Source((), no_points, source.columns, table=table and table.without_rows())
    return partial(_predict, work, fitted, model.options.metric)


def _predict(work: Work, fitted: Source, metric: str, rows: Any) -> np.ndarray:
    if not len(rows):
        return np.empty(0, np.int64)
    with using_threads(1):  # Dask runs the chunks side by side
        points = as_new_rows(rows, fitted)
        check_points(points, metric, fitted.point_names)
        return work(points)
