"""The merge loop. Strategies score; this module picks pairs and merges them."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from graphcluster.chameleon.merging.clusters import LEFT, RIGHT, Clusters
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints, members, without_rounding_noise
from graphcluster.support.runtime import kernel

_SHORTLIST = 8  # partners queued for a cluster; it is scored again when they are used up
_ROUND = 0.3  # the share of clusters, those with the best partners, that may merge in a round
_FEW_LEAVES = 32  # with no more sub-clusters than this, none snowballs, so tiers are not used

# The rounded score, negated; the two clusters; whether to score the left again; the exact score.
Entry = tuple[float, int, int, bool, float]


class Scorer(Protocol):
    """As much of a `Strategy` as the loop needs."""

    schedule: Literal["best", "rounds", "passes", "grow"]
    reach: Literal["adjacent", "component", "all"]
    tiers: tuple[float, ...]

    def score(self, pairs: Pairs) -> ArrayLike: ...

    def merged(self, left: int, right: int, new: int) -> None: ...


class MergeLoop:
    """Merges clusters on the strategy's schedule for as long as it allows a pair."""

    def __init__(self, clusters: Clusters, strategy: Scorer, in_tiers: bool = False) -> None:
        self._clusters, self._strategy = clusters, strategy
        self._in_tiers, self._least_closeness = in_tiers and clusters.n_leaves > _FEW_LEAVES, 0.0
        self.scores: list[float] = []
        # Where any two clusters of a pool may merge: each cluster's pool, and the pools' members.
        self._pool_of: list[int] = []
        self._pools: list[Ints] = []
        if strategy.reach != "adjacent":
            pool_of = clusters.leaf_graph.components() * (strategy.reach == "component")
            self._pool_of, self._pools = pool_of.tolist(), members(pool_of)

    def run(self) -> None:
        schedules = {
            "best": self._best_first,
            "rounds": self._in_rounds,
            "passes": self._in_passes,
            "grow": self._grow,
        }
        with np.errstate(all="ignore"):
            for tier in self._strategy.tiers if self._in_tiers else (0,):
                self._least_closeness = tier
                schedules[self._strategy.schedule]()

    def _best_first(self) -> None:
        """Every live pair is either queued, or no better than a queued entry that renews it."""
        is_live = self._clusters.is_live
        queue = [entry for pairs in self._all_pairs() for entry in self._entries(pairs)]
        heapq.heapify(queue)
        while queue:
            _, left, right, renew, score = heapq.heappop(queue)
            if not is_live[left]:
                continue
            if is_live[right]:
                pairs = self._merge(left, right, score)
            elif renew:
                pairs = self._pairs_of(left)
            else:
                continue
            for entry in self._entries(pairs):
                heapq.heappush(queue, entry)

    def _in_rounds(self) -> None:
        """Nearly the best pair first, with far fewer calls of the score.

        A round merges all the good pairs that are each other's best. The last merges, which
        decide the clusters, are made one by one.
        """
        clusters, is_live = self._clusters, self._clusters.is_live
        ids, scores = np.empty((2, 0), np.int64), np.empty(0)
        fresh = None if self._pools else next(self._all_pairs())
        while fresh is not None and len(fresh) and is_live.sum() > _FEW_LEAVES:
            is_kept = is_live[ids[0]] & is_live[ids[1]]
            ids = np.hstack((ids.compress(is_kept, axis=1), fresh.ids))
            scores = np.append(scores[is_kept], self._scores(fresh))
            keys = without_rounding_noise(scores)
            best = _best_pairs(keys, ids, len(is_live))
            picks = np.sort(best[best >= 0])
            picks = picks[np.argsort(-keys[picks], kind="stable")][: int(_ROUND * len(picks))]
            mutual, first_new = picks[1:][np.diff(picks) == 0], clusters.count
            if len(mutual) ** 2 * _FEW_LEAVES < len(picks) or not len(mutual):
                break  # as around a hub, where rounds would take quadratic time
            for (left, right), score in zip(ids.T[mutual].tolist(), scores[mutual], strict=True):
                self._merge(left, right, score)
            links = np.concatenate(list(map(clusters.links_of, range(first_new, clusters.count))))
            fresh = Pairs.of(clusters, links[links[:, LEFT] > links[:, RIGHT]])
        self._best_first()

    def _in_passes(self) -> None:
        """Each cluster picks its best partner. Picks apply best first, once for each cluster."""
        clusters, is_live = self._clusters, self._clusters.is_live
        entries = [entry for pairs in self._all_pairs() for entry in self._entries(pairs, None)]
        while entries:
            entries.sort()
            picks: dict[int, tuple[float, int, int]] = {}
            for _, left, right, _, score in entries:
                picks.setdefault(left, (score, left, right))
                picks.setdefault(right, (score, left, right))
            first_new = clusters.count
            for score, left, right in picks.values():
                if is_live[left] and is_live[right]:
                    self._merge(left, right, score)
            entries = [entry for entry in entries if is_live[entry[1]] and is_live[entry[2]]]
            for new in range(first_new, clusters.count):
                entries += (e for e in self._entries(self._pairs_of(new), None) if e[2] < new)

    def _grow(self) -> None:
        """Grow the cluster with the first site until it has no partner, then retire it."""
        clusters = self._clusters
        retired = np.zeros(len(clusters.is_live), bool)
        for cluster in sorted(clusters.live().tolist(), key=lambda c: clusters.members(c)[0]):
            if clusters.is_live[cluster]:
                pairs = self._pairs_of(cluster)
                while entries := self._entries(pairs, 1, retired):
                    _, left, right, _, score = entries[0]
                    pairs, cluster = self._merge(left, right, score), clusters.count - 1
                retired[cluster] = True

    def _merge(self, left: int, right: int, score: float) -> Pairs:
        clusters, new = self._clusters, self._clusters.count
        links = clusters.merge(left, right)
        self._strategy.merged(left, right, new)
        self.scores.append(score)
        progress.report(len(self.scores) / clusters.n_leaves)
        if not self._pools:
            return Pairs.of(clusters, links)
        pool = self._pool_of[left]
        self._pool_of.append(pool)
        self._pools[pool] = np.append(self._pools[pool][clusters.is_live[self._pools[pool]]], new)
        return self._pairs_with(new, self._pools[pool][:-1])

    def _pairs_of(self, cluster: int) -> Pairs:
        if not self._pools:
            return Pairs.of(self._clusters, self._clusters.links_of(cluster))
        pool = self._pools[self._pool_of[cluster]]
        return self._pairs_with(cluster, pool[pool != cluster])

    def _pairs_with(self, cluster: int, others: Ints) -> Pairs:
        ids = np.empty((2, len(others)), np.int64)
        ids[0], ids[1] = cluster, others
        return Pairs(self._clusters, ids)

    def _all_pairs(self) -> Iterator[Pairs]:
        """Every live pair once, the newer cluster on the left, in batches."""
        clusters = self._clusters
        for pool in self._pools:
            for place in range(1, len(pool)):
                yield self._pairs_with(pool[place], pool[:place])
        if not self._pools:
            links = clusters.leaf_links
            if clusters.count > clusters.n_leaves:
                links = np.concatenate(
                    [clusters.links_of(c) for c in clusters.linked().tolist()] or [links[:0]]
                )
            yield Pairs.of(clusters, links[links[:, LEFT] > links[:, RIGHT]])

    def _entries(
        self, pairs: Pairs, limit: int | None = _SHORTLIST, barred: np.ndarray | None = None
    ) -> list[Entry]:
        """Entries for the best allowed pairs of each left cluster."""
        if not len(pairs):
            return []
        scores = self._scores(pairs)
        if barred is not None:
            scores[barred[pairs.ids[1]]] = -np.inf
        keys = without_rounding_noise(scores)  # units and the order of sums must not break ties
        return _shortlist(keys, scores, np.ascontiguousarray(pairs.ids), limit or len(pairs))

    def _scores(self, pairs: Pairs) -> Floats:
        scores = np.array(self._strategy.score(pairs), dtype=np.float64)
        if scores.shape != (len(pairs),):
            raise ValueError(
                f"the merge strategy must return one score for each of the {len(pairs)} pairs, "
                f"but it returned shape {scores.shape}"
            )
        if self._least_closeness:  # an exact tie passes, whatever the rounding
            scores[pairs.closeness < self._least_closeness * (1 - 1e-9)] = -np.inf
        if np.isnan(scores.max()):
            left, right = pairs.ids[:, np.isnan(scores).argmax()]
            raise ValueError(
                f"the merge strategy scored clusters {left} and {right} as NaN; "
                "return -inf to forbid a merge"
            )
        return scores


