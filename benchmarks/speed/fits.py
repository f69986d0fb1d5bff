"""The default method against the fastest peers: whole warm calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import networkx as nx
import numpy as np

from benchmarks.markdown import Row
from benchmarks.methods import (
    POINT_METHODS,
    leiden_on_igraph,
    louvain_on_networkx,
    ours,
    to_igraph,
)
from benchmarks.speed import inputs
from benchmarks.speed.inputs import POINT_KINDS, Input
from benchmarks.speed.measuring import Case, Settings, race
from benchmarks.suites import read_point_sets

TREE_PEERS = ("lumbermark", "genie")


def race_points(
    points: Input, peers: Sequence[str], target: float | None, own: Callable[..., np.ndarray] = ours
) -> Row:
    for name in peers:
        POINT_METHODS[name].fit(points.data[:500], points.k)  # warms the peer
    calls = {name: partial(POINT_METHODS[name].fit, points.data, points.k) for name in peers}
    return race(points.title, partial(own, points.data, points.k), calls, target, points.reference)


def small(settings: Settings) -> Iterator[Row]:
    """8,000 to 10,000 points in the plane, k given"""
    if settings.suite:
        found = read_point_sets(settings.suite, "chameleon_t*")
        sets = [Input(s.name, s.data, s.references[0]) for s in found]
        if not sets:
            raise ValueError(f"{settings.suite} holds no chameleon_t* set")
    else:
        sets = [kind(settings.rows(10_000)) for kind in POINT_KINDS]
    for points in sets:
        yield race_points(points, ["pychameleon"], 30)
        yield race_points(points, TREE_PEERS, None)


def medium(settings: Settings) -> Iterator[Row]:
    """100,000 points in the plane, k given"""
    for kind in POINT_KINDS:
        yield race_points(kind(settings.rows(100_000)), TREE_PEERS, 2)


def large(settings: Settings) -> Iterator[Row]:
    """1,000,000 points in the plane, k given"""
    for kind in POINT_KINDS:
        yield race_points(kind(settings.rows(1_000_000)), TREE_PEERS, 2)


def ten_columns(settings: Settings) -> Iterator[Row]:
    """100,000 points in ten dimensions, k given"""
    for kind in POINT_KINDS:
        yield race_points(kind(settings.rows(100_000), 10), TREE_PEERS, 2)


def tables(settings: Settings) -> Iterator[Row]:
    """Tables too short to be condensed, k given"""
    for n, columns in (10_000, 10), (35_000, 6), (35_000, 10), (20_000, 30):
        yield race_points(inputs.gaussians(settings.rows(n), columns), TREE_PEERS, None)


def adjacency(settings: Settings) -> Iterator[Row]:
    """A sparse adjacency matrix, no k; the peer's graph is built beforehand"""
    for hubs in (False, True):
        graph = inputs.planted_graph(settings.rows(200_000), hubs)
        own = partial(ours, graph.data, None, metric="adjacency")
        peers = {"igraph's Leiden": partial(leiden_on_igraph, to_igraph(graph.data))}
        yield race(graph.title, own, peers, 2, graph.reference)


def networkx(settings: Settings) -> Iterator[Row]:
    """A NetworkX graph, conversion included, no k"""
    planted = inputs.planted_graph(settings.rows(50_000))
    graph = nx.from_scipy_sparse_array(planted.data)
    peers = {"NetworkX's Louvain": partial(louvain_on_networkx, graph)}
    yield race(planted.title, partial(ours, graph, None), peers, 20, planted.reference)


CASES: dict[str, Case] = {
    "small": small,
    "medium": medium,
    "large": large,
    "ten-columns": ten_columns,
    "tables": tables,
    "adjacency": adjacency,
    "networkx": networkx,
}
