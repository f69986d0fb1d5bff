"""Rows that do not fit in memory, on two Dask workers capped at 1 GB each."""

import resource
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import graphcluster
from benchmarks import generated
from benchmarks.markdown import Row
from benchmarks.scoring import ari
from benchmarks.shapes import Labelled, sphere
from benchmarks.speed.measuring import Case, Settings, limit, time_once

_WORKER_MEGABYTES = 1000
_ARI_ALLOWANCE = 0.02
_CHUNK_CELLS = 2_000_000

Draw = Callable[[int, int], Labelled]  # from a number of rows and a seed


def long_rows(settings: Settings) -> Iterator[Row]:
    """Seconds to fit and label 100,000,000 × 2 on two 1 GB workers (only if named)"""
    fewer, more = settings.rows(10_000_000), settings.rows(100_000_000)
    return _on_two_workers("non-convex", _non_convex, [fewer, more])


def wide_rows(settings: Settings) -> Iterator[Row]:
    """Seconds to fit and label 5,000,000 × 128 on two 1 GB workers (only if named)"""
    return _on_two_workers("embeddings", _embeddings, [settings.rows(5_000_000)])


def _on_two_workers(kind: str, draw: Draw, sizes: list[int]) -> Iterator[Row]:
    from distributed import Client, LocalCluster

    workers = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=f"{_WORKER_MEGABYTES}MB",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with workers, Client(workers) as client:
        warm_up = _lazy_rows(draw, 25_000, 5_000)  # the workers load their libraries and kernels
        graphcluster.cluster(warm_up, 2).labels.max().compute()
        addresses = set(client.nthreads())

        seconds: dict[int, Any] = {}
        for n in sizes:
            timing, shortfall = _measure(kind, draw, n)
            seconds[n] = timing["value"]
            yield from (timing, shortfall)
        for fewer, more in pairwise(sizes):
            yield limit(f"time, {more:,} over {fewer:,}", seconds[more] / seconds[fewer], 12)
        yield limit("peak MB of a worker", max(client.run(_peak).values()), _WORKER_MEGABYTES)
        yield limit("workers lost", len(addresses - set(client.nthreads())), 0)


def _measure(kind: str, draw: Draw, n_rows: int) -> tuple[Row, Row]:
    """The seconds include drawing the rows, which every pass does afresh."""
    n_columns = draw(500, 0)[0].shape[1]
    chunk_rows = min(_CHUNK_CELLS // n_columns, n_rows // 2)
    rows = _lazy_rows(draw, n_rows, chunk_rows)
    # The sample is the first chunks, as the rows are in random order.
    sample_chunks = range(min(rows.numblocks[0], max(1, 100_000 // chunk_rows)))
    drawn = [draw(chunk_rows, seed) for seed in sample_chunks]
    sample, reference = map(np.concatenate, zip(*drawn, strict=True))
    k = len(np.unique(reference))

    fit = time_once(partial(graphcluster.cluster, rows, k))
    labels = fit.value.labels
    labelling = time_once(labels.max().compute)
    own = ari(reference, labels[: len(sample)].compute())
    in_memory = ari(reference, graphcluster.cluster(sample, k).labels)
    title = f"{rows.shape[0]:,} × {n_columns}, {kind}"
    times = f"fit {fit.seconds:.1f} s, labels {labelling.seconds:.1f} s"
    scores = f"ARI {own:.3f}; in memory {in_memory:.3f} on {len(sample):,} rows"
    return (
        limit(f"seconds: {title}", fit.seconds + labelling.seconds, detail=times),
        limit(f"ARI lost: {title}", in_memory - own, _ARI_ALLOWANCE, scores),
    )


def _lazy_rows(draw: Draw, n_rows: int, chunk_rows: int) -> Any:
    import dask.array as da

    def chunk(block_id: tuple[int, int] = (0, 0)) -> np.ndarray:
        return draw(chunk_rows, block_id[0])[0]

    meta = draw(500, 0)[0][:0]
    chunks = (chunk_rows,) * (n_rows // chunk_rows), meta.shape[1:]
    return da.map_blocks(chunk, chunks=chunks, meta=meta)


def _non_convex(n: int, seed: int) -> Labelled:
    rng = np.random.default_rng(seed)
    points, labels = generated.mixed_shapes(rng, scale=n / 5500)
    rows = rng.permutation(len(points))[:n]
    return points.take(rows, axis=0), labels[rows]


def _embeddings(n: int, seed: int) -> Labelled:
    """Vectors in float32 around 20 directions."""
    directions = sphere(np.random.default_rng(0), 20, 128).astype(np.float32)
    rng = np.random.default_rng(seed + 1)
    groups = rng.integers(20, size=n)
    return directions[groups] + 0.06 * rng.standard_normal((n, 128), np.float32), groups + 1


def _peak() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


CASES: dict[str, Case] = {"dask": long_rows, "dask-wide": wide_rows}
