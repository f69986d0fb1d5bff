"""The shrinking graph of clusters, with running totals for every cluster that ever exists."""

from __future__ import annotations

import numpy as np

from graphcluster.chameleon.partitioning.metis import Bisector
from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import (
    Floats,
    Ints,
    group_by,
    sum_by,
    sum_rows_by,
    without_rounding_noise,
)
from graphcluster.support.runtime import kernel

# The columns of a table of links between clusters.
LINK_WIDTH = 9
LEFT, RIGHT, WEIGHT, EDGES, SPACING_SUM, CONTACT_WEIGHT, CONTACT, SADDLE, BORDER = range(LINK_WIDTH)

_CHEAP_BISECTION = 1000  # edges
_MOST_GROWTH = 1.2  # in edges, before METIS bisects a network's cluster again


class Clusters:
    """Clusters 0 to `n_leaves - 1` are the sub-clusters; each merge adds the next number.

    `graph` has the edges of `sites.graph`, with the weights that the strategy chose.
    """

    def __init__(self, sites: Sites, graph: Graph, parts: Ints, seed: int) -> None:
        self.sites, self.graph, self.parts = sites, graph, parts
        self.n_leaves = self.count = int(parts.max()) + 1
        self._site_order, self._site_starts = group_by(parts)
        self._bisector = Bisector(graph, np.ones(graph.n_nodes, np.int64), seed)
        self._bisections: Floats | None = None
        # For large clusters of a network: the cut's weight and edges, and how far each may grow.
        self._extensible: dict[int, tuple[float, int, float]] = {}
        self._sides = np.zeros(graph.n_nodes, bool)

        n_ids = 2 * self.n_leaves - 1
        self.sizes, self.volumes, self.spacing_sums = self._sums = np.zeros((3, n_ids))
        self.inner_weights, self.inner_edges = self._inner = np.zeros((2, n_ids))
        self.widths, self.peak_spacings = self._extremes = np.zeros((2, n_ids))
        self.means = np.zeros((n_ids, sites.coordinates.shape[1]))
        self.total_volume = float(graph.degrees.sum()) or 1.0
        self._link_leaves()

        self.is_live = np.arange(n_ids) < self.n_leaves
        self._merged_into = np.arange(n_ids)
        self._slots = np.zeros(n_ids, np.int64)
        self._merged_links: dict[int, Floats] = {}
        self._main_leaf = np.arange(n_ids)  # reached by always descending into the larger side
        self.merges = np.zeros((self.n_leaves - 1, LINK_WIDTH))  # the link that each merge closed

    def _link_leaves(self) -> None:
        graph, parts, leaves = self.graph, self.parts, slice(self.n_leaves)
        sites, spacing_sums = self.sites, np.zeros(len(graph.weights))
        degrees = graph.degrees
        volumes = self.volumes[leaves] = np.bincount(parts, degrees)
        if isinstance(sites, NeighborSites):
            spacing_sums = graph.weights * sites.edge_spacing
            self.spacing_sums[leaves] = np.bincount(parts, degrees * sites.smooth_spacing)
            # A density peak is an extreme of many noisy values, so it is smoothed twice.
            spacing = sites.graph.local_mean(sites.smooth_spacing)
            self.peak_spacings[leaves] = np.bincount(parts, spacing) / np.diff(self._site_starts)
        values = graph.weights, np.ones(len(graph.weights)), spacing_sums
        self._link_starts, others, between, inside = graph.sum_by_groups(parts, *values)

        self.leaf_graph = Graph(self._link_starts, others, between[:, 0].copy())
        self.leaf_links = np.zeros((len(others), LINK_WIDTH))
        self.leaf_links[:, LEFT], self.leaf_links[:, RIGHT] = self.leaf_graph.tails, others
        self.leaf_links[:, WEIGHT : WEIGHT + between.shape[1]] = between
        self.leaf_links[:, SADDLE] = self.leaf_links[:, SPACING_SUM] / between[:, 0]
        self.leaf_links[:, BORDER] = self.leaf_links[:, SADDLE]
        self.leaf_links[:, CONTACT_WEIGHT] = between[:, 0]
        self.leaf_links[:, CONTACT] = self.leaf_graph.tails * self.n_leaves + others

        self.sizes[leaves] = np.bincount(parts, self.sites.masses)
        sums = sum_rows_by(parts, sites.coordinates * sites.masses[:, None])
        self.means[leaves] = sums / self.sizes[leaves, None]
        self.inner_weights[leaves], self.inner_edges[leaves] = inside.T[:2] / 2
        # A compact group of n sites has about √n of them across; light sites hardly count.
        per_root = np.sqrt(np.bincount(parts, degrees**2)) / np.maximum(volumes, 1e-300)
        self.widths[leaves] = self.inner_weights[leaves] * per_root

    def live(self) -> Ints:
        return np.flatnonzero(self.is_live)

    def linked(self) -> Ints:
        """The live clusters that have a neighbour."""
        tails, heads = self.current(self.leaf_graph.tails), self.current(self.leaf_graph.indices)
        return np.flatnonzero(np.bincount(tails[tails != heads]))

    def current(self, ids: Ints) -> Ints:
        """The live cluster that holds each of `ids`."""
        return _all_current(self._merged_into, ids)

    def links_of(self, cluster: int) -> Floats:
        """One row for each live cluster that is adjacent to `cluster`."""
        stored = self._stored_links(cluster)
        return _gather_links(stored, stored[:0], cluster, self._merged_into, self._slots)

    def _stored_links(self, cluster: int) -> Floats:
        """Links as of the cluster's creation; the far ends may have merged since."""
        if cluster >= self.n_leaves:
            return self._merged_links[cluster]
        return self.leaf_links[self._link_starts[cluster] : self._link_starts[cluster + 1]]

    def links_between(self, cluster: int, others: Ints) -> Floats:
        """One row for each of `others`, in ascending order; zeros where there is no edge."""
        adjacent, links = self.links_of(cluster), np.zeros((len(others), LINK_WIDTH))
        adjacent = adjacent[np.isin(adjacent[:, RIGHT], others)]
        links[np.searchsorted(others, adjacent[:, RIGHT])] = adjacent
        return links

    def merge(self, left: int, right: int) -> Floats:
        """Make cluster `self.count` from two live ones, and return its links."""
        new, record = self.count, self.merges[self.count - self.n_leaves]
        left_links, right_links = self._stored_links(left), self._stored_links(right)
        _close_link(
            left_links, left, right, new, record,
            self._sums, self._inner, self._extremes, self.means, self._merged_into,
            self._main_leaf, self.is_live,
        )  # fmt: skip
        links = _gather_links(left_links, right_links, new, self._merged_into, self._slots)
        self._merged_links.pop(left, None)
        self._merged_links.pop(right, None)
        self._merged_links[new] = links
        self.count += 1
        return links

    def members(self, cluster: int) -> Ints:
        """The sites of any cluster, past or present, in ascending order."""
        runs, pending = [], [int(cluster)]
        while pending:
            node = pending.pop()
            if node < self.n_leaves:
                runs.append(self._site_order[self._site_starts[node] : self._site_starts[node + 1]])
            else:
                pending += map(int, self.merges[node - self.n_leaves, :2])
        return np.sort(np.concatenate(runs))

    @property
    def has_bisections(self) -> bool:
        return self._bisections is not None

    def bisections(self, ids: Ints) -> tuple[Floats, Floats]:
        """The total and mean weight that a min-cut bisection cuts, once for each cluster."""
        if self._bisections is None:
            self._bisections = np.full((2, len(self.sizes)), np.nan)
        totals, means = self._bisections
        for cluster in set(ids[np.isnan(totals[ids])].tolist()):
            totals[cluster] = means[cluster] = 0
            if self.inner_edges[cluster]:
                total, count = self._extend_bisection(cluster) or self._bisect(cluster)
                totals[cluster], means[cluster] = total, total / max(1, count)
        return totals[ids], means[ids]

    def _bisect(self, cluster: int) -> tuple[float, int]:
        """The weight and count of the edges that METIS cuts."""
        sites, n_edges = self.members(cluster), self.inner_edges[cluster]
        part, side = self._bisector.bisect(sites)
        cut = part.weights_across(side)
        is_network = not isinstance(self.sites, NeighborSites)
        if is_network and self.is_live[cluster] and n_edges > _CHEAP_BISECTION:
            self._sides[sites] = side
            self._extensible[cluster] = cut.sum(), len(cut), _MOST_GROWTH * n_edges
        return cut.sum(), len(cut)

    def _extend_bisection(self, cluster: int) -> tuple[float, int] | None:
        """If the cluster is a bisected one and a little more, that joins the side that suits it.

        A hub takes in thousands of small neighbours, and METIS after each would be quadratic.
        """
        if cluster < self.n_leaves or not self.is_live[cluster]:
            return None
        children = self.merges[cluster - self.n_leaves, :2].astype(np.int64).tolist()
        small, large = sorted(children, key=self.inner_edges.__getitem__)
        self._extensible.pop(small, None)
        total, count, most_edges = self._extensible.pop(large, (0.0, 0, 0.0))
        if self.inner_edges[cluster] > most_edges:
            return None
        graph, added = self.graph, self.members(small)
        edges = np.concatenate([np.arange(*graph.indptr[site : site + 2]) for site in added])
        heads = graph.indices[edges]
        edges = edges[(self.current(self.parts[heads]) == cluster) & ~np.isin(heads, added)]
        sides = self._sides[graph.indices[edges]]
        pulls = without_rounding_noise(sum_by(sides, graph.weights[edges]))
        self._sides[added] = side = pulls.argmax()
        cut = graph.weights[edges[sides != side]]
        self._extensible[cluster] = total + cut.sum(), count + len(cut), most_edges
        return self._extensible[cluster][:2]


