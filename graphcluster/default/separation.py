"""The one test of a border between points: do they thin out there by more than chance?"""

import numpy as np

from graphcluster.hierarchy.cut import CERTAIN
from graphcluster.merging.pairs import Pairs
from graphcluster.sites.weights import CLOSEST, THREAD
from graphcluster.support.arrays import Floats

CUT_FLOOR = 0.3  # under about one edge, a lighter cut is chance rather than evidence
_VALLEY_WEIGHT = 1.5
_CHANCE, _CHANCE_ON_A_LINE = 0.55, 1.45


def separation(merges: Pairs) -> Floats:
    """neck + 1.5 valley - chance: above 0 for a real border, below for a slice of one cloud.

    Points can thin out in two ways. The *neck* is the log ratio of the narrower side's
    cross-section to the cut. The *valley* is the log ratio of the sparser side's density to the
    border's. *Chance* is what a line through one cloud reaches, which is more in few dimensions.
    """
    dimension = merges.dimension
    log_spacing = merges.border_spacing - merges.mean_spacings.max(axis=0)
    valley = np.clip(dimension * log_spacing, -CERTAIN, CERTAIN)
    neck = _log_cross_section(merges) - np.log(merges.cut_weight + CUT_FLOOR)
    chance = _CHANCE + (_CHANCE_ON_A_LINE - _CHANCE) / dimension
    evidence = neck + _VALLEY_WEIGHT * valley - chance
    # Outliers are always far from the rest, and a few of them are no group.
    evidence = np.where(merges.sizes.min(axis=0) > CLOSEST, evidence, np.minimum(evidence, -chance))
    return np.where(_is_detached(merges), np.inf, evidence)


def _log_cross_section(merges: Pairs) -> Floats:
    """The weight that a cut through the middle of the narrower side would meet.

    A thin shape's is best read from the heaviest cut that it has closed. A compact cluster of
    weight w in d dimensions has w^(1 - 1/d), and in many dimensions every cluster is compact.
    """
    share = 1 / merges.dimension
    measured = np.log(merges.widths.min(axis=0) + CUT_FLOOR)
    compact = (1 - share) * np.log(merges.inner_weights.min(axis=0) + CUT_FLOOR)
    return share * measured + (1 - share) * compact


def _is_detached(merges: Pairs) -> np.ndarray:
    """No edge joins the sides, or both are knit groups and a mere thread joins them."""
    # Identical rows have no edges between them, but could not be more tightly knit.
    knit = np.where(merges.inner_edges > 0, merges.inner_weights, merges.sizes).min(axis=0)
    are_groups = (merges.sizes.min(axis=0) > CLOSEST) & (knit > 1)
    return merges.cut_weight <= THREAD * are_groups
