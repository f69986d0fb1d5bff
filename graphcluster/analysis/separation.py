"""Telling a real cluster from a slice: its border, beside the best line through its middle."""

from functools import cached_property

import numpy as np

from graphcluster.partitioning.metis import Bisector
from graphcluster.sites.sites import NeighborSites, Sites
from graphcluster.sites.weights import THREAD
from graphcluster.support.arrays import Ints, members

_HALFWAY = 0.7  # the border, as a share of the cross-section, that scores one half
_CHANCE_GAP = 0.3  # under about one edge, a lighter cut is chance


class Separations:
    """From 0 to 1 for each cluster, worked out on demand by bisecting it.

    The border of a slice is no weaker than a cut through the slice itself, however few of its
    edges leave. This is Chameleon's relative interconnectivity, seen from one side.
    """

    def __init__(
        self, sites: Sites, labels: Ints, n_clusters: int, are_spots: bool = False
    ) -> None:
        """Labels from `n_clusters` up are noise. It counts as a neighbour only of hot spots."""
        self._are_spots = are_spots
        self._sites, self._labels, self._n_clusters = sites, labels, n_clusters
        self.between = sites.graph.contract(labels)
        self._volumes = np.bincount(labels, sites.graph.degrees)
        self._halves: dict[int, tuple[float, float]] = {}

    def __getitem__(self, cluster: int) -> float:
        sites, between = self._sites, self.between
        if self._are_spots and isinstance(sites, NeighborSites):
            return self._contrast(cluster, sites)
        links = slice(between.indptr[cluster], between.indptr[cluster + 1])
        is_cluster = between.indices[links] < self._n_clusters
        others = between.indices[links][is_cluster]
        border = between.weights[links][is_cluster | self._are_spots].sum()
        if border <= THREAD * isinstance(sites, NeighborSites):
            return float(len(self._members[cluster]) < sites.graph.n_nodes)  # or it is everything
        if isinstance(sites, NeighborSites):
            # A border's weight is its area: compare it with the narrower side's cross-section.
            own, *around = (self._cross_section(c, sites.dimension) for c in (cluster, *others))
            return float(1 / (1 + (border / min(own, sum(around)) / _HALFWAY) ** 2))
        # In a network, any two sets are linked in proportion to their volumes.
        (through, half), volume = self._halve(cluster), self._volumes[cluster]
        outside = border / volume / (self._volumes.sum() - volume)
        inside = through / half / (volume - half) if through else 0
        return float(1 - outside / inside) if inside > outside else 0.0

    def _contrast(self, spot: int, sites: NeighborSites) -> float:
        """A hot spot ends at a threshold and not in a valley, so ask how far the density falls."""
        own, graph = self._members[spot], sites.graph
        around = np.setdiff1d(
            np.concatenate([graph.indices[slice(*graph.indptr[s : s + 2])] for s in own]), own
        )
        if not len(around):
            return float(len(own) < graph.n_nodes)
        inside = np.average(sites.spacing[own], weights=sites.masses[own])
        return float(1 - np.exp(min(0, sites.dimension * (inside - sites.spacing[around].mean()))))

    def _cross_section(self, cluster: int, dimension: float) -> float:
        """In many dimensions a cluster has groups within it, so its bisection says only half.

        The other half is what a compact cloud of its weight would have.
        """
        inner = max(self._volumes[cluster] - self.between.degrees[cluster], 0) / 2
        compact = (inner + _CHANCE_GAP) ** (1 - 1 / dimension)
        measured, trust = self._halve(cluster)[0] + _CHANCE_GAP, np.clip(2 / dimension, 0.5, 1)
        return float(measured**trust * compact ** (1 - trust))

    def _halve(self, cluster: int) -> tuple[float, float]:
        """The weight that a min-cut bisection cuts, and the volume of one side."""
        if cluster not in self._halves and len(own := self._members[cluster]) > 1:
            part, side = self._bisector.bisect(own)
            through = part.weights_across(side).sum()
            self._halves[cluster] = through, self._sites.graph.degrees[own[side]].sum()
        return self._halves.get(cluster, (0.0, 0.0))

    @cached_property
    def _members(self) -> list[Ints]:
        return members(self._labels)

    @cached_property
    def _bisector(self) -> Bisector:
        graph = self._sites.graph
        return Bisector(graph, np.ones(graph.n_nodes, np.int64), seed=0)
