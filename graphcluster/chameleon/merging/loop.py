"""The merge loop. Strategies score; this module picks pairs and merges them."""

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
        while fresh is not None and len(fresh) and len(is_live) - clusters.count >= _FEW_LEAVES:
            ids = np.concatenate((ids, fresh.ids), axis=1)
            scores = np.concatenate((scores, self._scores(fresh)))
            kept = np.flatnonzero(is_live[ids[0]] & is_live[ids[1]] & (scores > -np.inf))
            ids, scores = ids.take(kept, axis=1), scores[kept]
            mutual, n_picks = _mutually_best(ids, scores, len(is_live))
            if len(mutual) ** 2 * _FEW_LEAVES < n_picks or not len(mutual):
                break  # as around a hub, where rounds would take quadratic time
            links = self._merge_all(ids.T[mutual], scores[mutual].tolist())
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

    def _merge_all(self, pairs: Ints, scores: list[float]) -> Floats:
        first, links = self._clusters.count, self._clusters.merge(pairs)
        for new, (left, right) in enumerate(pairs.tolist(), first):
            self._strategy.merged(left, right, new)
        self.scores += scores
        progress.report(len(self.scores) / self._clusters.n_leaves)
        return links

    def _merge(self, left: int, right: int, score: float) -> Pairs:
        clusters, new = self._clusters, self._clusters.count
        links = self._merge_all(np.array([[left, right]]), [score])
        if not self._pools:
            return Pairs.of(clusters, links)
        pool = self._pool_of[left]
        self._pool_of.append(pool)
        self._pools[pool] = np.append(self._pools[pool][clusters.is_live[self._pools[pool]]], new)
        return self._pairs_with(new, self._pools[pool][:-1])

    def _pairs_of(self, cluster: int) -> Pairs:
        if not self._pools:
            return Pairs.of(self._clusters, self._clusters.links_of(np.array([cluster])))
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
            links = clusters.links_of(clusters.live())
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
        ids, best, renews = pairs.ids, np.empty(len(pairs), np.int64), np.zeros(len(pairs), bool)
        best = best[: _shortlist(keys, ids, limit or len(pairs), best, renews)]
        columns = -keys[best], *ids.take(best, axis=1), renews[: len(best)], scores[best]
        return list(zip(*(column.tolist() for column in columns), strict=True))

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


def _mutually_best(ids: Ints, scores: Floats, n_clusters: int) -> tuple[Ints, int]:
    """The pairs that may merge in one round, best first, and how many clusters had a chance."""
    keys = without_rounding_noise(scores.clip(max=np.finfo(float).max / 2))
    keys.view(np.int64)[:] += np.arange(len(keys))  # in the bits that are free, to break ties
    best = np.full(n_clusters, -np.inf)
    for side in ids:
        np.maximum.at(best, side, keys)
    picks = np.sort(best[best > -np.inf])[::-1]
    picks = picks[: int(_ROUND * len(picks))]
    mutual = picks[1:][picks[1:] == picks[:-1]]
    return mutual.view(np.int64) - without_rounding_noise(mutual).view(np.int64), len(picks)


@kernel
def _shortlist(keys: Floats, ids: Ints, limit: int, best: Ints, renews: np.ndarray) -> int:
    """List the best pairs of each run of one left cluster. Ties go to the lower right cluster."""
    start, end, overflowed = 0, 0, False
    for pair in range(len(keys)):
        if keys[pair] > -np.inf:
            slot, is_full = end, end - start == limit
            while slot > start and (
                keys[pair] > keys[best[slot - 1]]
                or (keys[pair] == keys[best[slot - 1]] and ids[1, pair] < ids[1, best[slot - 1]])
            ):
                best[slot], slot = best[slot - 1], slot - 1
            best[slot], end, overflowed = pair, end + (not is_full), overflowed or is_full
        if pair + 1 == len(keys) or ids[0, pair + 1] != ids[0, pair]:
            renews[end - 1] |= overflowed
            start, overflowed = end, False
    return end
