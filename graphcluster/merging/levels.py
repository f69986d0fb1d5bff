"""Rating the levels of a hierarchy, to choose the number of clusters."""

import numpy as np

from graphcluster.merging.pairs import Pairs
from graphcluster.merging.separation import density_ratio, neck, separation
from graphcluster.support.arrays import Floats

WELL_APART = 0.05  # links weaker than this share of chance all mean the same
_CHANCE_POWER = 0.75  # 0 gives modularity, which is too fine; 1 assortativity, too coarse
_LIFETIME_POWER = 1 / 3
_NO_BORDER, _CLEAR_BORDER = -5.0, 5.0
_SEARCH_PENALTY = 0.4
_FEWEST_ROWS = 4
_MANY = 0.2  # of the borders in the best level


def rate_levels(merges: Pairs) -> Floats:
    """One rating for each level, after 0, 1, ... merges. Components always stay apart."""
    if not len(merges):
        return np.zeros(1)
    ratings = _rate_by_evidence(merges) if merges.is_spatial else _rate_by_modularity(merges)
    linked = np.flatnonzero(merges.cut_weight > 0)
    ratings[linked.max(initial=-1) + 2 :] = -np.inf
    return ratings


def _undone(values: Floats) -> Floats:
    """For each level, the sum of `values` over the merges that it leaves out."""
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def _rate_by_evidence(merges: Pairs) -> Floats:
    """Favour clusters whose outer border is much clearer than any line through them."""
    shares, is_linked = merges.sizes / merges.sizes[:, -1].sum(), merges.cut_weight > 0
    evidence = neck(merges, floor=0.03) + 1.5 * density_ratio(merges, merges.border_spacing)
    evidence += np.log(shares.min(axis=0))
    heights = np.where(is_linked, np.clip(evidence, _NO_BORDER, _CLEAR_BORDER), _CLEAR_BORDER + 1)
    ratings = _lifetimes(merges, heights, _NO_BORDER, shares)

    # One cluster has no outer border. It is the answer if no border in the tree is real; the
    # further down, the more merges have had the chance to look so.
    margins = np.where(merges.sizes.min(axis=0) >= _FEWEST_ROWS, separation(merges), -1)[::-1]
    is_one_real = (margins > _SEARCH_PENALTY * np.log(np.arange(1, len(merges) + 1))).any()
    are_many_real = (margins[: len(merges) - ratings[:-1].argmax()] > 0).mean() > _MANY
    ratings[-1] = ratings[:-1].min() - 1 if is_one_real or are_many_real else ratings.max() + 1
    return ratings


def _rate_by_modularity(merges: Pairs) -> Floats:
    """Modularity, corrected for chance, and favouring clusters that live long in the tree."""
    shares = merges.volumes / merges.total_volume
    chance = 2 * shares.prod(axis=0)
    closeness = 2 * merges.cut_weight / merges.total_volume / np.maximum(chance, 1e-300)
    heights = -np.log(closeness + WELL_APART)
    lifetimes = _lifetimes(merges, heights, heights, shares)
    corrected = _undone(-merges.modularity_gain) / (_undone(chance) + 1e-12) ** _CHANCE_POWER
    return corrected * np.exp(_LIFETIME_POWER * lifetimes)


def _lifetimes(
    merges: Pairs, heights: Floats, leaf_height: Floats | float, shares: Floats
) -> Floats:
    """For each level, the weighted mean rise from a cluster's own merge to the one that ends it."""
    n_leaves = len(merges) + 1
    born = heights[np.maximum(merges.ids - n_leaves, 0)]
    born = np.where(merges.ids < n_leaves, leaf_height, born)
    lives = np.zeros(2 * n_leaves - 1)
    lives[merges.ids] = (heights - born) * shares
    return _undone(lives[merges.ids].sum(axis=0) - lives[n_leaves:])
