"""How time and memory grow, and the inputs that strain them."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.generated_graphs import from_edges
from benchmarks.markdown import Row
from benchmarks.methods import OURS, ours
from benchmarks.scoring import ari
from benchmarks.speed import inputs
from benchmarks.speed.measuring import Case, Settings, best_time, limit, time_once
from benchmarks.speed.memory import allocated_megabytes, peak_megabytes


def scaling(settings: Settings) -> Iterator[Row]:
    """The cost of ten times the rows"""
    sizes = [settings.rows(n) for n in (10_000, 100_000, 1_000_000, 10_000_000)]
    seconds, megabytes = {}, {}
    for n in sizes:
        points = inputs.gaussians(n)
        timing = best_time(partial(ours, points.data, points.k))
        seconds[n] = timing.seconds
        megabytes[n] = peak_megabytes(OURS, points.data, points.k, settings.folder)
        detail = f"ARI {ari(points.reference, timing.value):.3f}, peak {megabytes[n]:.0f} MB"
        yield limit(f"seconds: {points.title}", seconds[n], detail=detail)
    for fewer, more in pairwise(sizes):
        yield limit(f"time, {more:,} over {fewer:,}", seconds[more] / seconds[fewer], 12)
        yield limit(f"memory, {more:,} over {fewer:,}", megabytes[more] / megabytes[fewer], 12)
    yield limit(f"peak MB at {sizes[-1]:,}", megabytes[sizes[-1]], 2000)


def tenfold(settings: Settings) -> Iterator[Row]:
    """The cost of ten times the edges, sparse rows or columns, with no k"""
    rows = settings.rows
    for title, make, size, metric in (
        ("planted graph, nodes", lambda n: inputs.planted_graph(n).data, 200_000, "adjacency"),
        ("power-law graph, nodes", inputs.power_law_graph, 10_000, "adjacency"),
        ("power-law graph, nodes", inputs.power_law_graph, 100_000, "adjacency"),
        ("TF-IDF, rows", lambda n: inputs.documents(n).data, 2_000, "cosine"),
        ("TF-IDF, rows", lambda n: inputs.documents(n).data, 10_000, "cosine"),
    ):
        yield _tenfold(title, make, rows(size), metric)
    yield _tenfold(
        "mixed table, columns", partial(inputs.wide_table, rows(20_000)), 40, "euclidean"
    )


def _tenfold(title: str, make: Callable[[int], Any], size: int, metric: str) -> Row:
    few, many = (
        best_time(partial(ours, make(n), None, metric=metric), least_runs).seconds
        for n, least_runs in ((size, 2), (10 * size, 1))
    )
    detail = f"{many:.3g} s against {few:.3g} s"
    return limit(f"{title}: {size:,} to {10 * size:,}", many / few, 13, detail)


def graph_memory(settings: Settings) -> Iterator[Row]:
    """Peak bytes for each edge that a fit allocates beside its adjacency matrix"""
    for hubs in False, True:
        graph = inputs.planted_graph(settings.rows(200_000), hubs)
        fit = partial(ours, graph.data, None, metric="adjacency")
        fit()  # or the compiler's memory would be measured
        yield limit(graph.title, allocated_megabytes(fit) * 2e6 / graph.data.nnz, 70)


def embeddings(settings: Settings) -> Iterator[Row]:
    """Seconds for embeddings, cosine, no k, and the megabytes allocated beside them"""
    for n in 100_000, 250_000, 1_000_000:
        vectors = inputs.embeddings(settings.rows(n))
        fit = partial(ours, vectors.data, None, metric="cosine")
        megabytes, timing = allocated_megabytes(fit), time_once(fit)
        detail = f"ARI {ari(vectors.reference, timing.value):.3f}, {megabytes:.0f} MB"
        yield limit(vectors.title, timing.seconds, detail=detail)


def memory(settings: Settings) -> Iterator[Row]:
    """Peak megabytes of the whole process; the limit is Lumbermark's"""
    for kind in (inputs.gaussians, inputs.non_convex):
        points = kind(settings.rows(1_000_000))
        ours(points.data, points.k)  # or the compiler's memory would be measured
        peak = partial(peak_megabytes, points=points.data, k=points.k, folder=settings.folder)
        yield limit(points.title, peak(OURS), peak("lumbermark"))


def survival(settings: Settings) -> Iterator[Row]:
    """Seconds on large inputs with thin or tiny clusters, and how well the smallest is found"""
    for kind in (inputs.thin_spirals, inputs.far_group):
        points = kind(settings.rows(1_000_000))
        smallest = points.reference == points.k
        for k in (points.k, None):
            timing = best_time(partial(ours, points.data, k))
            match = timing.value == np.bincount(timing.value[smallest]).argmax()
            detail = (
                f"ARI {ari(points.reference, timing.value):.3f}, "
                f"F1 of the smallest group {f1_score(smallest, match):.3f}"
            )
            yield limit(f"{points.title}, k = {k}", timing.seconds, detail=detail)


def worst(settings: Settings) -> Iterator[Row]:
    """Seconds on the worst cases"""
    for title, data, k, metric in _worst_inputs(settings):
        timing = best_time(partial(ours, data, k, metric=metric))
        yield limit(title, timing.seconds, detail=f"{timing.value.max() + 1:,} clusters")


def _worst_inputs(settings: Settings) -> Iterator[tuple[str, Any, int | None, str]]:
    n = settings.rows(1_000_000)
    points = inputs.gaussians(n).data
    yield f"{n:,} × 2, k = {min(1000, n):,}", points, min(1000, n), "euclidean"
    yield f"{n:,} × 2, rounded to integers", points.round(), 20, "euclidean"
    points[n // 10 :] = points[0]
    yield f"{n:,} × 2, 90% copies of one row", points, 20, "euclidean"

    count = settings.rows(100_000)
    nodes = np.arange(3 * count)
    triangles = from_edges(len(nodes), nodes, nodes - nodes % 3 + (nodes + 1) % 3)
    star = from_edges(count + 1, np.zeros(count), np.arange(1, count + 1))
    for k in (None, 10):
        yield f"{count:,} components, k = {k}", triangles, k, "adjacency"
        yield f"a star of {count:,} leaves, k = {k}", star, k, "adjacency"


CASES: dict[str, Case] = {
    "scaling": scaling,
    "tenfold": tenfold,
    "graph-memory": graph_memory,
    "embeddings": embeddings,
    "memory": memory,
    "survival": survival,
    "worst": worst,
}
