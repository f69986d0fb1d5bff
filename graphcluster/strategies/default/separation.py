"""The one test of a border between points: do they thin out there by more than chance?"""

import math

import numpy as np

from graphcluster.chameleon.hierarchy.cut import CERTAIN
from graphcluster.chameleon.hierarchy.tree import leaf_runs
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.chameleon.sites.sites import NeighborSites
from graphcluster.chameleon.sites.weights import THREAD
from graphcluster.support.arrays import Arrays, Floats, Ints, group_by
from graphcluster.support.runtime import kernel

CUT_FLOOR = 0.3  # under about one edge, a lighter cut is chance rather than evidence
_VALLEY_WEIGHT, _DIP_WEIGHT, _OVERLAP_WEIGHT = 1.7, 0.75, 6.5
_STEPS = 10  # in which the density is read, from the mean of one side to that of the other
_SAMPLE = 300  # sites of each side that are laid on that line


def separation(merges: Pairs, sites: NeighborSites) -> Floats:
    """neck + 1.7 valley + 0.75 dip + 6.5 overlap - chance: above 0 for a clear border.

    The *neck* is the log ratio of the narrower side's cross-section to the cut, and the *valley*
    that of the sparser side's density to the border's. They see the scale of a few neighbours.
    The line through the two means sees the scale of the clusters: how far the density *dips*
    along it, and how much the sides *overlap* on it, as slices of one convex cloud do not.
    """
    log_spacing = merges.border_spacing - merges.mean_spacings.max(axis=0)
    valley = np.clip(sites.dimension * log_spacing, -CERTAIN, CERTAIN)
    neck = _log_cross_section(merges) - np.log(merges.cut_weight + CUT_FLOOR)
    evidence = neck + _VALLEY_WEIGHT * valley
    if sites.coordinates.size and len(merges):
        dip, overlap = _along_the_line(merges, sites)
        evidence += _DIP_WEIGHT * np.minimum(dip, 2 * CERTAIN) + _OVERLAP_WEIGHT * overlap
    else:
        evidence = 2 * (evidence + 1)  # the graph must speak for the line as well
    # The neck cannot tell a faint link from none, which matters for small groups.
    inner = np.where(merges.inner_edges > 0, merges.inner_weights, 1).min(axis=0)  # or copies
    are_groups = (merges.sizes.min(axis=0) > 2) & (2 * inner > 1)
    evidence += are_groups * np.maximum(np.log(THREAD / merges.cut_weight) - 2, 0)
    chance = 2 + rarity(sites, merges.sizes.min(axis=0))
    return np.where(merges.cut_weight > 0, evidence - chance, np.inf)


def rarity(sites: NeighborSites, sizes: np.ndarray) -> Floats:
    """Half the log of how many groups of these `sizes` there could be.

    Among many, one looks apart by chance more easily.
    """
    return np.log(np.minimum(sites.masses.sum() / sizes, len(sites.masses))) / 2


def _log_cross_section(merges: Pairs) -> Floats:
    """The weight that a cut through the middle of the narrower side would meet.

    A thin shape's is best read from the heaviest cut that it has closed. A compact cluster of
    weight w in d dimensions has w^(1 - 1/d), and in many dimensions every cluster is compact.
    """
    share = 1 / merges.dimension
    measured = np.log(merges.widths.min(axis=0) + CUT_FLOOR)
    compact = (1 - share) * np.log(merges.inner_weights.min(axis=0) + CUT_FLOOR)
    return share * measured + (1 - share) * compact


def _along_the_line(merges: Pairs, sites: NeighborSites) -> Floats:
    """The dip in standard errors, and the root of the share of rows on the wrong side."""
    places, widths = leaf_runs(merges.ids.T)
    order, starts = group_by(places[merges.subclusters])
    runs = np.array([starts[places[merges.ids]], starts[(places + widths)[merges.ids]]])
    found = *np.zeros((2, _STEPS + 1, len(merges))), np.zeros(len(merges))
    room = *np.empty((2, 2, _SAMPLE)), np.empty(2), np.empty(2), np.empty(2)
    _lay_on_lines(sites.coordinates[order], sites.counts[order], runs, merges.offsets, room, found)
    return np.array((_deepest_dips(*found[:2]), np.sqrt(found[2] / 2)))


@kernel
def _lay_on_lines(
    points: Floats, counts: Floats, runs: Ints, offsets: Floats, room: Arrays, found: Arrays
) -> None:
    """Side s of merge m is the points from `runs[0, s, m]` up to `runs[1, s, m]`."""
    (places, weights, means, spreads, totals), (heights, errors, strayed) = room, found
    for merge in range(len(offsets)):
        for side in range(2):
            first, size = runs[0, side, merge], runs[1, side, merge] - runs[0, side, merge]
            count, total, moment, squares = min(size, _SAMPLE), 1e-300, 0.0, 1e-300
            for turn in range(count):
                site, place = first + turn * size // count, 0.0
                for column in range(points.shape[1]):
                    place += points[site, column] * offsets[merge, column]
                places[side, turn], weights[side, turn] = place, counts[site] * size / count
                total, moment = total + weights[side, turn], moment + weights[side, turn] * place
            for turn in range(count):
                squares += weights[side, turn] * (places[side, turn] - moment / total) ** 2.0
            means[side], totals[side], spreads[side] = moment / total, total, squares / total
        length = means[1] - means[0]
        border = 1 / (1 + math.sqrt(spreads[1] / spreads[0]))
        for side in range(2 * (length > 0)):
            size = runs[1, side, merge] - runs[0, side, merge]
            stride = size / min(size, _SAMPLE)
            for turn in range(min(size, _SAMPLE)):
                place, weight = (places[side, turn] - means[0]) / length, weights[side, turn]
                strayed[merge] += weight / totals[side] * ((place - border) * (1 - 2 * side) > 1e-6)
                for step in range(_STEPS + 1):
                    bump = 1 - ((place * _STEPS - step) / 2) ** 2.0
                    heights[step, merge] += weight * bump * (bump > 0)
                    errors[step, merge] += weight * bump * (bump > 0) * stride


def _deepest_dips(heights: Floats, errors: Floats) -> Floats:
    """Below the lower of the peaks on each side, in standard errors."""
    dips, merges = [], np.arange(heights.shape[1])
    for low in range(2, _STEPS - 1):
        left, right = heights[: low - 1].argmax(axis=0), low + 2 + heights[low + 2 :].argmax(axis=0)
        peak = np.where(heights[left, merges] < heights[right, merges], left, right), merges
        dips.append((heights[peak] - heights[low]) / np.sqrt(errors[peak] + errors[low] + 1))
    return np.max(dips, axis=0)
