"""The cuts that the page's slider offers.

A cut refines borders and passes over stray groups, so the page cannot derive it from the tree.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.hierarchy.matching import forebears
from graphcluster.pipeline.resolution import budget_for
from graphcluster.sites.sites import CondensedSites, budget_of
from graphcluster.support.arrays import Ints, overlaps
from graphcluster.support.runtime import map_blocks, thread_count
from graphcluster.views.profiles import Profile, Profiler
from graphcluster.views.sites import site_labels

_EVERY_COUNT_TO = 50
_LADDER = (60, 70, 80, 100, 125, 150, 200, 300, 500, 1000)
_SHORT_LADDER = (1, 2, 3, 4, 5, 6, 8, 12, 20)
_QUICK_EDGES = 200_000  # stored ones, as of some 15,000 points
_NEARBY = 2  # counts on either side of the result's own
_QUICK_REFIT = 5000  # rows: up to here, counts that need more sub-clusters are offered too


@dataclass(frozen=True, eq=False)
class Cut:
    labels: Ints  # by bundle
    colors: Ints  # by cluster: a colour number
    is_own: bool
    count: int
    profiles: list[Profile]


class Cuts:
    """Cuts by rising count. Rows that stay together in all of them are stored once, as a bundle."""

    def __init__(self, result: Clustering, shown: Ints, profiler: Profiler) -> None:
        """A cluster keeps its colour from cut to cut, as judged on the `shown` rows."""
        self._profiler = profiler
        self.bundles = np.zeros(len(result.labels), np.int64)
        self._lineage: list[tuple[Ints, Cut]] = []
        own_colors = np.arange(len(result.sizes))
        self._add(result, own_colors, is_own=True)
        counts = offered_counts(result)
        coarser = [count for count in reversed(counts) if count < result.n_clusters]
        for path in coarser, counts[len(coarser) :]:
            earlier, colors = result, own_colors
            for count, cut in zip(path, _cuts_at(result, path), strict=True):
                # A result that chose its own count may differ from the cut at that count.
                is_same = count == result.n_clusters and _agree(cut.labels, result.labels)
                if not is_same and cut.n_clusters == count:
                    earlier, colors = cut, _inherited(earlier.labels[shown], colors, cut, shown)
                    self._add(cut, colors, is_own=False)

    def __iter__(self) -> Iterator[Cut]:
        cuts, ancestors = [], np.arange(self.bundles.max() + 1)
        for parents, cut in reversed(self._lineage):
            cuts.append(replace(cut, labels=cut.labels[ancestors]))
            ancestors = parents[ancestors]
        return iter(sorted(cuts, key=lambda cut: (cut.count, not cut.is_own)))

    def _add(self, cut: Clustering, colors: Ints, is_own: bool) -> None:
        """Divide the bundles that `cut` separates, noting the bundle that each came from."""
        from pandas import factorize

        base = len(cut.sizes) + 1
        self.bundles, keys = factorize(self.bundles * base + (cut.labels + 1))
        profiles = self._profiler.describe(cut.labels, site_labels(cut), len(cut.sizes))
        stop = Cut(keys % base - 1, colors, is_own, cut.n_clusters, profiles)
        self._lineage.append((keys // base, stop))


def _cuts_at(result: Clustering, counts: list[int]) -> Iterator[Clustering]:
    """A few at a time, in threads: the kernels that refine a cut leave the GIL."""
    for start in range(0, len(counts), thread_count()):
        some = counts[start : start + thread_count()]
        yield from map_blocks(partial(_cut_at, result, some), len(some), 1)


def _cut_at(result: Clustering, counts: list[int], turn: slice) -> Clustering:
    return result.cut(counts[turn.start])


def offered_counts(result: Clustering) -> list[int]:
    model, own, n_rows = result.model, result.n_clusters, len(result.labels)
    most = max(model.hierarchy.n_leaves, _EVERY_COUNT_TO if n_rows <= _QUICK_REFIT else 0)
    most = min(most, model.sites.graph.n_nodes, n_rows // model.options.min_size)
    nearby = range(own - _NEARBY, own + _NEARBY + 1)
    wanted = {*range(1, _EVERY_COUNT_TO + 1), *_LADDER, *nearby}
    work = float(len(model.sites.graph.weights))  # each cut refines its borders afresh
    if isinstance(model.sites, CondensedSites):  # rows at borders are voted on again
        work += n_rows * model.sites.dimension / 4
    if work > _QUICK_EDGES:
        wanted = {*_SHORT_LADDER, own - 1, own, own + 1}
    wanted |= {*result.alternatives}
    return sorted(count for count in wanted if 1 <= count <= most and _has_sites_for(result, count))


def _has_sites_for(result: Clustering, count: int) -> bool:
    """Condensed points would have to be fitted again, more finely, for a count too high."""
    model, budget = result.model, budget_of(result.model.sites)
    if budget is None:
        return True
    needed = budget_for(model.source, model.options, model.space, count)
    return needed is not None and needed <= budget


def _agree(labels: Ints, others: Ints) -> bool:
    """Whether they differ in their numbers at most."""
    return len(overlaps(labels + 1, others + 1)[0]) == np.count_nonzero(np.bincount(labels + 1))


def _inherited(earlier: Ints, colors: Ints, cut: Clustering, shown: Ints) -> Ints:
    """Each earlier cluster leaves its colour to one heir, the largest overlaps first.

    The other clusters take the first colours that are free.
    """
    later = cut.labels[shown]
    clustered = (earlier >= 0) & (later >= 0)
    givers, heirs, _ = overlaps(earlier[clustered], later[clustered])
    origins = forebears(givers, heirs, cut.n_clusters)
    wishes = np.append(colors, -1)[origins]
    is_new = wishes < 0
    wishes[is_new] = np.setdiff1d(np.arange(len(wishes)), wishes)[: is_new.sum()]
    return wishes
