"""Where each row or node is drawn, and in which colour."""

from functools import cache
from typing import NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.tree import leaf_places
from graphcluster.chameleon.sites.sites import CondensedSites, NeighborSites, PointSites
from graphcluster.data.inputs.source import NetworkSource, PointSource, TableSource
from graphcluster.data.tables.columns import LONGITUDE, NUMBER, NUMERIC_KINDS
from graphcluster.data.tables.scales import east_of, emptiest_meridian
from graphcluster.support.arrays import Floats, Ints, block_rows, inverse, is_sparse
from graphcluster.support.runtime import kernel, map_blocks

_FAITHFUL_SHARE = 0.8  # of the variance: a projection that keeps less piles clusters on each other
_WIDEST_PROJECTED = 1000  # columns
_SITE_SPREAD = 0.1
_MOST_STRETCH = 5.0
_PULLS = 1_200_000  # in all; each round pulls every node once
_FEWEST_ROUNDS, _MOST_ROUNDS = 60, 400  # groups come apart in 60, and one cloud looks round in 400
_PUSHES_PER_PULL = 4
_START_WIDTH = 16.0
_GRAVITY = 0.0012  # keeps islands near each other, so that they can be drawn large
_ROOMY_NODES = 300
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_CURVE_DEPTH = 12

NOISE_COLOR = (184, 184, 184)
# The most distinct come first, as the largest clusters take them.
_PALETTE = (
    "2a6fbb", "f28a1e", "2fa35a", "d6333f", "8e5bc7", "1fbfcf", "e0c016",
    "f07cc0", "8a5530", "1b2f73", "9bd13c", "a3166e", "0b6660", "86b4f5",
    "ffab91", "737a12", "c9a5ee", "74dcb0", "6e1420", "e022d8",
)  # fmt: skip
_CHOSEN = 200  # beyond this many, no eye tells colours apart
_SENSITIVITY = np.array([2, 4, 3])  # of the eye to red, green and blue


class Layout(NamedTuple):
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


def layout(result: Clustering) -> Layout:
    """The data's own coordinates, or else a faithful projection, or else a graph layout."""
    result.source.check_unchanged()
    return _own_coordinates(result) or _projection(result) or _graph_layout(result)


def _own_coordinates(result: Clustering) -> Layout | None:
    """If no more than two numbers place the rows. An empty cell is drawn in the margin."""
    source, options = result.source, result.model.options
    if isinstance(source, NetworkSource):
        return _node_coordinates(source)
    if not isinstance(source, PointSource):
        return None
    is_map, same_units = options.metric == "haversine", options.standardize in ("auto", False)
    if isinstance(source, TableSource) and (preparation := source.table.preparation):
        columns, weights = source.used, preparation.weights
        counted = [p for p, weight in enumerate(weights) if weight or len(columns) <= 2]
        shown = [position for position in counted if columns[position].kind in NUMERIC_KINDS]
        if not 0 < len(shown) <= 2 or min(len(counted), preparation.n_dimensions) > len(shown):
            return None
        is_map |= columns[shown[0]].kind != NUMBER
        same_units &= not np.ptp(preparation.scales.spreads[shown])
    elif source.points.shape[1] <= 2:
        columns, shown = source.used, list(range(source.points.shape[1]))
    else:
        return None
    if is_map and columns[shown[0]].kind != LONGITUDE:
        shown.reverse()
    points = (source.data.toarray() if is_sparse(source.data) else source.data)[:, shown]
    points = points.astype(float)
    if columns[shown[0]].kind == LONGITUDE:
        points[:, 0] = east_of(points[:, 0], emptiest_meridian(points[:, 0]))
    is_empty, low, high = np.isnan(points), np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    points = np.where(is_empty, low - np.where(low < high, high / 10 - low / 10, 1), points)
    notes = ["empty cells are drawn in the margin"] if is_empty.any() else []
    titles = source.columns or (("latitude", "longitude") if is_map else ("column 0", "column 1"))
    across, up = str(titles[shown[0]]), str(titles[shown[-1]])
    if len(shown) == 2:
        return Layout(points, (across, up), "; ".join(notes), is_map or same_units)
    points = np.column_stack((points, np.random.default_rng(0).random(len(points))))
    note = "; ".join(["rows are spread upwards at random", *notes])
    return Layout(points, (across, ""), note, same_units=False)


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
    note = f"{result.source.data.shape[1]:,} columns projected onto two"
    return Layout(xy, (first, second), note)


