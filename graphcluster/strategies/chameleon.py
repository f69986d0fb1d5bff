"""The published Chameleon scores."""

from dataclasses import dataclass

import numpy as np

from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.strategies.base import Strategy, check_not_negative, rate_stop
from graphcluster.support.arrays import Floats

_RELAXATION = 0.8
# A network has no geometry to keep a large cluster from touching all the others, and swallowing
# them in turn. Its size makes them less close to it than to each other, so close pairs go first.
_TIERS: tuple[float, ...] = (8, 4, 2, 1, 0.5, 0.25, 0)


@dataclass
class RIRC(Strategy):
    """Merges the pair with the largest RI · RC^alpha (Karypis, Han and Kumar, 1999).

    RI = 2 cut(i,j) / (cut(i) + cut(j)) and RC = mean(i,j) (n_i + n_j) / (n_i mean(i) +
    n_j mean(j)), where cut(i) and mean(i) come from a min-cut bisection of cluster i. Each merge
    costs one such bisection.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=RIRC(alpha=1))
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    alpha: float = 2.0
    tiers = _TIERS

    def __post_init__(self) -> None:
        check_not_negative(alpha=self.alpha)

    def score(self, pairs: Pairs) -> Floats:
        return _edgeless_first(pairs, pairs.ri * pairs.rc**self.alpha)


@dataclass
class Threshold(Strategy):
    """Merges in passes among pairs with RI ≥ ri and RC ≥ rc (Karypis, Han and Kumar, 1999).

    Each cluster picks the passing neighbour with the heaviest cut. Picks apply heaviest first,
    and a cluster merges once in a pass, so the rest of a chain is judged again in the next.
    With no k it stops when no pair passes; to reach k, both thresholds shrink step by step.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=Threshold(ri=0.3, rc=0.5))
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    ri: float = 0.5
    rc: float = 0.7
    schedule = "passes"
    tiers = tuple(tier for tier in _TIERS if tier >= 1)  # it stops short of pairs that are apart
    _share = 1.0

    def __post_init__(self) -> None:
        check_not_negative(ri=self.ri, rc=self.rc)

    def score(self, pairs: Pairs) -> Floats:
        share = self._share * (1 - 1e-9)  # an exact tie passes, whatever the rounding
        passes = (pairs.ri >= self.ri * share) & (pairs.rc >= self.rc * share)
        return np.where(passes, pairs.cut_weight, -np.inf)

    def relax(self) -> bool:
        self._share *= _RELAXATION if self._share > 0.01 else self._share
        self.tiers = (self._share,)
        return True

    def rate_levels(self, merges: Pairs, n_allowed: int, stopped_early: bool) -> Floats:
        return rate_stop(merges, n_allowed)


@dataclass
class Chameleon2(Strategy):
    """The score of Chameleon 2 (Barton, Bruna and Kordik, 2019), which needs no bisections.

    With e and s the count and mean weight of edges inside a cluster or between the two:
    e_ij / min(e_i, e_j) · (min(s_i, s_j) / max(s_i, s_j))^beta ·
    (s_ij (e_i + e_j) / (e_i s_i + e_j s_j))^alpha. A cluster with no inner edge merges first.

    Example:
        >>> gc.cluster(nx.ring_of_cliques(3, 8), 3, merge=Chameleon2())
        <Result: 24 nodes in 3 clusters of 8, 8, 8>
    """

    alpha: float = 2.0
    beta: float = 1.0
    connected_parts = True
    tiers = _TIERS

    def __post_init__(self) -> None:
        check_not_negative(alpha=self.alpha, beta=self.beta)

    def score(self, pairs: Pairs) -> Floats:
        edges, weights = pairs.inner_edges, pairs.inner_weights
        fewest, means = edges.min(axis=0), weights / edges
        likeness = means.min(axis=0) / means.max(axis=0)
        closeness = pairs.mean_weight * edges.sum(axis=0) / weights.sum(axis=0)
        scores = pairs.cut_edges / fewest * likeness**self.beta * closeness**self.alpha
        return _edgeless_first(pairs, np.where(fewest > 0, scores, np.inf))


def _edgeless_first(pairs: Pairs, scores: Floats) -> Floats:
    """Clusters with no inner edge score infinity: put them first, the heaviest cut leading."""
    return np.where(scores < np.inf, scores, 1e300 * (pairs.cut_weight / pairs.total_volume))
