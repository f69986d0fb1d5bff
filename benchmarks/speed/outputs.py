"""What follows a fit: cuts, predictions, analyses and files."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import networkx as nx

import graphcluster as gc
from benchmarks.markdown import Row
from benchmarks.speed import inputs
from benchmarks.speed.measuring import Case, Settings, best_time, limit, time_once
from benchmarks.speed.memory import allocated_megabytes
from benchmarks.speed.tables import mixed_table


def result(settings: Settings) -> Iterator[Row]:
    """Seconds for what a result offers"""
    for n in (100_000, 1_000_000):
        points = inputs.gaussians(settings.rows(n))
        fit = best_time(partial(gc.cluster, points.data, n_clusters=points.k))
        yield limit(f"fit: {points.title}", fit.seconds)
        cut = best_time(partial(_cut_labels, fit.value, points.k // 2))
        yield limit(f"cut: {points.title}", cut.seconds)
        predict = best_time(partial(fit.value.predict, points.data + 0.01))
        yield limit(f"predict as many new rows: {points.title}", predict.seconds)


def after(settings: Settings) -> Iterator[Row]:
    """What explains a result, in multiples of its fit with no k"""
    page = settings.folder / "page.html"
    jobs = {
        "summary": lambda fitted: str(fitted.summary()),
        "stability": lambda fitted: fitted.stability(),
        "split": lambda fitted: fitted.split(0),
        "matched_to": lambda fitted: fitted.matched_to(fitted),
        "write_html": lambda fitted: fitted.write_html(page),
    }
    for title, data in _inputs_to_explain(settings):
        fit = best_time(partial(gc.cluster, data))
        yield {"input": title, "seconds to fit": fit.seconds} | {
            name: f"{best_time(partial(job, fit.value)).seconds / fit.seconds:.1f}"
            for name, job in jobs.items()
        }


def _inputs_to_explain(settings: Settings) -> Iterator[tuple[str, Any]]:
    for n in 30_000, 300_000:
        points = inputs.gaussians(settings.rows(n), 10)
        yield points.title, points.data
    for n in map(settings.rows, (10_000, 100_000)):
        yield f"{n:,} rows of 20 mixed columns", mixed_table(n, 0.03)[0]
    for n in map(settings.rows, (10_000, 100_000)):
        yield f"a power-law graph of {n:,} nodes", nx.barabasi_albert_graph(n, 3, seed=0)


def _cut_labels(fitted: Any, k: int) -> object:
    return fitted.cut(k).labels


def graph(settings: Settings) -> Iterator[Row]:
    """A result's NetworkX graph and GraphML file, each from a fresh result"""
    points = inputs.gaussians(settings.rows(100_000))
    fit = partial(gc.cluster, points.data, n_clusters=points.k)
    path = settings.folder / "clusters.graphml"
    fit().write_graphml(path)  # warms the kernels

    built = time_once(partial(getattr, fit(), "graph"))
    size = f"{len(built.value):,} nodes, {built.value.number_of_edges():,} edges"
    yield limit("seconds to build the graph", built.seconds, detail=size)

    theirs = time_once(partial(nx.write_graphml, built.value, path)).seconds
    own = min(time_once(partial(fit().write_graphml, path)).seconds for _ in range(2))
    detail = f"{own:.2f} s against {theirs:.2f} s"
    yield limit("GraphML time over networkx.write_graphml's", own / theirs, 0.5, detail)

    peak = allocated_megabytes(partial(fit().write_graphml, path))
    detail = f"the file has {path.stat().st_size / 1e6:.0f} MB"
    yield limit("peak MB allocated while writing GraphML", peak, detail=detail)


CASES: dict[str, Case] = {"result": result, "after": after, "graph": graph}
