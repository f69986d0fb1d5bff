"""The default method on a given graph: a border is real where less crosses it than by chance."""

from dataclasses import dataclass, replace

import numpy as np

from graphcluster.chameleon.hierarchy.cut import (
    CERTAIN,
    LIFETIME,
    label_leaves,
    smaller_sizes,
    splits_for_best_level,
    splits_for_count,
    with_clear_borders,
)
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import Sites
from graphcluster.graph.csr import Graph
from graphcluster.strategies.default.beliefs import connected, refine_by_beliefs
from graphcluster.strategies.default.chance import (
    above_baseline,
    chance_closeness,
    compression,
    separation,
    share_inside,
)
from graphcluster.strategies.default.levels import at_birth, lifetimes, undone
from graphcluster.support.arrays import Floats, Ints, compact, members, sum_by

_TRIANGLE_POWER = 0.3
_SUBCLUSTERS = 40
_SIZE_POWER = 0.2
_RESOLUTION = 1.25  # times the square of the closeness that chance reaches
_WELL_APART = 0.05  # a closeness below which a border is no clearer
_LIFETIME_WEIGHT = 0.5
_PLAIN_LIFETIME = 2.7  # the small dense groups of citation and web graphs stay under this
_BELIEVED = 0.45  # in a random graph, the labels from belief propagation compress by less
_FAINT = 0.4  # communities closer than this may be an artefact of greedy moves
_SMALL_SHARE = 0.12  # of an average community's volume
_TINY = 4  # so few nodes are no community