@kernel(inline="always")
def _current(merged_into: Ints, cluster: int) -> int:
    while merged_into[cluster] != cluster:
        merged_into[cluster] = merged_into[merged_into[cluster]]
        cluster = merged_into[cluster]
    return cluster


@kernel
def _all_current(merged_into: Ints, ids: Ints) -> Ints:
    current = np.empty(len(ids), np.int64)
    for index in range(len(ids)):
        current[index] = _current(merged_into, ids[index])
    return current


@kernel(inline="always")
def _add_link(total: Floats, link: Floats) -> None:
    if total[EDGES] == 0 or link[SADDLE] < total[SADDLE]:
        total[SADDLE] = link[SADDLE]
    for column in range(WEIGHT, SPACING_SUM + 1):
        total[column] += link[column]
    total[BORDER] = total[SPACING_SUM] / max(total[WEIGHT], 1e-300)
    if link[CONTACT_WEIGHT] > total[CONTACT_WEIGHT]:
        total[CONTACT_WEIGHT], total[CONTACT] = link[CONTACT_WEIGHT], link[CONTACT]


@kernel
def _gather_links(
    first: Floats, second: Floats, cluster: int, merged_into: Ints, slots: Ints
) -> Floats:
    """Add up links by the live cluster at their far end. `slots` is zero before and after."""
    gathered = np.zeros((len(first) + len(second), LINK_WIDTH), np.float64)
    count = 0
    for index in range(len(gathered)):
        link = first[index] if index < len(first) else second[index - len(first)]
        other = _current(merged_into, int(link[RIGHT]))
        if other != cluster:
            if slots[other] == 0:
                gathered[count, LEFT], gathered[count, RIGHT] = cluster, other
                count += 1
                slots[other] = count
            _add_link(gathered[slots[other] - 1], link)
    for index in range(count):
        slots[int(gathered[index, RIGHT])] = 0
    return gathered[:count]


