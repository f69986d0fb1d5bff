"""Fitting and predicting for Dask data: the usual pipeline, on sites that the workers make."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from graphcluster import pipeline
from graphcluster.data.inputs.dispatch import is_table
from graphcluster.data.inputs.new_rows import RowJob, as_new_rows, places_among
from graphcluster.data.inputs.source import PointSource, Source
from graphcluster.data.inputs.space import FEATURE_METRICS, Space, column_sums
from graphcluster.pipeline.distributed.chunks import as_dask_rows, fold, map_rows, measure
from graphcluster.pipeline.distributed.condense import sites_from_chunks
from graphcluster.pipeline.distributed.tables import lazy_table
from graphcluster.pipeline.options import Options, check_choice, check_cluster_count, check_count
from graphcluster.pipeline.preparing import for_table
from graphcluster.support import progress
from graphcluster.support.runtime import using_threads


def fit_out_of_core(
    data: Any, n_clusters: int | None, options: Options, column_weights: Any
) -> pipeline.Model:
    check_count("n_clusters", n_clusters)
    check_choice("metric", options.metric, FEATURE_METRICS, " for Dask data")
    if not options.uses_metis:
        raise ValueError("Dask data needs partition='metis': the others need every row at once")
    progress.stage("checking the rows")
    if is_table(data):
        data = lazy_table(data, options, column_weights)
    elif not isinstance(data, Source):
        data = PointSource((), as_dask_rows(data))
    return first_model(data, options, n_clusters)


def first_model(source: Source, options: Options, n_clusters: int | None) -> pipeline.Model:
    """As `pipeline.first_model`, in passes over the rows."""
    source, options = pipeline.prepare(source, options, n_clusters)
    assert isinstance(source, PointSource)
    rows, extent = measure(source.points, options.metric)
    source = replace(source, ids=range(rows.shape[0]), points=rows)
    n_clusters = check_cluster_count(n_clusters, source.n_rows, options.min_size)

    def sums(term: Any) -> Any:
        return fold(rows, partial(column_sums, term=term), partial(np.sum, axis=0))

    space = Space.spanning(extent, sums, options.metric, pipeline.scaling(source, options))
    space = for_table(space, source, options)
    return pipeline.model_for(source, options, space, n_clusters, None, sites_from_chunks)


def predict_lazily(job: RowJob, points: Any) -> Any:
    """A Dask Series for a Dask DataFrame, and an array for an array."""
    if is_table(points):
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
    return map_rows(rows, job, job.dtype)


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
