"""A place in the plane for every row or node."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import CondensedSites, NeighborSites, PointSites
from graphcluster.data.inputs.source import NetworkSource, PointSource, TableSource
from graphcluster.data.tables.columns import LONGITUDE, NUMBER, NUMERIC_KINDS
from graphcluster.data.tables.preparation import CodedTable
from graphcluster.data.tables.scales import east_of, emptiest_meridian
from graphcluster.graph.csr import Graph
from graphcluster.graph.tree import leaf_places
from graphcluster.support.arrays import Floats, Ints, block_rows, inverse, is_sparse
from graphcluster.support.runtime import kernel, map_blocks

_FAITHFUL_SHARE = 0.8  # of the variance: a projection that keeps less piles clusters on each other
_WIDEST_PROJECTED = 1000  # columns
_SITE_SPREAD = 0.1
_MOST_STRETCH = 5.0
_PULLS = 12_000_000  # in all, shared among the nodes within the limits below
_FEWEST_ROUNDS, _MOST_ROUNDS = 60, 500  # with fewer than about 400, one cloud looks ragged
_PUSHES_PER_PULL = 4
_START_WIDTH = 16.0
_GRAVITY = 0.0012  # keeps islands near each other, so that they can be drawn large
_ROOMY_NODES = 300
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_CURVE_DEPTH = 12


@dataclass(frozen=True, eq=False)
class Layout:
    xy: Floats
    axes: tuple[str, str] | None = None  # their names, where coordinates mean something
    note: str = ""  # how the places were found, unless they are the data itself
    same_units: bool = True

    @property
    def keeps_shape(self) -> bool:
        """Whether to draw both axes at one scale: not if that would flatten the picture."""
        short, long = sorted(np.ptp(axis / 2) for axis in self.xy.T)
        return self.same_units and bool(long / _MOST_STRETCH <= short)

    def in_unit_square(self) -> Floats:
        """The places scaled to run from 0 to 1; if the shape is kept, on the longer axis only."""
        shifted = self.xy / 2 - self.xy.min(axis=0) / 2  # halved, so that no span overflows
        return shifted / np.maximum(shifted.max(axis=None if self.keeps_shape else 0), 1e-300)


def positions(result: Clustering) -> Floats:
    """An x and a y for each row or node, in the input's order."""
    return layout(result).xy


def layout(result: Clustering) -> Layout:
    """The data's own coordinates, or else a faithful projection, or else a graph layout."""
    return _own_coordinates(result) or _projection(result) or _graph_layout(result)


def _own_coordinates(result: Clustering) -> Layout | None:
    source, options = result.source, result.model.options
    if isinstance(source, NetworkSource):
        return _node_coordinates(source)
    if isinstance(source, TableSource):
        return _table_coordinates(source.table, options.metric, options.standardize)
    if not isinstance(source, PointSource) or source.points.shape[1] > 2:
        return None
    points = np.array(source.points.toarray() if is_sparse(source.points) else source.points, float)
    names = [str(name) for name in source.columns or ()]
    if options.metric == "haversine":
        latitude, longitude = names or ("latitude", "longitude")
        return Layout(points[:, ::-1], (longitude, latitude))
    return _flat(points, names, options.standardize in ("auto", False))


def _table_coordinates(table: CodedTable, metric: str, standardize: Any) -> Layout | None:
    """If no more than two numbers place the rows. An empty cell is drawn in the margin."""
    assert (preparation := table.preparation) is not None
    columns = table.used
    counted = [p for p, weight in enumerate(preparation.weights) if weight or len(columns) <= 2]
    shown = [position for position in counted if columns[position].kind in NUMERIC_KINDS]
    if not 0 < len(shown) <= 2 or min(len(counted), preparation.n_dimensions) > len(shown):
        return None
    is_map = metric == "haversine" or columns[shown[0]].kind != NUMBER
    if is_map and columns[shown[0]].kind != LONGITUDE:
        shown.reverse()
    points = table.cells[:, shown].astype(float)
    if columns[shown[0]].kind == LONGITUDE:
        points[:, 0] = east_of(points[:, 0], emptiest_meridian(points[:, 0]))
    is_empty, low, high = np.isnan(points), np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    points = np.where(is_empty, low - np.where(low < high, high / 10 - low / 10, 1), points)
    same_units = np.ptp(preparation.scales.spreads[shown]) == 0 and standardize in ("auto", False)
    found = _flat(points, [str(columns[p].name) for p in shown], is_map or bool(same_units))
    notes = [found.note, "empty cells are drawn in the margin" * bool(is_empty.any())]
    return replace(found, note="; ".join(filter(None, notes)))


def _flat(points: Floats, names: list[str], same_units: bool) -> Layout:
    x_name, y_name, *_ = [*names, *(f"column {n}" for n in range(len(names), 2))]
    if points.shape[1] == 2:
        return Layout(points, (x_name, y_name), same_units=same_units)
    heights = np.random.default_rng(0).random(len(points))
    note = "rows are spread upwards at random"
    return Layout(np.column_stack((points, heights)), (x_name, ""), note, same_units=False)


def _node_coordinates(source: NetworkSource) -> Layout | None:
    """From the attribute `pos`, as in NetworkX, or `x` and `y`, if every node has its own."""
    try:
        records = source.graph.nodes.values()
        xy = np.array([r["pos"] if "pos" in r else (r["x"], r["y"]) for r in records], float)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    is_usable = xy.shape == (len(records), 2) and np.isfinite(xy).all() and (xy != xy[0]).any()
    return Layout(xy, ("x", "y")) if is_usable else None


