"""The shrinking graph of clusters, with running totals for every cluster that ever exists."""

from functools import cached_property, partial

import numpy as np

from graphcluster.chameleon.partitioning.metis import Bisector
from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import (
    Arrays,
    Floats,
    Ints,
    members,
    run_starts,
    sum_by,
    sum_rows_by,
    without_rounding_noise,
)
from graphcluster.support.runtime import inner_kernel, kernel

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
        n_ids, leaves = 2 * self.n_leaves - 1, slice(self.n_leaves)
        self._bisector = Bisector(graph, np.ones(graph.n_nodes, np.int64), seed)
        self._bisections = np.full((2, n_ids), np.nan)
        # For large clusters of a network: the cut's weight and edges, and how far each may grow.
        self._extensible: dict[int, tuple[float, int, float]] = {}
        self._sides = np.zeros(graph.n_nodes, bool)

        self.leaf_graph, n_edges, inside = graph.sum_by_groups(parts)
        tails, heads, cuts = self.leaf_graph.tails, self.leaf_graph.indices, self.leaf_graph.weights
        links = self.leaf_links = np.zeros((len(cuts), LINK_WIDTH))
        links[:, LEFT], links[:, RIGHT], links[:, EDGES] = tails, heads, n_edges
        links[:, WEIGHT] = links[:, CONTACT_WEIGHT] = cuts
        links[:, CONTACT] = tails * self.n_leaves + heads

        total = partial(sum_by, parts, minlength=n_ids)  # with room for the merged clusters
        self.sizes, self.volumes = total(sites.masses), total(graph.degrees)
        self.total_volume = float(graph.degrees.sum()) or 1.0
        self.inner_weights, self.inner_edges = np.zeros((2, n_ids))
        self.inner_weights[leaves], self.inner_edges[leaves] = inside
        self.means = np.zeros((n_ids, sites.coordinates.shape[1]))
        sums = sum_rows_by(parts, sites.coordinates * sites.masses[:, None])
        self.means[leaves] = sums / self.sizes[leaves, None]
        # A compact group of n sites has about √n of them across; light sites hardly count.
        per_root = np.sqrt(total(graph.degrees**2)) / np.maximum(self.volumes, 1e-300)
        self.widths = self.inner_weights * per_root
        self.spacing_sums, self.peak_spacings = np.zeros((2, n_ids))
        if isinstance(sites, NeighborSites):
            spaced = graph.with_weights(graph.weights * sites.edge_spacing)
            links[:, SPACING_SUM] = spaced.contract(parts).weights
            links[:, SADDLE] = links[:, BORDER] = links[:, SPACING_SUM] / (cuts + 1e-300)
            self.spacing_sums = total(graph.degrees * sites.smooth_spacing)
            # A density peak is an extreme of many noisy values, so it is smoothed twice.
            spacing = sites.graph.local_mean(sites.smooth_spacing)
            self.peak_spacings[leaves] = sum_by(parts, spacing) / np.bincount(parts)

        # A cluster's links are a span of the store. Their far ends may have merged since.
        spans, starts = np.zeros((2, n_ids + 1), np.int64), self.leaf_graph.indptr
        spans[:, leaves] = starts[:-1], starts[1:]
        self._merged_into, self._slots = np.arange(n_ids), np.zeros(n_ids, np.int64)
        self._stored, self._used = (links, spans, self._merged_into), len(links)
        self.is_live = np.arange(n_ids) < self.n_leaves
        self._main_leaf = np.arange(n_ids)  # reached by always descending into the larger side
        self.merges = np.zeros((self.n_leaves - 1, LINK_WIDTH))  # the link that each merge closed

    def live(self) -> Ints:
        return np.flatnonzero(self.is_live)

    def current(self, ids: Ints) -> Ints:
        """The live cluster that holds each of `ids`."""
        ids = ids.astype(np.int64)
        _make_current(self._merged_into, ids)
        return ids

    def links_of(self, ids: Ints) -> Floats:
        """For each of these live clusters in turn, a row for each cluster that is adjacent."""
        return self._gather(np.column_stack((ids, np.full(len(ids), -1))), ids)

    def _gather(self, sources: Ints, targets: Ints) -> Floats:
        """Give each target the links of two sources, and return them."""
        store, spans, merged_into = self._stored
        while (end := _gather_links(self._stored, sources, targets, self._slots, self._used)) < 0:
            # Move the links that are still in use to a new store, with as much room again.
            starts = run_starts(lengths := spans[1] - spans[0])
            kept = store[np.arange(starts[-1]) + (spans[0] - starts[:-1]).repeat(lengths)]
            store = np.empty((2 * len(kept) + self.count, LINK_WIDTH))
            store[: len(kept)], spans[:] = kept, (starts[:-1], starts[1:])
            self._stored, self._used = (store, spans, merged_into), len(kept)
        start, self._used = self._used, end
        return store[start:end]

    def links_between(self, cluster: int, others: Ints) -> Floats:
        """One row for each of `others`, in ascending order; zeros where there is no edge."""
        adjacent, links = self.links_of(np.array([cluster])), np.zeros((len(others), LINK_WIDTH))
        adjacent = adjacent[np.isin(adjacent[:, RIGHT], others)]
        links[np.searchsorted(others, adjacent[:, RIGHT])] = adjacent
        return links

    def merge(self, pairs: Ints) -> Floats:
        """Make the next clusters, each from a row of two live ones, and return their links."""
        made = np.arange(self.count, self.count + len(pairs))
        records, self.count = self.merges[self.count - self.n_leaves :], self.count + len(pairs)
        sums = self.inner_weights, self.inner_edges, self.sizes, self.volumes, self.spacing_sums
        rest = self.widths, self.peak_spacings, self.means, self._main_leaf, self.is_live
        _close_links(self._stored, pairs, made, records, sums, rest)
        return self._gather(pairs, made)

    @cached_property
    def _leaf_sites(self) -> list[Ints]:
        return members(self.parts)

    def members(self, cluster: int) -> Ints:
        """The sites of any cluster, past or present, in ascending order."""
        runs, pending = [], [int(cluster)]
        while pending:
            node = pending.pop()
            if node < self.n_leaves:
                runs.append(self._leaf_sites[node])
            else:
                pending += map(int, self.merges[node - self.n_leaves, :2])
        return np.sort(np.concatenate(runs))

    @property
    def has_bisections(self) -> bool:
        return not np.isnan(self._bisections).all()

    def bisections(self, ids: Ints) -> tuple[Floats, Floats]:
        """The total and mean weight that a min-cut bisection cuts, once for each cluster."""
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
        cut = part.weights[side[part.tails] & ~side[part.indices]]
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
        pulls = without_rounding_noise(sum_by(sides, graph.weights[edges], minlength=2))
        self._sides[added] = side = pulls.argmax()
        cut = graph.weights[edges[sides != side]]
        self._extensible[cluster] = total + cut.sum(), count + len(cut), most_edges
        return self._extensible[cluster][:2]


