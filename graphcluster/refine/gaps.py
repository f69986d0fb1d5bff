"""Finding groups that neighbour distances cannot tell apart.

In many dimensions all points are about equally far from their neighbours, so no valley shows in
the spacing. Along the line between the means of two groups, it does.
"""

import numpy as np

from graphcluster.sites.sites import Sites
from graphcluster.support.arrays import (
    Floats,
    Ints,
    Matrix,
    compact,
    crossed,
    members,
    sum_by,
    without_rounding_noise,
)

_GAP_LEVEL = 1 / 3  # of the lower peak; a bent shape, seen along its chord, does not dip so low
_SIGNIFICANCE = 2.5  # standard errors
_WINDOW = 0.3  # of the way from one group to the other
_STOPS = np.linspace(0, 1, 11)
_DOMINANT = 0.1  # of the squared distance between the means
_FEW_VALUES = 8
_FEWEST_SITES = 5
_SAMPLE = 1000  # sites of a group


def split_at_gaps(sites: Sites, labels: Ints, finer: Ints, min_size: int) -> Ints:
    """Divide each cluster as `finer` does, then rejoin the pieces that no gap separates."""
    pieces = crossed(labels, finer)
    groups, links = members(pieces), sites.graph.contract(pieces)
    volumes, scratch = sum_by(pieces, sites.graph.degrees), np.full(len(groups), -1)
    joined = np.arange(len(groups))
    for own in members(labels[[group[0] for group in groups]]):
        if len(own) > 1:
            inner, cuts = links.subgraph(own, scratch), np.zeros((len(own), len(own)))
            cuts[inner.tails, inner.indices] = inner.weights
            own_groups = [groups[piece] for piece in own]
            joined[own] = own[_rejoin(sites, own_groups, cuts, volumes[own], min_size)]
    return compact(joined[pieces])


def _rejoin(sites: Sites, groups: list[Ints], cuts: Floats, volumes: Floats, min_size: int) -> Ints:
    """Join groups, closest first, until a gap parts each from its closest. Gives their numbers."""
    everyone = np.arange(len(groups))
    joined, is_apart = everyone.copy(), np.eye(len(groups), dtype=bool)
    while True:
        live = np.flatnonzero(joined == everyone)
        shares = volumes[live] / volumes[live].sum()
        # The small term sends a group with no link to the largest.
        closeness = cuts[np.ix_(live, live)] / shares / shares[:, None] + 1e-9 * shares
        np.fill_diagonal(closeness, -1)
        closeness = without_rounding_noise(closeness)
        partners = live[closeness.argmax(axis=1)]
        if (is_settled := is_apart[live, partners]).all():
            return joined
        turn = np.where(is_settled, -1, closeness.max(axis=1)).argmax()
        one, other = live[turn], partners[turn]
        pair = groups[one], groups[other]
        if all(sites.masses[group].sum() >= min_size for group in pair) and _has_gap(sites, *pair):
            is_apart[one, other] = is_apart[other, one] = True
            continue
        groups[one], joined[joined == other] = np.concatenate(pair), one
        volumes[one] += volumes[other]
        cuts[one] += cuts[other]
        cuts[:, one] = cuts[one]
        is_apart[one] = is_apart[:, one] = everyone == one


def _has_gap(sites: Sites, *pair: Ints) -> bool:
    """Whether the sites of two groups thin out, beyond doubt, on the line between their means."""
    assert sites.points is not None
    if min(map(len, pair)) < _FEWEST_SITES:
        return False
    strides = [1 + len(group) // _SAMPLE for group in pair]
    ones, others = (sites.points[group[::step]] for group, step in zip(pair, strides, strict=True))
    if not len(columns := _columns_to_judge(ones, others)):
        return False
    ones, others = ones[:, columns], others[:, columns]
    places = _places(ones, others), 1 - _places(others, ones)
    start, end = map(np.median, places)
    if not start < end:
        return False
    counts = variances = np.zeros(len(_STOPS))
    for side, stride in zip(places, strides, strict=True):
        offsets = (side - start) / (end - start) - _STOPS[:, None]
        in_windows = (np.abs(offsets).round(7) < _WINDOW / 2).sum(axis=1)
        counts, variances = counts + in_windows * stride, variances + in_windows * stride**2
    peak, dip = 0 if counts[0] < counts[-1] else -1, counts.argmin()
    doubt = _SIGNIFICANCE * np.sqrt(variances[peak] + variances[dip])
    return bool(counts[dip] < min(_GAP_LEVEL * counts[peak], counts[peak] - doubt))


def _columns_to_judge(ones: Matrix, others: Matrix) -> Ints:
    """Those in which the means differ, less any flag or code that would leave a gap by itself."""
    squares = np.ravel(others.mean(axis=0) - ones.mean(axis=0)) ** 2
    columns = np.flatnonzero(squares > 1e-12 * squares.max())
    squares = without_rounding_noise(squares[columns])
    for place in np.argsort(-squares, kind="stable"):
        if squares[place] <= _DOMINANT * squares.sum():
            break
        sides = (side[:, columns[[place]]] @ np.ones(1) for side in (ones, others))  # dense
        if len(np.union1d(*sides)) <= _FEW_VALUES:
            squares[place] = 0
    return columns[squares > 0]


def _places(own: Matrix, others: Matrix) -> Floats:
    """Where each point lies on the line from its group's mean, at 0, to the other's, at 1.

    A point's own pull on its mean is taken out, or any two groups of wide rows would look apart.
    """
    mean = np.ravel(own.mean(axis=0))
    line = np.ravel(others.mean(axis=0)) - mean
    squares = np.ravel((own * own).sum(axis=1)) - 2 * (own @ mean) + mean @ mean
    along = own @ line - mean @ line + squares / (own.shape[0] - 1)
    return along / max(line @ line, 1e-300)
