"""Labels or strengths for Dask data, worked out a chunk at a time when they are computed."""

from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from graphcluster.distributed.chunks import as_dask_rows, is_frame, map_rows
from graphcluster.inputs.new_rows import RowJob, as_new_rows, places_among
from graphcluster.support.runtime import using_threads


def predict_lazily(job: RowJob, points: Any) -> Any:
    """A Dask Series for a Dask DataFrame, and an array for an array."""
    if is_frame(points):
        if (names := job.fitted.columns) is not None:
            # A column of vectors is only spread, into v_0, v_1 and so on, once it is read.
            held = points.columns
            stems = (name if name in held else str(name).rpartition("_")[0] for name in names)
            wanted = [stem if stem in held else n for stem, n in zip(stems, names, strict=True)]
            points = points[list(held[places_among(held, list(dict.fromkeys(wanted)))])]
        # Unlike an array, a Series stays beside its rows however Dask reorders or regroups them.
        return points.map_partitions(_Partitionwise(job), meta=(None, job.dtype))
    rows = as_dask_rows(points)
    as_new_rows(np.zeros((1, rows.shape[1])), job.fitted)  # a wrong width is refused now, not later
    return map_rows(rows, partial(run_job, job), job.dtype)


class _Partitionwise:
    def __init__(self, job: RowJob) -> None:
        self._job, self._name = job, uuid4().hex

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        return pd.Series(run_job(self._job, frame), frame.index, self._job.dtype)

    def __dask_tokenize__(self) -> str:
        return self._name  # spares Dask from hashing the sites


def run_job(job: RowJob, rows: Any) -> np.ndarray:
    if not len(rows):
        return np.empty(0, job.dtype)
    with using_threads(1):  # Dask runs the chunks side by side
        return job(rows)