@kernel
def _close_link(
    left_links: Floats,
    left: int,
    right: int,
    new: int,
    record: Floats,
    sums: Floats,
    inner: Floats,
    extremes: Floats,
    means: Floats,
    merged_into: Ints,
    main_leaf: Ints,
    is_live: np.ndarray,
) -> None:
    record[LEFT], record[RIGHT] = left, right
    record[CONTACT] = main_leaf[left] * ((len(main_leaf) + 1) // 2) + main_leaf[right]
    for index in range(len(left_links)):
        if _current(merged_into, int(left_links[index, RIGHT])) == right:
            _add_link(record, left_links[index])
    for row in range(len(sums)):
        sums[row, new] = sums[row, left] + sums[row, right]
    for row in range(len(inner)):
        inner[row, new] = inner[row, left] + inner[row, right] + record[WEIGHT + row]
    extremes[0, new] = max(extremes[0, left], extremes[0, right], record[WEIGHT])
    extremes[1, new] = min(extremes[1, left], extremes[1, right])
    share = sums[0, right] / sums[0, new]
    for column in range(means.shape[1]):
        means[new, column] = (1 - share) * means[left, column] + share * means[right, column]
    main_leaf[new] = main_leaf[left if sums[0, left] >= sums[0, right] else right]
    merged_into[left] = merged_into[right] = new
    is_live[left], is_live[right], is_live[new] = False, False, True