def _graph_layout(result: Clustering) -> Layout:
    """A force-directed layout. It ignores the labels, so any gap in it comes from the data."""
    sites, parts = result.model.linked, result.model.parts
    if sites is not result.model.sites:
        parts = result.subclusters[inverse(sites.of_row)]
    # Nodes that are close in the hierarchy start close together, and are close in memory too.
    places = inverse(np.argsort(leaf_places(result.hierarchy.children)[parts], kind="stable"))
    graph = sites.graph.renumbered(places)
    xy = _START_WIDTH * (_hilbert_curve(graph.n_nodes) - 0.5)
    rounds = int(np.clip(_PULLS // graph.n_nodes, _FEWEST_ROUNDS, _MOST_ROUNDS))
    shares = np.cumsum(graph.weights / graph.degrees[graph.tails])
    _settle(graph.indptr, graph.indices, np.append(0.0, shares), xy, rounds)
    xy = xy[places[sites.of_row]]
    if isinstance(sites, CondensedSites):
        xy += np.random.default_rng(0).normal(0, _SITE_SPREAD, xy.shape)
    kind = "neighbour graph" if isinstance(sites, NeighborSites) else "graph"
    return Layout(xy, note=f"a layout of the {kind}: long distances mean little")


def _hilbert_curve(count: int) -> Floats:
    """Evenly spaced stops on a curve that fills the unit square, so any run of them is compact."""
    steps = ((np.arange(count) + 0.5) / count * 4**_CURVE_DEPTH).astype(np.int64)
    x = y = np.full(count, 0.5)
    for depth in range(_CURVE_DEPTH):
        quadrant = (steps >> 2 * depth) & 3
        across = np.choose(quadrant, (y, x, 1 + x, 2 - y))
        x, y = across / 2, np.choose(quadrant, (x, 1 + y, 1 + y, 1 - x)) / 2
    return np.column_stack((x, y))


@kernel
def _settle(indptr: Ints, indices: Ints, shares: Floats, xy: Floats, rounds: int) -> None:
    """As in LargeVis (Tang et al., 2016): neighbours attract, and random pairs repel."""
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


def rgb(labels: Ints | list[int]) -> np.ndarray:
    """Red, green and blue from 0 to 255 for each label. Noise, which is -1, is grey."""
    # After the table, it is gone through again in slightly other shades.
    turns, places = np.divmod(np.asarray(labels, np.int64), _CHOSEN)
    colors = _colors()[places] ^ (turns[:, None] >> (0, 4, 8) & 15)
    return np.where(turns[:, None] < 0, NOISE_COLOR, colors).astype(np.uint8)


def hex_codes(labels: Ints | list[int]) -> list[str]:
    return ["#" + color.tobytes().hex() for color in rgb(labels)]


@cache
def _colors() -> Ints:
    """The palette, and then each time the colour that is least like all before it."""
    table = [np.frombuffer(bytes.fromhex(code), np.uint8).astype(int) for code in _PALETTE]
    grid = np.indices((15, 15, 15)).reshape(3, -1).T * 16 + 9
    spare = grid[(np.ptp(grid, axis=1) > 60) & (grid @ _SENSITIVITY < 9 * 190)]  # not grey or pale
    gaps = np.min([(spare - color) ** 2 @ _SENSITIVITY for color in table], axis=0)
    while len(table) < _CHOSEN:
        table.append(spare[gaps.argmax()])
        gaps = np.minimum(gaps, (spare - table[-1]) ** 2 @ _SENSITIVITY)
    return np.array(table)
