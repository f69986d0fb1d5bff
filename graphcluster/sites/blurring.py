"""Linking the rows of a table across the steps that its discrete columns leave between them."""

from collections.abc import Callable

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.sites.sites import MeasuredSites
from graphcluster.support.arrays import Floats, Ints

_FEWEST_POINTS = 2000  # with fewer sites, one of many rows is spread as several points


def link_blurred(
    points: Floats,
    blur: Floats,
    masses: np.ndarray,
    of_row: Ints,
    link: Callable[[Floats, np.ndarray], MeasuredSites],
) -> MeasuredSites:
    """`link` the points as if each row were moved at random by up to about one step.

    A gap that a single cell accounts for closes. One on which several columns agree stays open.
    The lengths of the edges are left for the caller to measure.
    """
    spare = max(0, _FEWEST_POINTS - len(points)) / masses.sum()
    copies = np.minimum(1 + masses * spare, np.maximum(masses, 1)).astype(np.int64)
    owners = np.repeat(np.arange(len(points)), copies)
    noise = np.random.default_rng(0).normal(size=(len(owners), len(blur)))
    spread = link(points[owners] + np.einsum("ij,jk->ik", noise, blur), (masses / copies)[owners])
    tails, heads, weights = spread.graph.contract(owners).edges()
    graph = Graph.from_edges(len(points), tails, heads, weights)
    spacing = np.bincount(owners, spread.spacing) / copies
    return MeasuredSites(graph, masses, of_row, spacing, spread.dimension, weights, spread.unit)
