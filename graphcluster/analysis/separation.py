"""Telling a real cluster from a slice: its border, beside the best line through its middle."""

from functools import cached_property

import numpy as np

from graphcluster.partitioning.metis import Bisector
from graphcluster.sites.sites import NeighborSites, Sites
from graphcluster.sites.weights import THREAD
from graphcluster.support.arrays import Ints, members

_CHANCE_GAP = 0.3  # under about one edge, a lighter cut is chance


class Separations:
    """From 0 to 1 for each cluster, worked out on demand by bisecting it.

    The border of a slice is no weaker than a cut through the slice itself, however few of its
    edges leave. This is Chameleon's relative interconnectivity, seen from one side.
    """

    def __init__(self, sites: Sites, labels: Ints, n_clusters: int) -> None:
        """Labels from `n_clusters` up are noise."""
        self._sites, self._labels, self._n_clusters = sites, labels, n_clusters
        self.between = sites.graph.contract(labels)
        self._halves: dict[int, tuple[float, float]] = {}

    def __getitem__(self, cluster: int) -> float:
        graph, between = self._sites.graph, self.between
        links = slice(between.indptr[cluster], between.indptr[cluster + 1])
        others, borders = between.indices[links], between.weights[links]
        is_spatial = isinstance(self._sites, NeighborSites)
        if borders.sum() <= THREAD * is_spatial:
            return float(len(self._members[cluster]) < graph.n_nodes)  # all is apart from nothing
        through, half = self._halve(cluster)
        if is_spatial:  # a border's weight is its area: compare it with the narrower side
            widths = [self._halve(o if o < self._n_clusters else cluster)[0] for o in others]
            necks = borders / (np.minimum(widths, through) + _CHANCE_GAP)
            return float(np.exp(-necks @ borders / borders.max()))
        # In a network, any two sets are linked in proportion to their volumes.
        volume = graph.degrees[self._members[cluster]].sum()
        outside = borders.sum() / volume / (graph.degrees.sum() - volume)
        inside = through / half / (volume - half) if through else 0
        return float(1 - outside / inside) if inside > outside else 0.0

    def _halve(self, cluster: int) -> tuple[float, float]:
        """The weight that a min-cut bisection cuts, and the volume of one side."""
        if cluster not in self._halves and len(own := self._members[cluster]) > 1:
            part, side = self._bisector.bisect(own)
            through = part.weights[side[part.tails] & ~side[part.indices]].sum()
            self._halves[cluster] = through, self._sites.graph.degrees[own[side]].sum()
        return self._halves.get(cluster, (0.0, 0.0))

    @cached_property
    def _members(self) -> list[Ints]:
        return members(self._labels)

    @cached_property
    def _bisector(self) -> Bisector:
        graph = self._sites.graph
        return Bisector(graph, np.ones(graph.n_nodes, np.int64), seed=0)
