"""The cuts that the page's slider offers.

A cut refines borders, so the page cannot derive it from the tree. There are few, as each costs a
good part of a fit.
"""

from typing import Any

import numpy as np
from pandas import factorize

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.matching import forebears
from graphcluster.chameleon.sites.sites import budget_of
from graphcluster.outputs.views.profiles import Profiler
from graphcluster.pipeline.resolution import budget_for
from graphcluster.support.arrays import Ints, overlaps

_ALTERNATIVES = 2
_MOST_NAMED = 1000  # clusters of one cut


def slider_stops(
    result: Clustering, shown: Ints, profiler: Profiler
) -> tuple[Ints, list[dict[str, Any]]]:
    """Each row's bundle, and the stops by rising count. A bundle is rows that no stop separates.

    Slot 0 is noise and slot c + 1 is cluster c, in both a stop's `slots` and its `colors`.
    """
    own_colors, counts = np.arange(len(result.sizes)), _offered_counts(result)
    stops = [_stop(result, own_colors, profiler, is_own=True)]
    coarser = [count for count in reversed(counts) if count < result.n_clusters]
    for path in coarser, counts[len(coarser) :]:
        earlier, colors = result, own_colors
        for count in path:
            cut = result.cut(count)
            # A result that chose its own count may differ from the cut at that count.
            is_same = count == result.n_clusters and _agree(cut.labels, result.labels)
            if not is_same and cut.n_clusters == count:
                earlier, colors = cut, _inherited(earlier.labels[shown], colors, cut, shown)
                stops.append(_stop(cut, colors, profiler, is_own=False))
    bundles = np.zeros(len(result.labels), np.int64)
    for stop in stops:
        bundles = factorize(bundles * len(stop["colors"]) + stop["slots"])[0]
    examples = np.empty(bundles.max() + 1, np.int64)
    examples[bundles] = np.arange(len(bundles))
    stops.sort(key=lambda stop: stop["count"])
    return bundles, [stop | {"slots": stop["slots"][examples]} for stop in stops]


def _offered_counts(result: Clustering) -> list[int]:
    model, own, budget = result.model, result.n_clusters, budget_of(result.model.sites)
    counts = {1, *range(own - 1, own + 3), *result.alternatives[:_ALTERNATIVES]}
    # Past the number of sub-clusters, or what condensed points can show, a cut is a whole fit.
    counts = {n for n in counts if n in result.possible_counts and n <= model.hierarchy.n_leaves}
    if budget is not None:
        needs = {n: budget_for(model.source, model.options, model.space, n) for n in counts}
        counts = {count for count, need in needs.items() if need and need <= budget}
    return sorted(counts)


def _stop(cut: Clustering, colors: Ints, profiler: Profiler, is_own: bool) -> dict[str, Any]:
    profiles = [
        {"name": each.name, "description": each.description, "typical": each.typical.tolist()}
        for each in profiler.describe(cut)[:_MOST_NAMED]
    ]
    return {
        "count": cut.n_clusters,
        "slots": (cut.labels + 1).astype(np.min_scalar_type(len(cut.sizes))),
        "colors": [0, *(colors + 1).tolist()],
        "isOwn": is_own,
        "profiles": profiles,
    }


def _agree(labels: Ints, others: Ints) -> bool:
    """Whether they differ in their numbers at most."""
    return len(overlaps(labels + 1, others + 1)[0]) == np.count_nonzero(np.bincount(labels + 1))


def _inherited(earlier: Ints, colors: Ints, cut: Clustering, shown: Ints) -> Ints:
    """A cluster takes the colour of the earlier one that it overlaps most, or else a free one."""
    later = cut.labels[shown]
    clustered = (earlier >= 0) & (later >= 0)
    givers, heirs, _ = overlaps(earlier[clustered], later[clustered])
    origins = forebears(givers, heirs, len(cut.sizes))
    wishes = np.append(colors, -1)[origins]
    is_new = wishes < 0
    wishes[is_new] = np.setdiff1d(np.arange(len(wishes)), wishes)[: is_new.sum()]
    return wishes
