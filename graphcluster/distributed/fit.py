"""The fit of a Dask collection: the usual pipeline, on sites that the workers make."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from graphcluster import pipeline
from graphcluster.distributed.chunks import as_dask_rows, fold, is_frame, measure
from graphcluster.distributed.condense import sites_from_chunks
from graphcluster.distributed.tables import lazy_table
from graphcluster.inputs.source import PointSource, Source
from graphcluster.inputs.space import FEATURE_METRICS, Space, column_sums
from graphcluster.options import Options, check_choice, check_cluster_count, check_count
from graphcluster.pipeline.preparing import with_blur
from graphcluster.support import progress


def fit_out_of_core(data: Any, n_clusters: int | None, options: Options) -> pipeline.Model:
    check_count("n_clusters", n_clusters)
    check_choice("metric", options.metric, FEATURE_METRICS, " for Dask data")
    if not options.uses_metis:
        raise ValueError("Dask data needs partition='metis': the others need every row at once")
    progress.stage("checking the rows")
    if not isinstance(data, Source):
        data = lazy_table(data, options) if is_frame(data) else PointSource((), as_dask_rows(data))
    return first_model(data, options, n_clusters)


def first_model(source: Source, options: Options, n_clusters: int | None) -> pipeline.Model:
    """As `pipeline.first_model`, in passes over the rows."""
    source, options = pipeline.prepare(source, options, n_clusters)
    assert isinstance(source, PointSource)
    rows, extent = measure(source.points, options.metric, None)
    source = replace(source, ids=range(rows.shape[0]), points=rows)
    n_clusters = check_cluster_count(n_clusters, source.n_rows, options.min_size)

    def sums(term: Any) -> Any:
        return fold(rows, partial(column_sums, term=term), partial(np.sum, axis=0))

    space = Space.spanning(extent, sums, options.metric, pipeline.scaling(source, options))
    space = with_blur(space, source)
    return pipeline.model_for(source, options, space, n_clusters, None, sites_from_chunks)
