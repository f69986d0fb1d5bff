"""A Dask DataFrame as a table: its preparation is learnt from a sample, and applied lazily."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import dask
import dask.array as da
import numpy as np
import pandas as pd

from graphcluster.data.inputs.edge_table import edge_columns
from graphcluster.data.inputs.frames import encode_used, source_from_columns
from graphcluster.data.inputs.source import TableSource
from graphcluster.data.tables.columns import Column
from graphcluster.data.tables.frames import as_frame
from graphcluster.data.tables.kinds import schema
from graphcluster.data.tables.numbers import is_numeric
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.pipeline.distributed.chunks import combined, map_rows
from graphcluster.pipeline.options import Options
from graphcluster.support.arrays import Floats

_SAMPLE_ROWS, _SAMPLE_CELLS = 40_000, 8_000_000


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