@dataclass(frozen=True)
class NetworkMethod:
    sites: Sites

    def learn(self) -> Sites:
        """The graph with no edge so heavy that it sets every total, and no shared baseline."""
        graph = self.sites.graph
        if len(degrees := graph.degrees[graph.degrees > 0]):
            most = np.median(degrees) * np.sqrt(len(degrees))
            if graph.weights.max() > most:
                graph = graph.with_weights(np.minimum(graph.weights, most))
        return replace(self.sites, graph=above_baseline(graph.normalized()))

    def weigh(self) -> Graph:
        """Strengthen edges that close triangles, and stop hubs from dominating."""
        graph = self.sites.graph
        if (triangles := graph.triangle_counts()) is None:
            return _degree_normalized(graph)
        weights = (np.arange(1.0, int(triangles.max(initial=0)) + 2) ** _TRIANGLE_POWER)[triangles]
        weights *= graph.weights
        return _degree_normalized(graph.with_weights(weights), in_place=True)

    def subcluster_size(self) -> float:
        return max(2, self.sites.graph.n_nodes / _SUBCLUSTERS)

    def settle(self, communities: Ints) -> Ints:
        """Greedy moves are blind to faint groups: they find what any random graph has."""
        inside, expected = share_inside(self.sites.graph, communities)
        if 1 - inside <= max(self._chance, _FAINT) * (1 - expected) + 1e-9:
            return communities
        groups = _faint_groups(self.sites.graph, communities)
        return groups if groups.any() else communities

    def score(self, pairs: Pairs) -> Floats:
        return np.log(pairs.closeness)

    def describe(self, merges: Pairs) -> dict[str, Floats]:
        return {LIFETIME: _lifetimes(merges)[1:]}

    def separation(self, merges: Pairs) -> Floats:
        inside = np.array((merges.inner_weights, merges.inner_edges))
        return separation(merges.cut_weight, merges.cut_edges, inside, merges.sizes)

    def borders(self, hierarchy: Hierarchy, parts: Ints, labels: Ints) -> tuple[Ints, Ints, Floats]:
        """Each pair of adjacent clusters, the lower label first, and the separation of the two."""
        links, cut_edges, inside = self.weigh().sum_by_groups(labels)
        firsts, seconds, cut = links.edges()
        pairs, cut_edges = np.stack((firsts, seconds)), cut_edges[links.tails < links.indices]
        sizes = sum_by(labels, self.sites.masses)
        return firsts, seconds, separation(cut, cut_edges, inside[:, pairs], sizes[pairs])

    def rank_splits(self, merges: Pairs) -> Floats:
        """Borders that beat chance come first, the large leading. Of slices, the small do."""
        shares = merges.volumes / merges.total_volume
        return (self._chance - merges.closeness) * shares.prod(axis=0) ** _SIZE_POWER

    def rate_levels(self, merges: Pairs) -> Floats:
        """Modularity at a resolution that suits the degree, and more if the clusters last long.

        The power of the expected cut makes a split pay if its closeness is under
        c + resolution (1 - c), where c is that of the level's own borders. So faint groups are
        not fused, and nothing is gained by slicing a clique.
        """
        resolution = _RESOLUTION * self._chance**2
        # Each component is judged as if alone, or their borders would outshine all others.
        chance_cuts = merges.volumes.prod(axis=0) / np.maximum(_component_volumes(merges), 1e-300)
        chance_cuts[merges.cut_weight == 0] = 0
        modularity = undone(2 * (chance_cuts - merges.cut_weight) / merges.total_volume)
        expected = undone(2 * chance_cuts / merges.total_volume) + 1e-12
        lifetime = _lifetimes(merges)
        # Where modularity is high it is also flat, and any small dense group would tip it.
        bonus = resolution * (1 - modularity.max()) * lifetime
        bonus += np.maximum(lifetime - _PLAIN_LIFETIME, 0)
        return modularity * expected ** (resolution - 1) * np.exp(_LIFETIME_WEIGHT * bonus)

    def choose_splits(self, hierarchy: Hierarchy, n_clusters: int, min_size: int) -> Ints:
        """The best ranked merges, but a small group gives its place to the next real border."""
        order = splits_for_count(hierarchy, hierarchy.n_leaves, min_size, skip_strays=False)
        chosen, spare = order[: n_clusters - 1], order[n_clusters - 1 :]
        joins = np.flatnonzero(np.isinf(hierarchy.separations))
        volumes = _smaller_sides(hierarchy, hierarchy.volumes, joins)
        is_small = volumes < _SMALL_SHARE * hierarchy.volumes[-1] / n_clusters
        if len(joins) < n_clusters:  # every component can be a cluster, so only tiny ones give way
            is_small[joins] &= _smaller_sides(hierarchy, hierarchy.sizes, joins)[joins] <= _TINY
        is_real = (hierarchy.separations[spare] > 0) & (smaller_sizes(hierarchy, spare) >= min_size)
        small = np.flatnonzero(is_small[chosen])
        spare = spare[is_real & ~is_small[spare]][: len(small)]
        chosen[small[np.argsort(volumes[chosen[small]], kind="stable")[: len(spare)]]] = spare
        return chosen

    def best_splits(self, hierarchy: Hierarchy, parts: Ints, min_size: int) -> Ints:
        """The best level that is beyond chance, or else the components; and each certain border."""
        graph, n_joins = self.sites.graph, int(np.isinf(hierarchy.separations).sum())
        splits = best = splits_for_best_level(hierarchy, min_size)
        # A hub that is linked to every community says nothing against them.
        without_hubs = _degree_normalized(graph)
        while len(splits) > n_joins:
            labels = label_leaves(hierarchy, splits)[parts]
            if compression(without_hubs, labels, cautious=True) > 1:
                break
            # Faint groups compress no better than a greedy fit to noise, but beliefs keep them.
            if splits is best and _believed(graph, labels).any():
                break
            splits = splits_for_best_level(hierarchy, min_size, 1 + (n_joins + len(splits)) // 2)
        return with_clear_borders(hierarchy, splits, CERTAIN, min_size)

    def mend(self, labels: Ints, min_size: int, is_refined: bool) -> Ints:
        """Dissolve communities under `min_size`, and tiny ones whose weight is mostly outside."""
        graph = self.sites.graph
        labels = labels if is_refined else connected(graph, labels)  # refining connects them too
        if (sizes := np.bincount(labels)).min() > max(_TINY, min_size):
            return labels
        excess = 2 * graph.weight_inside(labels) - graph.degrees
        is_loose = np.bincount(labels, excess) < -1e-9 * np.bincount(labels, graph.degrees)
        dissolved = (sizes < min_size) | (is_loose & (sizes <= _TINY))
        return connected(graph, labels, dissolved) if dissolved.any() else labels

    def refine(self, labels: Ints) -> Ints:
        """By beliefs, unless they only wear a cluster down, as they do where no border is real."""
        graph = self.sites.graph
        refined = connected(graph, refine_by_beliefs(graph, labels, keep_count=True))
        least, before = (np.bincount(each, graph.degrees).min() for each in (refined, labels))
        if least < before / 2 and graph.modularity(refined) < graph.modularity(labels) - 1e-9:
            return connected(graph, labels)
        return refined

    @property
    def _chance(self) -> float:
        """The closeness of the best halves of a random graph as dense as this one."""
        graph = self.sites.graph
        n_linked = int(np.count_nonzero(graph.degrees)) or 1
        return float(chance_closeness(len(graph.weights) / n_linked))


def _degree_normalized(graph: Graph, in_place: bool = False) -> Graph:
    return graph.scaled(1 / np.sqrt(np.maximum(graph.degrees, 1e-300)), in_place)


def _believed(graph: Graph, seeds: Ints) -> Ints:
    """The groups that beliefs find from `seeds`; all 0 if a random graph would have them too."""
    labels = refine_by_beliefs(graph, compact(seeds), keep_count=False)
    return labels * (compression(graph, labels) > _BELIEVED)


def _faint_groups(graph: Graph, seeds: Ints) -> Ints:
    """One label may take several groups, so beliefs start again inside each."""
    labels = _believed(graph, seeds)
    for nodes in members(labels):
        if _TINY < len(nodes) < len(labels):
            inner = _faint_groups(graph.subgraph(nodes), seeds[nodes])
            labels[nodes[inner > 0]] = labels.max() + inner[inner > 0]
    return labels


def _component_volumes(merges: Pairs) -> Floats:
    """For each merge along an edge, the volume of the component in which it takes place."""
    volumes = merges.volumes.sum(axis=0).tolist()
    made_by = (merges.ids.T - len(merges) - 1).tolist()
    for merge in np.flatnonzero(merges.cut_weight > 0)[::-1].tolist():
        for child in made_by[merge]:
            if child >= 0:
                volumes[child] = volumes[merge]
    return np.array(volumes)


def _lifetimes(merges: Pairs) -> Floats:
    """For each level, the mean log ratio of the closeness in its clusters to that around them."""
    heights = -np.log(merges.closeness + _WELL_APART)
    # No merge made a sub-cluster, so its halves are taken to be those of a random graph.
    shares = np.maximum(merges.volumes / merges.total_volume, 1e-100)
    degrees = 2 * merges.inner_edges / merges.sizes
    chance = chance_closeness(degrees, density=degrees / np.maximum(merges.sizes - 1, 1))
    halves = chance * 2 * merges.inner_weights / merges.total_volume / shares**2
    inner = at_birth(merges, heights, np.minimum(-np.log(halves + _WELL_APART), heights))
    # A whole component has nothing around it.
    return lifetimes(merges, heights, inner, shares * (merges.cut_weight > 0))


def _smaller_sides(hierarchy: Hierarchy, amounts: np.ndarray, joins: Ints) -> np.ndarray:
    """For each merge. A heap of components, made by the `joins`, counts as its largest."""
    largest, children = amounts.tolist(), hierarchy.children.tolist()
    for merge in joins.tolist():
        largest[hierarchy.n_leaves + merge] = max(largest[child] for child in children[merge])
    return np.array(largest)[hierarchy.children].min(axis=1)