@inner_kernel
def _current(merged_into: Ints, cluster: int) -> int:
    while merged_into[cluster] != cluster:
        merged_into[cluster] = merged_into[merged_into[cluster]]
        cluster = merged_into[cluster]
    return cluster


@kernel
def _make_current(merged_into: Ints, ids: Ints) -> None:
    for index in range(len(ids)):
        ids[index] = _current(merged_into, ids[index])


@inner_kernel
def _add_link(totals: Floats, total: int, store: Floats, link: int) -> None:
    if totals[total, EDGES] == 0 or store[link, SADDLE] < totals[total, SADDLE]:
        totals[total, SADDLE] = store[link, SADDLE]
    for column in range(WEIGHT, SPACING_SUM + 1):
        totals[total, column] += store[link, column]
    totals[total, BORDER] = totals[total, SPACING_SUM] / (totals[total, WEIGHT] + 1e-300)
    if store[link, CONTACT_WEIGHT] > totals[total, CONTACT_WEIGHT]:
        totals[total, CONTACT_WEIGHT] = store[link, CONTACT_WEIGHT]
        totals[total, CONTACT] = store[link, CONTACT]


@kernel
def _gather_links(stored: Arrays, sources: Ints, targets: Ints, slots: Ints, used: int) -> int:
    """Add up links by the live cluster at their far end. Returns their end, or -1 for no room.

    `slots` is zero before and after.
    """
    store, spans, merged_into = stored
    needed = used
    for turn in range(len(targets)):
        for source in sources[turn, 0], sources[turn, 1]:
            needed += spans[1, source] - spans[0, source]
    if needed > len(store):
        return -1
    for turn in range(len(targets)):
        start, target = used, targets[turn]
        for source in sources[turn, 0], sources[turn, 1]:
            for link in range(spans[0, source], spans[1, source]):
                other = _current(merged_into, int(store[link, RIGHT]))
                if other != target and slots[other]:
                    _add_link(store, slots[other] - 1, store, link)
                elif other != target:
                    for column in range(LINK_WIDTH):
                        store[used, column] = store[link, column]
                    store[used, LEFT], store[used, RIGHT] = target, other
                    slots[other] = used = used + 1
            spans[1, source] = spans[0, source]
        spans[0, target], spans[1, target] = start, used
        for link in range(start, used):
            slots[int(store[link, RIGHT])] = 0
    return used


@kernel
def _close_links(
    stored: Arrays, pairs: Ints, made: Ints, records: Floats, sums: Arrays, rest: Arrays
) -> None:
    """Record the link between each pair, and give its new cluster the figures of both."""
    (store, spans, merged_into), (inner_weights, inner_edges, sizes, _, _) = stored, sums
    widths, peaks, means, main_leaf, is_live = rest
    for turn in range(len(made)):
        left, right, new = pairs[turn, 0], pairs[turn, 1], made[turn]
        records[turn, LEFT], records[turn, RIGHT] = left, right
        records[turn, CONTACT] = main_leaf[left] * ((len(main_leaf) + 1) // 2) + main_leaf[right]
        for link in range(spans[0, left], spans[1, left]):
            if _current(merged_into, int(store[link, RIGHT])) == right:
                _add_link(records, turn, store, link)
        for totals in sums:
            totals[new] = totals[left] + totals[right]
        inner_weights[new] += records[turn, WEIGHT]
        inner_edges[new] += records[turn, EDGES]
        widths[new] = max(widths[left], widths[right], records[turn, WEIGHT])
        peaks[new], share = min(peaks[left], peaks[right]), sizes[right] / sizes[new]
        for column in range(means.shape[1]):
            means[new, column] = (1 - share) * means[left, column] + share * means[right, column]
        main_leaf[new] = main_leaf[left if sizes[left] >= sizes[right] else right]
        merged_into[left] = merged_into[right] = new
        is_live[left], is_live[right], is_live[new] = False, False, True
