"""Bending a cut to what the caller knows.

Known labels and an earlier result both become *anchors*: sites whose class is given. Classes
spread from there over the graph. Clusters of the unsteered cut that no class claims stay their own.
"""

import numpy as np

from graphcluster.chameleon.hierarchy.cut import CERTAIN, weakest_borders
from graphcluster.chameleon.hierarchy.matching import forebears
from graphcluster.chameleon.sites.sites import Sites
from graphcluster.chameleon.sites.weights import CLOSEST
from graphcluster.data.inputs.guidance import Known, Start, check_consistent
from graphcluster.graph.csr import Graph
from graphcluster.pipeline.fitting import Model, grow_small_clusters
from graphcluster.pipeline.options import make_strategy
from graphcluster.strategies.default import method_for
from graphcluster.strategies.default.beliefs import filled
from graphcluster.strategies.default.metric import neighbor_means
from graphcluster.support.arrays import (
    Ints,
    Mask,
    compact,
    crossed,
    heaviest,
    keeping_every_label,
    majority,
    overlaps,
    sum_by_pairs,
    sum_rows_by,
    without_rounding_noise,
)
from graphcluster.support.text import listing

_STEPS = 32  # of the random walk by which known labels spread; so many classes walk at a time


def steer(
    model: Model, labels: Ints, n_clusters: int | None, known: Known | None, start: Start | None
) -> tuple[Ints, Ints]:
    """Each site's cluster, from the unsteered `labels`; and that given to each row, or -1."""
    of_row, min_size = model.sites.of_row, model.options.min_size
    given = np.full(len(of_row), -1)
    if model.options.finds_hot_spots:
        raise ValueError("known and start do not work with a share as noise: use noise=True")
    if start:
        labels, heirs, anchors = _continued(model, labels, start, n_clusters)
        given = np.append(heirs, -1)[start.clusters]
        given[(anchors != labels)[of_row]] = -1  # there the data has said otherwise
    if known:
        check_consistent(known, model.source, of_row)
        if len(known.labels) > min(n_clusters or np.inf, len(labels)):
            raise ValueError(
                f"known has {len(known.labels)} labels ({listing(known.labels)}), which need a "
                f"cluster each, but there can be only {n_clusters or len(labels)}"
            )
        earlier, labels = labels, _labelled(model, labels, known, n_clusters, bool(start))
        heirs = majority(earlier, labels)
        given = np.where((given >= 0) & (heirs[earlier] == labels)[of_row], heirs[given], -1)
    if min_size > 1:
        labels = grow_small_clusters(model.sites, labels, min_size)
        given[:] = -1
    if known:
        given[known.rows] = known.classes
    return labels, given


def _continued(
    model: Model, base: Ints, start: Start, n_clusters: int | None
) -> tuple[Ints, Ints, Ints]:
    """Each site's cluster; what each earlier one has become, or -1; and so each site's anchor."""
    sites = model.learnt
    anchors = majority(model.sites.of_row, start.clusters + 1) - 1
    n_rows = np.bincount(start.clusters[~start.is_new], minlength=len(start.sizes))
    has_rows = n_rows >= np.minimum(start.sizes, CLOSEST)
    is_left = has_rows & np.isin(np.arange(len(n_rows)), anchors)
    classes = np.where(is_left, np.cumsum(is_left) - 1, -1)
    if not is_left.any():
        return base, classes, np.full(len(base), -1)
    earlier, anchors = anchors, np.append(classes, -1)[anchors]
    n_new = np.bincount(by_row := base[model.sites.of_row], start.is_new, base.max() + 1)
    is_free = (2 * n_new > np.bincount(by_row, minlength=len(n_new))) & (n_new > CLOSEST)
    labels = _filled(sites.graph, anchors, base)
    labels = _with_free_clusters(sites, labels, base, is_free, n_clusters)
    while n_clusters is not None and labels.max() >= n_clusters:
        joined = _closest_joined(sites.graph, labels)
        labels, classes = joined[labels], np.append(joined, -1)[classes]
    return labels, classes, np.append(classes, -1)[earlier]