def _projection(result: Clustering) -> Layout | None:
    """Onto the first two principal components of the space that was clustered."""
    sites = result.model.linked
    if not isinstance(sites, PointSites) or is_sparse(rows := result.point_source.points):
        return None
    if not 2 <= sites.points.shape[1] <= _WIDEST_PROJECTED:
        return None
    space, center = sites.space, np.average(sites.points, axis=0, weights=sites.masses)
    centered = (sites.points - center) * np.sqrt(sites.masses)[:, None]
    variances, directions = np.linalg.eigh(centered.T @ centered)
    shares = variances[:-3:-1] / max(variances.sum(), 1e-300)
    if shares.sum() < _FAITHFUL_SHARE:
        return None
    plane = directions[:, :-3:-1]
    plane = plane * np.sign(plane[np.abs(plane).argmax(axis=0), [0, 1]])  # LAPACK's signs vary
    if space.scale is None and space.metric != "cosine":
        plane = plane / space.prescale  # back to the data's units

    def project(span: slice) -> Floats:
        return (space.embed(rows[span]) - center) @ plane

    xy = np.concatenate(map_blocks(project, len(rows), block_rows(rows)))
    first, second = (f"principal component {n + 1} ({abs(shares[n]):.0%})" for n in range(2))
    return Layout(
        xy, (first, second), f"{result.source.data.shape[1]:,} columns projected onto two"
    )


def _graph_layout(result: Clustering) -> Layout:
    """It knows nothing of the cut, so that no gap in it is put there by the labels."""
    sites, parts = result.model.linked, result.model.parts
    if sites is not result.model.sites:
        parts = result.subclusters[inverse(sites.of_row)]
    places = leaf_places(result.hierarchy.children)[parts]
    xy = _force_layout(sites.graph, np.argsort(places, kind="stable"))[sites.of_row]
    if isinstance(sites, CondensedSites):
        xy += np.random.default_rng(0).normal(0, _SITE_SPREAD, xy.shape)
    graph = "neighbour graph" if isinstance(sites, NeighborSites) else "graph"
    return Layout(xy, note=f"a layout of the {graph}: long distances mean little")


def _force_layout(graph: Graph, order: Ints) -> Floats:
    """In linear time, as in LargeVis (Tang et al., 2016): neighbours attract, random pairs repel.

    Nodes that are close together in `order` start close together.
    """
    graph = graph.renumbered(inverse(order))  # neighbours are then close in memory too
    xy = _START_WIDTH * (_hilbert_curve(graph.n_nodes) - 0.5)
    rounds = int(np.clip(_PULLS // graph.n_nodes, _FEWEST_ROUNDS, _MOST_ROUNDS))
    shares = np.cumsum(graph.weights / graph.degrees[graph.tails])
    _settle(graph.indptr, graph.indices, np.append(0.0, shares), xy, rounds)
    return xy[inverse(order)]


def _hilbert_curve(count: int) -> Floats:
    """Evenly spaced stops on a curve that fills the unit square, so any run of them is compact."""
    steps = ((np.arange(count) + 0.5) / count * 4**_CURVE_DEPTH).astype(np.int64)
    x = y = np.full(count, 0.5)
    for depth in range(_CURVE_DEPTH):
        quadrant = (steps >> 2 * depth) & 3
        x, y = (
            np.choose(quadrant, (y, x, 1 + x, 2 - y)),
            np.choose(quadrant, (x, 1 + y, 1 + y, 1 - x)),
        )
        x, y = x / 2, y / 2
    return np.column_stack((x, y))


@kernel
def _settle(indptr: Ints, indices: Ints, shares: Floats, xy: Floats, rounds: int) -> None:
    n_nodes, state = len(xy), 1
    # Few nodes are drawn large, so they must be kept apart.
    slack = _ROOMY_NODES / (_ROOMY_NODES / 2 + n_nodes)
    for done in range(rounds):
        rate = (1 - done / rounds) ** 2
        for node in range(n_nodes):
            x, y = xy[node, 0] * (1 - _GRAVITY * rate), xy[node, 1] * (1 - _GRAVITY * rate)
            if indptr[node] < indptr[node + 1]:
                draw = ((done + node) * _GOLDEN_RATIO) % 1  # spreads evenly over the rounds
                own = shares[indptr[node] : indptr[node + 1]]  # so heavy edges are drawn more often
                other = indices[indptr[node] + np.searchsorted(own[1:], own[0] + draw, "right")]
                dx, dy = xy[other, 0] - x, xy[other, 1] - y
                squared = dx * dx + dy * dy
                pull = 0.5 * rate * squared / ((slack + squared) * (1 + squared))
                xy[other, 0] -= pull * dx
                xy[other, 1] -= pull * dy
                x, y = x + pull * dx, y + pull * dy
            for _ in range(_PUSHES_PER_PULL):
                state = (state * 1103515245 + 12345) & 0x7FFFFFFF  # the C standard's generator
                other = (state * n_nodes) >> 31
                if other != node:
                    dx, dy = x - xy[other, 0], y - xy[other, 1]
                    squared = dx * dx + dy * dy
                    push = 0.5 * rate / ((0.01 + squared) * (1 + squared))
                    x, y = x + push * dx, y + push * dy
            xy[node, 0], xy[node, 1] = x, y
