"""A Dask array or DataFrame as chunks of whole rows, and passes over them."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from graphcluster.data.inputs.arrays import as_matrix, check_points
from graphcluster.data.inputs.space import Extent
from graphcluster.support.arrays import is_sparse
from graphcluster.support.runtime import thread_count, using_threads

T = TypeVar("T")

_FAN_IN = 8


def as_dask_rows(data: Any) -> da.Array:
    """A 2-D Dask array of numbers that is chunked by rows alone. Nothing is computed."""
    if not isinstance(data, da.Array) or data.ndim != 2:
        found = f"shape {data.shape}" if isinstance(data, da.Array) else type(data).__name__
        raise ValueError(f"Dask data must be a 2-D array or a DataFrame, got {found}")
    if is_sparse(data._meta):
        raise ValueError("Dask data must be dense: reduce sparse rows first, as with an SVD")
    if np.isnan(data.shape[1]):
        data = data.compute_chunk_sizes()
    return data.rechunk({1: -1}) if data.numblocks[1] > 1 else data


def measure(rows: da.Array, metric: str) -> tuple[da.Array, Extent]:
    """Check every row. Returns the array with its chunk lengths known, and its extent."""
    blocks = rows.to_delayed().ravel()
    found = compute([dask.delayed(_measure)(block, metric) for block in blocks])
    lengths, extents = zip(*found, strict=True)
    if not sum(lengths):
        raise ValueError("data has 0 rows, so there is nothing to cluster")
    for number, extent in enumerate(extents):
        if lengths[number] and extent is None:  # only now is the faulty row's number known
            compute(dask.delayed(_checked)(blocks[number], metric, sum(lengths[:number])))
    known = da.Array(rows.dask, rows.name, (lengths, rows.chunks[1]), meta=rows)
    return known, Extent.union([extent for extent in extents if extent is not None])


def _measure(block: Any, metric: str) -> tuple[int, Extent | None]:
    try:
        with using_threads(1):
            return len(block), Extent.of(_checked(block, metric))
    except ValueError:
        return len(block), None


def _checked(block: Any, metric: str, first_row: int = 0) -> np.ndarray:
    check_points(rows := as_matrix(block), metric, first_row=first_row)
    return rows


def fold(rows: da.Array, work: Callable[[np.ndarray], T], combine: Callable[[list[T]], T]) -> T:
    """One pass: `work` on each chunk that has rows, and `combine` the results, a few at a time."""
    shared = dask.delayed(work, traverse=False)
    blocks = zip(rows.to_delayed().ravel(), rows.chunks[0], strict=True)
    results = [dask.delayed(_work_on)(shared, block) for block, length in blocks if length]
    return combined(results, combine)


def combined(results: list[Any], combine: Callable[[list[T]], T]) -> T:
    """Compute delayed results, and `combine` them a few at a time."""
    while len(results) > 1:
        groups = (results[start : start + _FAN_IN] for start in range(0, len(results), _FAN_IN))
        results = [dask.delayed(combine)(group) for group in groups]
    return compute(results[0])


def _work_on(work: Callable[[np.ndarray], T], block: Any) -> T:
    with using_threads(1):  # Dask runs the chunks side by side
        return work(as_matrix(block))


def compute(tasks: Any) -> Any:
    """Run on Dask's current scheduler; a local one keeps to `n_jobs`."""
    with warnings.catch_warnings():
        # The sites travel in the graph on purpose: scattered data would die with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return dask.compute(tasks, num_workers=thread_count())[0]


def map_rows(
    rows: da.Array, work: Callable[[np.ndarray], np.ndarray], dtype: Any, *width: int
) -> da.Array:
    """A lazy array in the same chunks, with one value for each row, or `width` of them."""
    shared, meta = dask.delayed(work, traverse=False), np.empty((0, *width), dtype)
    shape = {"chunks": (rows.chunks[0], width)} if width else {"drop_axis": 1}
    return rows.map_blocks(_map_chunk, shared, meta, meta=meta, **shape)


def _map_chunk(block: Any, work: Any, empty: np.ndarray, block_id: Any = None) -> np.ndarray:
    try:
        return _work_on(work, block) if len(block) else empty
    except ValueError as error:
        raise ValueError(f"chunk {block_id[0]}: {error}") from None