@kernel
def _best_pairs(keys: Floats, ids: Ints, n_clusters: int) -> Ints:
    """For each cluster, the place of its best allowed pair, or -1. Ties go to the first."""
    best = np.zeros(n_clusters, np.int64) - 1
    for pair in range(len(keys)):
        for side in range(2 * (keys[pair] > -np.inf)):
            cluster = ids[side, pair]
            if best[cluster] < 0 or keys[pair] > keys[best[cluster]]:
                best[cluster] = pair
    return best


@kernel
def _shortlist(rounded: Floats, scores: Floats, ids: Ints, limit: int) -> list[Entry]:
    """For each run of one left cluster, its best pairs. Ties go to the lower right cluster."""
    entries = [(0.0, 0, 0, False, 0.0) for _ in range(0)]
    best, keys = np.empty(limit, np.int64), np.empty(limit, np.float64)
    count, overflowed = 0, False
    for pair in range(len(scores)):
        key = rounded[pair]
        if key > -np.inf:
            slot = count
            overflowed |= count == limit
            count = min(count + 1, limit)
            while slot > 0 and (
                key > keys[slot - 1]
                or (key == keys[slot - 1] and ids[1, pair] < ids[1, best[slot - 1]])
            ):
                if slot < limit:
                    best[slot], keys[slot] = best[slot - 1], keys[slot - 1]
                slot -= 1
            if slot < limit:
                best[slot], keys[slot] = pair, key
        if pair + 1 == len(scores) or ids[0, pair + 1] != ids[0, pair]:
            for slot in range(count):
                renew = overflowed and slot == count - 1
                partner, exact = ids[1, best[slot]], scores[best[slot]]
                entries.append((-keys[slot], ids[0, pair], partner, renew, exact))
            count, overflowed = 0, False
    return entries
