"""Rating the levels of a hierarchy, to choose the number of clusters."""

import numpy as np

from graphcluster.arrays import Floats
from graphcluster.hierarchy.separation import separation
from graphcluster.merging.pairs import Pairs

WELL_APART = 0.05  # links weaker than this share of chance all mean the same
_CHANCE_POWER = 0.75  # 0 gives modularity, which is too fine; 1 assortativity, too coarse
_LIFETIME_POWER = 1 / 3


def rate_levels(merges: Pairs) -> Floats:
    """One rating for each level, after 0, 1, ... merges. Components always stay apart."""
    ratings = _rate_by_evidence(merges) if merges.is_spatial else _rate_by_modularity(merges)
    linked = np.flatnonzero(merges.cut_weight > 0)
    ratings[linked.max(initial=-1) + 2 :] = -np.inf
    return ratings


def _undone(values: Floats) -> Floats:
    """For each level, the sum of `values` over the merges that it leaves out."""
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def _rate_by_evidence(merges: Pairs) -> Floats:
    """Gain for every real border that a level keeps, and lose for every false one."""
    return _undone(np.clip(separation(merges), -1, 1))


def _rate_by_modularity(merges: Pairs) -> Floats:
    """Modularity, corrected for chance, and favouring clusters that live long in the tree."""
    shares = merges.volumes / merges.total_volume
    chance = 2 * shares.prod(axis=0)
    closeness = 2 * merges.cut_weight / merges.total_volume / np.maximum(chance, 1e-300)
    heights = np.log(closeness + WELL_APART)

    n_leaves = len(merges) + 1
    born = np.where(merges.ids < n_leaves, heights, heights[np.maximum(merges.ids - n_leaves, 0)])
    child_lives = (born - heights) * shares
    own_lives = np.zeros(2 * n_leaves - 1)
    own_lives[merges.ids] = child_lives
    lifetime = _undone(child_lives.sum(axis=0) - own_lives[n_leaves:])
    corrected = _undone(-merges.modularity_gain) / (_undone(chance) + 1e-12) ** _CHANCE_POWER
    return corrected * np.exp(_LIFETIME_POWER * lifetime)
