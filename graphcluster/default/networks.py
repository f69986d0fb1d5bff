"""The default method on a given graph: a border is real where less crosses it than by chance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.default.beliefs import refine_by_beliefs
from graphcluster.default.chance import (
    above_baseline,
    chance_closeness,
    explanation,
    separation,
    share_inside,
)
from graphcluster.default.levels import at_birth, lifetimes, undone
from graphcluster.default.repairs import (
    MOST_IN_A_SCRAP,
    connected,
    with_remnants_traded,
    without_scraps,
)
from graphcluster.graph.csr import Graph
from graphcluster.graph.triangles import triangle_counts
from graphcluster.hierarchy.cut import (
    CERTAIN,
    LIFETIME,
    Cut,
    label_leaves,
    smaller_sizes,
    splits_for_best_level,
    splits_for_count,
)
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.sites import Sites
from graphcluster.support.arrays import Floats, Ints, compact, members

_TRIANGLE_POWER = 0.3
_SUBCLUSTERS = 100
_SIZE_POWER = 0.2
_RESOLUTION = 1.25  # times the square of the closeness that chance reaches
_WELL_APART = 0.05  # a closeness below which a border is no clearer
_LIFETIME_WEIGHT = 0.5
_PLAIN_LIFETIME = 2.4  # the tight knots of citation and web graphs stay under this
# What clusters must explain. In a random graph, beliefs reach about 0.2, and the tree 0.7.
_BELIEVED, _BEYOND_CHANCE = 0.45, 0.9
_FAINT = 0.4  # communities closer than this may be an artefact of greedy moves
_HEAVIEST_EDGE = 10  # times the degree that 95% of nodes stay under
_CRUMB_SHARE = 0.1  # of an average community's volume


@dataclass(frozen=True)
class NetworkMethod:
    sites: Sites

    def learn(self) -> Sites:
        return self.sites

    def borders(self, hierarchy: Hierarchy, parts: Ints, labels: Ints) -> tuple[Ints, Ints, Floats]:
        tails, heads, cuts = self._graph.contract(labels).edges()
        inner = np.bincount(labels, self._graph.weight_inside(labels)) / 2
        degree = len(self._graph.weights) / len(labels)
        return tails, heads, separation(cuts, inner[np.array([tails, heads])], degree)

    def weigh(self) -> Graph:
        """Strengthen edges that close triangles, and stop hubs from dominating."""
        graph = self._graph
        if (triangles := triangle_counts(graph)) is not None:
            graph = graph.with_weights(graph.weights * (1 + triangles) ** _TRIANGLE_POWER)
        return graph.scaled(1 / np.sqrt(np.maximum(graph.degrees, 1e-300)))

    def subcluster_size(self) -> float:
        n_nodes = self.sites.graph.n_nodes
        return max(2, min(n_nodes / 40, 6), n_nodes / _SUBCLUSTERS)

    def settle(self, communities: Ints) -> Ints:
        """Greedy moves are blind to faint groups: they find what any random graph has."""
        inside, expected = share_inside(self._graph, communities)
        if 1 - inside <= max(self._chance, _FAINT) * (1 - expected):
            return communities
        groups = _faint_groups(self._graph, communities)
        return groups if groups.any() else communities

    def score(self, pairs: Pairs) -> Floats:
        return np.log(pairs.closeness)

    def describe(self, merges: Pairs) -> dict[str, Floats]:
        return {LIFETIME: _lifetimes(merges)[1:]}

    def separation(self, merges: Pairs) -> Floats:
        n_edges = merges.inner_edges.sum(axis=0) + merges.cut_edges
        degrees = 2 * n_edges / merges.sizes.sum(axis=0)
        separations = separation(merges.cut_weight, merges.inner_weights, degrees)
        # Small trees hang on by one edge in any sparse graph, so certainty needs cycles.
        n_cycles = np.maximum(merges.inner_edges - merges.sizes + 1, 0).min(axis=0)
        most = np.where(merges.cut_weight > 0, 1 + np.log1p(n_cycles), np.inf)
        return np.minimum(separations, most)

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
        # Where modularity is high it is also flat, and any knot of a few nodes would tip it.
        bonus = resolution * (1 - modularity.max()) * lifetime + np.maximum(
            lifetime - _PLAIN_LIFETIME, 0
        )
        return modularity * expected ** (resolution - 1) * np.exp(_LIFETIME_WEIGHT * bonus)

    def choose_splits(self, hierarchy: Hierarchy, n_clusters: int, min_size: int) -> Ints:
        """The best ranked merges, with crumbs traded for the real borders that rank next."""
        order = splits_for_count(hierarchy, hierarchy.n_leaves, min_size, skip_strays=False)
        chosen, spare = order[: n_clusters - 1], order[n_clusters - 1 :]
        joins = np.flatnonzero(np.isinf(hierarchy.separations))
        volumes = _smaller_sides(hierarchy, hierarchy.volumes, joins)
        is_crumb = volumes < _CRUMB_SHARE * hierarchy.volumes[-1] / n_clusters
        if len(joins) < n_clusters:  # every component can be a cluster, and only scraps give way
            sizes = _smaller_sides(hierarchy, hierarchy.sizes, joins)
            is_crumb[joins] &= sizes[joins] <= MOST_IN_A_SCRAP
        is_real = (hierarchy.separations[spare] > 0) & (smaller_sizes(hierarchy, spare) >= min_size)
        crumbs = np.flatnonzero(is_crumb[chosen])
        spare = spare[is_real & ~is_crumb[spare]][: len(crumbs)]
        chosen[crumbs[np.argsort(volumes[chosen[crumbs]], kind="stable")[: len(spare)]]] = spare
        return chosen

    def choose_cut(
        self,
        hierarchy: Hierarchy,
        parts: Ints,
        min_size: int,
        refine: Callable[[Ints], Ints] | None,
    ) -> Cut:
        """The best level that explains more than chance, and every border that is certain."""
        graph, most = self._graph, None
        n_components = 1 + int(np.isinf(hierarchy.separations).sum())
        merges = np.arange(len(hierarchy))[::-1]
        is_certain = hierarchy.separations[merges] > CERTAIN
        is_certain &= smaller_sizes(hierarchy, merges) >= min_size
        in_vain = None  # the most that a level explained, from which beliefs found nothing
        while True:
            level = splits_for_best_level(hierarchy, min_size, most)
            splits = merges[is_certain | np.isin(merges, level)]
            labels = refined = label_leaves(hierarchy, splits)[parts]
            is_last = len(level) < n_components
            if is_last or in_vain is None or explanation(graph, labels) > in_vain:
                if refine and len(splits):
                    refined = refine_by_beliefs(graph, labels, keep_count=False)
                if is_last or explanation(graph, refined) > _BELIEVED:
                    labels = refined
                    break
                in_vain = explanation(graph, labels)
            if explanation(graph, labels, cautious=True) > _BEYOND_CHANCE:
                break  # beliefs echo round the short cycles of a small graph, until one label wins
            most = n_components + (len(level) + 2 - n_components) // 4
        return Cut(splits, without_scraps(graph, connected(graph, labels), min_size))

    def refine(self, labels: Ints) -> Ints:
        """By beliefs, unless they only wear a cluster down, as they do where no border is real."""
        graph, refined = self._graph, self._refined(labels)
        least, before = (np.bincount(each, graph.degrees).min() for each in (refined, labels))
        if least < before / 2 and graph.modularity(refined) < graph.modularity(labels) - 1e-9:
            return connected(graph, labels)
        return refined

    def _refined(self, labels: Ints) -> Ints:
        """A cluster that is worn down to a remnant starts again at a real border."""
        labels = self._settled(labels)
        graph = self._graph
        if (mended := with_remnants_traded(graph, labels, largest_first=True)) is None:
            return labels
        labels = self._settled(mended)
        # If the new cluster shrinks too, no large group was missing: try small ones, unrefined.
        for _ in range(labels.max()):
            if (mended := with_remnants_traded(graph, labels, largest_first=False)) is None:
                break
            labels = mended
        return labels

    def _settled(self, labels: Ints) -> Ints:
        return connected(self._graph, refine_by_beliefs(self._graph, labels, keep_count=True))

    @cached_property
    def _graph(self) -> Graph:
        """With no edge so heavy that it alone would set every total."""
        graph = self.sites.graph
        if len(degrees := graph.degrees[graph.degrees > 0]):
            most = _HEAVIEST_EDGE * np.quantile(degrees, 0.95)
            if graph.weights.max() > most:
                graph = graph.with_weights(np.minimum(graph.weights, most))
        return above_baseline(graph.normalized)

    @property
    def _chance(self) -> float:
        """The closeness of the best halves of a random graph as dense as this one."""
        n_linked = int(np.count_nonzero(self._graph.degrees)) or 1
        return float(chance_closeness(len(self._graph.weights) / n_linked))


def _faint_groups(graph: Graph, seeds: Ints) -> Ints:
    """What beliefs find from `seeds`. One label may take several groups, so each is tried again."""
    labels = refine_by_beliefs(graph, compact(seeds), keep_count=False)
    if explanation(graph, labels) <= _BELIEVED:
        return np.zeros_like(labels)
    for nodes in members(labels):
        if len(nodes) <= MOST_IN_A_SCRAP:
            continue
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
    # A whole component has nothing around it.
    shares = merges.volumes / merges.total_volume * (merges.cut_weight > 0)
    return lifetimes(merges, heights, at_birth(merges, heights, heights), shares)


def _smaller_sides(hierarchy: Hierarchy, amounts: np.ndarray, joins: Ints) -> np.ndarray:
    """For each merge. A heap of components, made by the `joins`, counts as its largest."""
    largest, children = amounts.tolist(), hierarchy.children.tolist()
    for merge in joins.tolist():
        largest[hierarchy.n_leaves + merge] = max(largest[child] for child in children[merge])
    return np.array(largest)[hierarchy.children].min(axis=1)
