"""How each level of the hierarchy is rated, against its number of clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.hierarchy.cut import label_leaves
from graphcluster.support.phrases import counted
from graphcluster.views.plots.style import FAINT, INK, count_ticks, tidy

if TYPE_CHECKING:
    from graphcluster.pipeline import Model

_RATING_COLOR, _MODULARITY_COLOR = "#2a6fbb", "#d9730d"
_FEWEST_LEVELS = 30
_LADDER_STEPS = 60


def draw_scores(result: Clustering, ax: Any) -> None:
    hierarchy, n_clusters = result.hierarchy, max(result.n_clusters, 1)  # all may be noise
    ratings = hierarchy.ratings[::-1]
    best = int(ratings.argmax()) + 1
    most = min(hierarchy.n_leaves, max(_FEWEST_LEVELS, 3 * n_clusters, 2 * best))
    ladder = np.geomspace(1, most, _LADDER_STEPS).round().astype(int)
    counts = np.union1d(ladder, [*range(1, min(most, _FEWEST_LEVELS)), best, min(n_clusters, most)])
    ratings = np.where(np.isfinite(ratings), ratings, np.nan)[counts - 1]
    modularities = [_modularity(result.model, count) for count in counts]

    twin = ax.twinx()
    tidy(ax, "Levels of the hierarchy, before borders are refined", "number of clusters")
    tidy(twin, "")
    twin.spines["right"].set(visible=True, color=FAINT)
    for axes, values, color, name in (
        (ax, ratings, _RATING_COLOR, "rating of the level"),
        (twin, modularities, _MODULARITY_COLOR, "modularity Q"),
    ):
        axes.plot(counts, values, ".-", color=color, linewidth=1.2)
        axes.set_ylabel(name, color=color)
        axes.tick_params(axis="y", labelcolor=color)
    ax.set_xscale("log")
    ticks = count_ticks(max(most, n_clusters))
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.minorticks_off()
    ax.axvline(n_clusters, color=FAINT, linestyle="--", linewidth=1)
    mark = f" {counted(result.n_clusters, 'cluster')} "
    side = "right" if n_clusters > most / 2 else "left"
    ax.text(n_clusters, 0.02, mark, transform=ax.get_xaxis_transform(), color=INK, ha=side)


def _modularity(model: Model, count: int) -> float:
    """Q on the graph itself: a strategy that refines may merge on weights of its own."""
    hierarchy = model.hierarchy
    n_merges = hierarchy.n_leaves - count
    if n_merges and not model.refine:
        return float(hierarchy.details["Q"][n_merges - 1])
    leaves = label_leaves(hierarchy, np.arange(n_merges, len(hierarchy)))
    return model.sites.graph.modularity(leaves[model.parts])
