"""The top of the hierarchy as a tree, with the result's cut drawn across it."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.graph.tree import leaf_places
from graphcluster.hierarchy.cut import label_leaves, splits_for_count
from graphcluster.support.arrays import Ints, majority
from graphcluster.support.phrases import counted
from graphcluster.views.colors import colors_with_noise, hex_codes
from graphcluster.views.plots.style import FAINT, INK, count_ticks, tidy
from graphcluster.views.sites import row_noun, site_labels

_FEWEST_BRANCHES, _MOST_BRANCHES = 30, 200
_MOST_LABELLED = 60


def draw_dendrogram(result: Clustering, ax: Any) -> None:
    model, n_clusters = result.model, result.n_clusters
    splits = _shown_splits(result)
    branch_of_leaf = label_leaves(model.hierarchy, splits)
    children = _rejoin(branch_of_leaf[model.hierarchy.contacts[splits[::-1]]])
    branches, n_branches = branch_of_leaf[model.parts], len(splits) + 1

    # A merge's height is the number of clusters just above it, so the root is at 1.
    places, palette = leaf_places(children), hex_codes(colors_with_noise(result))
    xs, ys = places.tolist(), [1.25 * n_branches] * n_branches
    colors = [palette[cluster] for cluster in majority(branches, site_labels(result))]
    sizes = np.bincount(branches, model.sites.masses).tolist()
    ax.scatter(xs, ys, min(25, 1500 / n_branches), colors, linewidths=0, zorder=3)
    for step, (left, right) in enumerate(children.tolist()):
        height = n_branches - 1 - step
        heavier = left if sizes[left] >= sizes[right] else right
        sizes.append(sizes[left] + sizes[right])
        xs.append((xs[left] + xs[right]) / 2)
        ys.append(height)
        colors.append(colors[heavier] if height >= n_clusters else INK)
        ax.plot([xs[left], xs[right]], [height, height], color=colors[-1], linewidth=1.3)
        for child in left, right:
            ax.plot([xs[child]] * 2, [ys[child], height], color=colors[child], linewidth=1.3)

    ax.set_yscale("log")
    ax.set(xlim=(-1, n_branches), ylim=(1.35 * n_branches, 0.7))
    ticks = count_ticks(n_branches)
    ax.set_yticks(ticks, map(str, ticks))
    ax.minorticks_off()
    if n_clusters <= n_branches:
        level = max(n_clusters - 0.5, 0.85)
        ax.axhline(level, color=FAINT, linestyle="--", linewidth=1)
        where = ax.get_yaxis_transform()
        ax.text(1.01, level, counted(n_clusters, "cluster"), transform=where, va="center")
    is_labelled = n_branches <= _MOST_LABELLED
    texts = [f"{size:,.0f}" for size in sizes[:n_branches]]
    ax.set_xticks(places if is_labelled else [], texts if is_labelled else [], rotation=90)
    title = f"The top of the hierarchy of {counted(model.hierarchy.n_leaves, 'sub-cluster')}"
    below = f"{row_noun(result.model)}s in each branch" if is_labelled else ""
    tidy(ax, title, below, "clusters left after the merge")


def _shown_splits(result: Clustering) -> Ints:
    """The merges that the result undoes, then those that finer cuts would undo next."""
    model, hierarchy, n_clusters = result.model, result.hierarchy, result.n_clusters
    rules = model.options.min_size, model.skip_strays
    own = result.splits
    n_branches = int(np.clip(3 * n_clusters, _FEWEST_BRANCHES, _MOST_BRANCHES))
    finer = splits_for_count(hierarchy, n_branches, *rules)
    return np.concatenate((own, finer[~np.isin(finer, own)]))[: n_branches - 1]


def _rejoin(contacts: Ints) -> Ints:
    """The tree that results from joining branches along `contacts`, in that order."""
    tops = np.arange(len(contacts) + 1)
    children = np.empty_like(contacts)
    for step, ends in enumerate(contacts):
        children[step] = tops[ends]
        tops[np.isin(tops, children[step])] = len(tops) + step
    return children
