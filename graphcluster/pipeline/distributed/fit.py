"""Fitting and predicting for Dask data. A DataFrame's preparation is learnt from a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd

from graphcluster import pipeline
from graphcluster.data.inputs.dispatch import is_table
from graphcluster.data.inputs.edge_table import edge_columns
from graphcluster.data.inputs.frames import encode_used, source_from_columns
from graphcluster.data.inputs.new_rows import RowJob, as_new_rows, places_among
from graphcluster.data.inputs.source import PointSource, Source, TableSource
from graphcluster.data.inputs.space import FEATURE_METRICS, Space, column_sums
from graphcluster.data.tables.cells import is_numeric
from graphcluster.data.tables.columns import Column
from graphcluster.data.tables.frames import as_frame
from graphcluster.data.tables.kinds import schema
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.pipeline.distributed.chunks import as_dask_rows, combined, fold, map_rows, measure
from graphcluster.pipeline.distributed.condense import sites_from_chunks
from graphcluster.pipeline.options import Options, check_choice, check_cluster_count, check_count
from graphcluster.pipeline.resolution import for_table
from graphcluster.support import progress
from graphcluster.support.arrays import Floats
from graphcluster.support.runtime import using_threads

_SAMPLE_ROWS, _SAMPLE_CELLS = 40_000, 8_000_000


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


class Drawn(NamedTuple):
    """The distinct rows with the lowest hashes, so that any partitions give the same."""

    frame: pd.DataFrame
    hashes: np.ndarray
    counts: Floats  # of each row's copies
    n_rows: int  # that they were drawn from


@dataclass(frozen=True, eq=False, kw_only=True)
class LazyTable(TableSource):
    """Its `table` holds a sample, and its points are lazy."""

    cells: da.Array  # of every row
    frame: Any = None  # the caller's Dask DataFrame, which results for its rows must line up with

    def prepared_as(self, table: CodedTable) -> Self:
        example, rowless = table.points(table.cells[:1]), replace(self, table=table).without_rows()
        points = map_rows(self.cells, rowless.as_points, example.dtype, example.size)
        return replace(self, table=table, points=points)


def lazy_table(data: Any, options: Options, column_weights: Any) -> LazyTable:
    # Simplifying skips unused columns. Optimising would also fuse partitions, and the labels
    # would no longer line up with the caller's.
    parts = list(map(dask.delayed(as_frame), data.simplify().to_delayed(optimize_graph=False)))
    drawn = draw(parts)
    if options.standardize == "auto" and edge_columns(drawn.frame):
        raise ValueError("a Dask table of edges cannot be clustered: call compute() on it first")
    sample, _, counts, n_rows = drawn
    columns = schema(sample, options.metric, options.standardize, column_weights, counts, n_rows)
    encode = dask.delayed(partial(encode_used, columns=columns), traverse=False)
    return replace(lazy_source(list(map(encode, parts)), drawn, columns), frame=data)


def draw(parts: Sequence[Any]) -> Drawn:
    """One pass over delayed DataFrames."""
    drawn: Drawn = combined([dask.delayed(_draw)(part) for part in parts], _lowest)
    if not drawn.n_rows:
        raise ValueError("data has 0 rows, so there is nothing to cluster")
    return drawn


def lazy_source(blocks: Sequence[Any], drawn: Drawn, columns: list[Column]) -> LazyTable:
    """A source that has yet to be prepared, from delayed blocks of encoded cells."""
    source = source_from_columns(drawn.frame, columns, range(drawn.n_rows), None)
    shape, dtype = (np.nan, len(source.used)), source.data.dtype
    cells = da.concatenate([da.from_delayed(block, shape, dtype) for block in blocks])
    table = replace(source.table, counts=drawn.counts)
    return LazyTable(source.ids, cells, table, columns=source.columns, cells=cells)


def _draw(frame: pd.DataFrame) -> Drawn:
    hashes = np.zeros(len(frame), np.uint64)
    for _, cells in frame.items():
        # An empty cell makes floats of one partition's whole numbers.
        cells = cells.astype(float) if cells.dtype.kind in "iuf" else cells
        cells = cells.astype(str) if cells.dtype == object else cells
        own = pd.util.hash_pandas_object(cells, index=False).to_numpy()
        hashes = pd.util.hash_array(hashes ^ own)
    return _lowest([Drawn(frame, hashes, np.ones(len(frame)), len(frame))])


def _lowest(draws: list[Drawn]) -> Drawn:
    frames, hashes, counts, n_rows = zip(*[d for d in draws if d.n_rows] or draws[:1], strict=True)
    joined = pd.concat(frames)
    for name, dtype in frames[0].dtypes.items():  # each partition may know other categories
        if isinstance(dtype, pd.CategoricalDtype) and joined[name].dtype != dtype:
            is_ordered = dtype.ordered and is_numeric(dtype.categories)
            joined[name] = pd.Categorical(joined[name], ordered=is_ordered)
    most = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, joined.shape[1]))
    lowest, firsts, places = np.unique(np.hstack(hashes), return_index=True, return_inverse=True)
    totals = np.bincount(places, np.hstack(counts)).astype(float)
    return Drawn(joined.iloc[firsts[:most]], lowest[:most].copy(), totals[:most], sum(n_rows))
