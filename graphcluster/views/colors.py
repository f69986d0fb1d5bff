"""Colours for clusters, such that neighbours differ. Grey is kept for noise."""

from __future__ import annotations

import colorsys
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from graphcluster.graph.csr import Graph
from graphcluster.neighbors.search import nearest_others
from graphcluster.sites.sites import PointSites
from graphcluster.support.arrays import Ints, is_sparse
from graphcluster.views.sites import site_labels

if TYPE_CHECKING:
    from graphcluster.pipeline import Model
    from graphcluster.result import Result

Colors = NDArray[np.uint8]

NOISE_COLOR = (184, 184, 184)
# The most distinct come first, as the largest clusters take them.
_PALETTE = (
    "2a6fbb", "f28a1e", "2fa35a", "d6333f", "8e5bc7", "1fbfcf", "e0c016",
    "f07cc0", "8a5530", "1b2f73", "9bd13c", "a3166e", "0b6660", "86b4f5",
    "ffab91", "737a12", "c9a5ee", "74dcb0", "6e1420", "e022d8",
)  # fmt: skip
_NEAREST_CLUSTERS = 6


def cluster_colors(result: Result) -> Colors:
    """Red, green and blue from 0 to 255, one row for each cluster."""
    return rgb(cluster_color_numbers(result))


def colors_with_noise(result: Result) -> Colors:
    """As `cluster_colors`, with grey last: the row for both -1 and `n_clusters`."""
    return np.vstack([cluster_colors(result), NOISE_COLOR]).astype(np.uint8)


def rgb(numbers: Ints) -> Colors:
    """The colours with these numbers. Past the palette, hues go on round the colour wheel."""
    table = [tuple(bytes.fromhex(code)) for code in _PALETTE]
    for number in range(len(table), int(numbers.max(initial=0)) + 1):
        hue, saturation, value = number * np.sqrt([5, 2, 3]) % 1
        color = colorsys.hsv_to_rgb(hue, 0.45 + saturation / 2, 0.55 + 0.4 * value)
        table.append(tuple(round(255 * part) for part in color))
    return np.array(table, np.uint8)[numbers]


def hex_codes(colors: Colors) -> list[str]:
    return ["#" + color.tobytes().hex() for color in colors]


def cluster_color_numbers(result: Result, wishes: Ints | None = None) -> Ints:
    return color_numbers(result.model, site_labels(result), wishes)[: result.n_clusters]


def color_numbers(model: Model, labels: Ints, wishes: Ints | None = None) -> Ints:
    """A colour number for each group of sites. No colour repeats until the palette is used up.

    A group keeps the number in `wishes`, unless that is -1 or a neighbour has it.
    """
    neighbors = _neighbors(model, labels)
    wishes = np.full(neighbors.n_nodes, -1) if wishes is None else wishes
    numbers, uses = np.full(neighbors.n_nodes, -1), [0] * len(_PALETTE)
    for group in np.argsort(wishes < 0, kind="stable").tolist():
        around = neighbors.indices[neighbors.indptr[group] : neighbors.indptr[group + 1]]
        taken = {-1, *numbers[around].tolist()}
        least_used = sorted(range(len(uses)), key=uses.__getitem__)
        choices = chain([int(wishes[group])], least_used, count(len(uses)))
        numbers[group] = number = next(choice for choice in choices if choice not in taken)
        if number < len(uses):
            uses[number] += 1
    return numbers


def _neighbors(model: Model, labels: Ints) -> Graph:
    """Links the groups that share an edge or that lie near each other."""
    sites, n_groups = model.sites, int(labels.max()) + 1
    tails, heads, _ = sites.graph.contract(labels).edges()
    points = sites.points if isinstance(sites, PointSites) else None
    if n_groups > len(_PALETTE) and points is not None and not is_sparse(points):
        sums = np.column_stack([np.bincount(labels, column) for column in points.T])
        nearest = nearest_others(sums / np.bincount(labels)[:, None], _NEAREST_CLUSTERS, False)
        groups, ranks = np.nonzero(nearest.indices >= 0)
        tails, heads = np.append(tails, groups), np.append(heads, nearest.indices[groups, ranks])
    return Graph.from_edges(n_groups, tails, heads, np.ones(len(tails)))
