"""The fit of a Dask collection: the usual pipeline, on sites that the workers make."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from graphcluster import pipeline
from graphcluster.distributed.chunks import as_dask_rows, fold, measure
from graphcluster.distributed.condense import sites_from_chunks
from graphcluster.distributed.result import LazyResult
from graphcluster.inputs.source import Source, column_names
from graphcluster.inputs.space import FEATURE_METRICS, Space, column_sums
from graphcluster.options import Options, check_choice, check_cluster_count, check_count
from graphcluster.result import Result
from graphcluster.support import progress


def cluster_out_of_core(data: Any, n_clusters: int | None, options: Options) -> Result:
    check_count("n_clusters", n_clusters)
    check_choice("metric", options.metric, FEATURE_METRICS, " for Dask data")
    if not options.uses_metis:
        raise ValueError("Dask data needs partition='metis': the others need every row at once")
    progress.stage("checking the rows")
    columns = column_names(data)
    rows, extent = measure(as_dask_rows(data), options.metric, columns)
    n_clusters = check_cluster_count(n_clusters, extent.n_rows, options.min_size)

    def sums(term: Any) -> Any:
        return fold(rows, partial(column_sums, term=term), partial(np.sum, axis=0))

    space = Space.spanning(extent, sums, options.metric, options.standardize)
    source = Source(range(extent.n_rows), rows, columns)
    model = pipeline.model_for(source, options, space, n_clusters, None, sites_from_chunks)
    return LazyResult.at(model, n_clusters)
