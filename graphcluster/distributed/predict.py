"""Labels or strengths for Dask data, worked out a chunk at a time when they are computed."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from graphcluster.distributed.chunks import as_dask_rows, is_frame, map_rows
from graphcluster.inputs.frames import select
from graphcluster.inputs.new_rows import RowJob, as_new_rows
from graphcluster.support.runtime import using_threads


def predict_lazily(job: RowJob, points: Any) -> Any:
    """A Dask Series for a Dask DataFrame, and an array for an array."""
    if is_frame(points):
        # A column of vectors is only spread once its partition is read.
        if job.fitted.columns is not None and not any(map(is_object_dtype, points.dtypes)):
            points = select(points, job.fitted.columns)
        # Unlike an array, a Series stays beside its rows however Dask reorders or regroups them.
        return points.map_partitions(_Partitionwise(job), meta=(None, job.dtype))
    rows = as_dask_rows(points)
    as_new_rows(np.zeros((1, rows.shape[1])), job.fitted)  # a wrong width is refused now, not later
    return map_rows(rows, partial(_run, job), job.dtype)


def predict_parts(job: RowJob, parts: Sequence[Any]) -> Any:
    """An array with a chunk for each delayed DataFrame or array."""
    predict = dask.delayed(partial(_run, job), traverse=False)
    return da.concatenate([da.from_delayed(predict(part), (np.nan,), job.dtype) for part in parts])


class _Partitionwise:
    def __init__(self, job: RowJob) -> None:
        self._job, self._name = job, uuid4().hex

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        return pd.Series(_run(self._job, frame), frame.index, self._job.dtype)

    def __dask_tokenize__(self) -> str:
        return self._name  # spares Dask from hashing the sites


def _run(job: RowJob, rows: Any) -> np.ndarray:
    if not len(rows):
        return np.empty(0, job.dtype)
    with using_threads(1):  # Dask runs the chunks side by side
        return job(rows)