def _labelled(
    model: Model, base: Ints, known: Known, n_clusters: int | None, is_settled: bool
) -> Ints:
    """Each site's cluster; the first are the known classes. A settled `base` changes least."""
    sites, seeds, n_classes = model.learnt, model.sites.of_row[known.rows], len(known.labels)
    weakest = np.full(base.max() + 1, np.inf)
    if not is_settled:
        borders = method_for(sites).borders(model.hierarchy, model.parts, base)
        weakest = weakest_borders(*borders, len(weakest))

    # A lone label in a clear cluster corrects its own row, if its class is at home elsewhere.
    clusters, classes, _ = overlaps(base[seeds], known.classes)
    homes = forebears(clusters, classes, n_classes)
    is_lone = np.bincount(pairs := crossed(base[seeds], known.classes))[pairs] == 1
    is_away = (homes[known.classes] >= 0) & (homes[known.classes] != base[seeds])
    spreads = ~(is_lone & is_away & (weakest[base[seeds]] > 0))

    labels = _spread(method_for(sites).weigh(), seeds[spreads], known.classes[spreads], base)
    clusters, classes, _ = overlaps(base[seeds[spreads]], known.classes[spreads])
    claims, claimant = np.bincount(clusters, minlength=len(weakest)), np.zeros(len(weakest), int)
    claimant[clusters] = classes
    is_won = ((weakest > CERTAIN) & (claims == 1))[base]
    labels[is_won] = claimant[base[is_won]]
    labels[seeds[spreads]] = known.classes[spreads]
    labels = _filled(sites.graph, labels, base)
    for absent in np.setdiff1d(np.arange(n_classes), labels):  # two known rows may share a site
        labels[(labels == np.bincount(labels).argmax()).argmax()] = absent
    labels = _with_free_clusters(sites, labels, base, claims == 0, n_clusters)

    if model.refine and not is_settled and labels.any():
        refined = make_strategy(model.options.merge).refine_borders(sites, labels)
        same = forebears(*overlaps(labels, refined)[:2], refined.max() + 1)[refined]
        labels = keeping_every_label(labels, np.where(same < 0, labels, same))
    pinned = labels.copy()
    is_alone = sites.masses[seeds] <= np.bincount(seeds)[seeds]  # or it stands for other rows too
    pinned[seeds[is_alone]] = known.classes[is_alone]
    return keeping_every_label(labels, pinned)


def _spread(graph: Graph, seeds: Ints, classes: Ints, base: Ints) -> Ints:
    """The class whose seeds a random walk visits most (Poisson learning); -1 if it meets none."""
    labels, best = np.full(graph.n_nodes, -1), np.zeros(graph.n_nodes)
    degrees = np.maximum(graph.degrees[seeds], np.median(graph.degrees) / 2 + 1e-9)
    strengths = 1 / degrees / np.bincount(classes)[classes]
    # In a small world a walk soon forgets its start, and further steps add nothing.
    reached, n_steps = np.arange(len(best)) == seeds.min(), 2  # the same in any order of rows
    while n_steps < _STEPS and 2 * reached.sum() < len(best):
        reached, n_steps = reached | (graph.neighbor_sums(reached.astype(float)) > 0), n_steps + 2
    for first in range(0, classes.max() + 1, _STEPS):
        some = (classes >= first) & (classes < first + _STEPS)
        visits = np.zeros((graph.n_nodes, classes[some].max() - first + 1), np.float32)
        sources = seeds[some], classes[some] - first
        np.add.at(visits, sources, strengths[some])
        for _ in range(n_steps):
            visits = neighbor_means(graph, visits)
            np.add.at(visits, sources, strengths[some])
        visits = visits / visits.mean(axis=0, dtype=float)  # or central seeds would take all
        visits += (sum_rows_by(base, visits) / np.bincount(base)[:, None])[base] / 2
        visits = without_rounding_noise(visits)
        labels = np.where(visits.max(axis=1) > best, first + visits.argmax(axis=1), labels)
        best = np.maximum(best, visits.max(axis=1))
    return labels


def _filled(graph: Graph, labels: Ints, base: Ints) -> Ints:
    """Each -1 takes the label that it is most linked to, or else its `base` cluster's commonest."""
    labels = filled(graph, labels)
    usual, has_label = np.zeros(base.max() + 1, np.int64), labels >= 0
    usual[np.unique(base[has_label])] = majority(base[has_label], labels[has_label])
    return np.where(has_label, labels, usual[base])


def _with_free_clusters(
    sites: Sites, labels: Ints, base: Ints, is_free: Mask, n_clusters: int | None
) -> Ints:
    """Give the largest free clusters of `base` labels of their own: all, or enough for the count.

    If they are too few, classes are divided where `base` divides them.
    """
    pieces = crossed(base, np.where(is_free[base], 0, labels))
    masses = np.bincount(pieces, sites.masses)
    is_new = np.bincount(pieces, is_free[base]) > 0
    # Each class keeps its largest piece.
    owners, shared, weights = sum_by_pairs(labels, pieces, sites.masses * (1 - is_free[base] / 2))
    is_kept = pieces == shared[heaviest(owners, weights)][labels]
    is_kept &= ~is_free[base] | (np.bincount(labels, ~is_free[base]) == 0)[labels]
    spare = np.unique(pieces[~is_kept])
    spare = spare[np.lexsort((-masses[spare], ~is_new[spare]))]
    n_classes = labels.max() + 1
    count = is_new[spare].sum() if n_clusters is None else max(n_clusters - n_classes, 0)
    numbers = np.full(len(masses), -1)
    numbers[spare[:count]] = n_classes + np.arange(len(spare[:count]))
    moved = np.where((numbers[pieces] >= 0) & ~is_kept, numbers[pieces], labels)
    return compact(keeping_every_label(labels, moved))


def _closest_joined(graph: Graph, labels: Ints) -> Ints:
    """New numbers, in which the two clusters with the heaviest cut for their size are one."""
    tails, heads, cuts = graph.contract(labels).edges()
    volumes, numbers = np.bincount(labels, graph.degrees), np.arange(labels.max() + 1)
    first, second = np.argsort(volumes, kind="stable")[:2]
    if len(cuts):
        closest = (cuts / volumes[tails] / volumes[heads]).argmax()
        first, second = tails[closest], heads[closest]
    numbers[second] = first
    return compact(numbers)
