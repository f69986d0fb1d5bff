"""Pictures of a result, drawn with Matplotlib. Their look is set on each Axes, never globally."""

from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.cut import label_leaves, splits_for_count
from graphcluster.chameleon.hierarchy.tree import leaf_places
from graphcluster.outputs.views.layout import Layout, hex_codes, layout, rgb
from graphcluster.outputs.views.rows import is_network, largest, links, node_names, row_noun
from graphcluster.outputs.views.summary import Summary
from graphcluster.pipeline import Model
from graphcluster.pipeline.options import check_choice
from graphcluster.support.arrays import Floats, Ints, majority, members
from graphcluster.support.atomic import StrPath, check_writable, replacing
from graphcluster.support.extras import require
from graphcluster.support.text import counted, one_line

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MOST_LINKS = 50_000
_MOST_VECTOR_MARKS = 10_000  # more are drawn as an image inside an SVG or PDF
_MOST_NUMBERED = 200  # clusters
_LEGEND_ROWS, _LEGEND_COLUMNS, _MOST_NAMES = 25, 3, 12
_MOST_NAMED = 150  # nodes
_LETTER = np.array([0.0125, 0.03])  # its width and height, as shares of the picture's
_FEWEST_COUNTS, _MOST_BRANCHES, _MOST_LABELLED = 30, 200, 60  # in plots of the hierarchy
_INK, _FAINT = "#30343b", "#8a9099"


def plot(result: Clustering, kind: str, ax: Any, path: StrPath | None) -> Any:
    """Draw on `ax` or on a new figure, and save it if there is a `path`. Returns the Axes."""
    check_choice("kind", kind, tuple(_KINDS))
    if path is not None:
        if Path(path).suffix.lower() not in _SUFFIXES:
            raise ValueError(f"path={str(path)!r} must end in one of {', '.join(_SUFFIXES)}")
        check_writable(path)
    draw, count, size = _KINDS[kind]
    if ax is None:
        # A figure that pyplot does not know needs no display, and is not left open.
        module, maker = ("pyplot", "figure") if path is None else ("figure", "Figure")
        new_figure = getattr(require(f"matplotlib.{module}", "plot"), maker)
        ax = new_figure(figsize=size, layout="compressed").subplots(1, count)
    panels = np.ravel(ax)
    if len(panels) not in (1, count) or not all(hasattr(each, "scatter") for each in panels):
        wanted = "one Matplotlib Axes" + f" or {count} of them" * (count > 1)
        raise ValueError(f"ax={ax!r} is not valid for kind={kind!r}: give {wanted}")
    if len(panels) < count:  # the caller's single Axes is divided
        panels[0].set_axis_off()
        boxes = [(n / count, 0, 0.96 / count, 1) for n in range(count)]
        panels = np.array(list(map(panels[0].inset_axes, boxes)))
    draw(result, *panels)
    if path is not None:
        with replacing(path) as draft:
            panels[0].figure.figure.savefig(draft, dpi=150, bbox_inches="tight")
    return panels[0] if count == 1 else panels


def _draw_clusters(result: Clustering, ax: Any) -> None:
    places, summary = layout(result), Summary(result)
    if is_network(result.model):
        _draw_links(ax, result, places.xy, 0.35)
    _draw_dots(ax, places.xy, result.labels)
    _frame(ax, places, summary.headline(), with_axes=True)
    if is_network(result.model) and len(result.labels) <= _MOST_NAMED:
        _name_nodes(ax, result, places)
    elif result.n_clusters > 1:
        _number_clusters(ax, places, result.labels)
    _add_legend(ax, summary, result.names)


def _draw_stages(result: Clustering, graph_ax: Any, parts_ax: Any, clusters_ax: Any) -> None:
    places = layout(result)
    _draw_links(graph_ax, result, places.xy, 0.7)
    if len(places.xy) <= _MOST_VECTOR_MARKS:  # more dots would hide the edges
        _draw_dots(graph_ax, places.xy, 0 * result.labels, shrink=0.12, color=_INK)
    graph_ax.update_datalim([places.xy.min(axis=0), places.xy.max(axis=0)])
    _draw_dots(parts_ax, places.xy, result.subclusters % _MOST_NUMBERED, shrink=0.5)
    _draw_dots(clusters_ax, places.xy, result.labels, shrink=0.5)
    n_edges, n_parts = len(result.model.sites.graph.indices) // 2, result.hierarchy.n_leaves
    _frame(graph_ax, places, f"1. A graph of {counted(n_edges, 'edge')}")
    _frame(parts_ax, places, f"2. Cut into {counted(n_parts, 'sub-cluster')}")
    _frame(clusters_ax, places, f"3. Merged into {counted(result.n_clusters, 'cluster')}")


def _draw_dots(ax: Any, xy: Floats, labels: Ints, shrink: float = 1.0, color: str = "") -> None:
    """One call for each large cluster: Matplotlib is far slower with a colour for each dot."""
    area = max(shrink * min(110, 2600 / len(xy) ** 0.7), 0.3)
    is_large = len(xy) > _MOST_VECTOR_MARKS
    for slot, rows in enumerate(members(np.minimum(labels + 1, _MOST_NUMBERED + 1))):
        if len(rows):
            colors = rgb(labels[rows] if slot > _MOST_NUMBERED else [slot - 1])
            ax.scatter(*xy[rows].T, area, color or colors / 255, linewidths=0, rasterized=is_large)


def _draw_links(ax: Any, result: Clustering, xy: Floats, opacity: float) -> None:
    from matplotlib.collections import LineCollection

    segments = xy[links(result, _MOST_LINKS)]
    thinning = min(1, (400 / max(1, len(segments))) ** 0.25)
    fading = 1.5 if is_network(result.model) else 0.5  # long edges cross and darken each other
    lines = LineCollection(list(segments), colors=_FAINT, linewidths=0.9 * thinning, zorder=0.5)
    lines.set(alpha=opacity * thinning**fading, rasterized=len(segments) > _MOST_VECTOR_MARKS)
    ax.add_collection(lines)


def _frame(ax: Any, places: Layout, title: str, with_axes: bool = False) -> None:
    if places.keeps_shape:
        ax.set_aspect("equal")
    ax.margins(0.04)
    if with_axes and places.axes is not None:
        _tidy(ax, title, *(one_line(name, 70) for name in places.axes))
        if not places.axes[1]:
            ax.set_yticks([])
        return
    _tidy(ax, title)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    if with_axes:
        ax.set_xlabel(places.note, color=_FAINT, fontsize=9)


def _number_clusters(ax: Any, places: Layout, labels: Ints) -> None:
    """Put each number on the member nearest its cluster's middle, so a ring's is on the ring."""
    xy, shares = places.xy, places.in_unit_square()
    taken: list[Floats] = []
    groups = members(labels + 1)[1:]
    gap = min(0.04, 0.25 / np.sqrt(min(len(groups), _MOST_NUMBERED)))
    for cluster in largest(list(map(len, groups)), _MOST_NUMBERED):
        rows = groups[cluster][:: 1 + len(groups[cluster]) // 2000]
        remoteness = np.hypot(*(shares[rows] - np.median(shares[rows], axis=0)).T)
        crowding = np.linalg.norm(shares[rows, None] - np.reshape(taken, (-1, 2)), axis=2) < gap
        row = rows[np.lexsort((remoteness, crowding.sum(axis=1)))[0]]
        taken.append(shares[row])
        badge = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": hex_codes([cluster])[0]}
        # A badge on a very small cluster would hide it.
        offset = (9, 9) if np.ptp(shares[rows], axis=0).max() < 0.06 else (0, 0)
        text = ax.annotate(str(cluster), xy[row], offset, textcoords="offset points", bbox=badge)
        text.set(color=_INK, fontsize=8 if len(groups) <= 40 else 6, ha="center", va="center")


def _name_nodes(ax: Any, result: Clustering, places: Layout) -> None:
    """As many names as fit, those of the best connected nodes first."""
    from matplotlib.patheffects import withStroke

    sites, names = result.model.sites, node_names(result.source)
    xy, shares = places.xy, places.in_unit_square()
    halo = [withStroke(linewidth=2, foreground="white")]
    boxes: list[tuple[Floats, Floats]] = []
    for row in np.argsort(-sites.graph.degrees[sites.of_row], kind="stable").tolist():
        name = one_line(names[row])
        reach = _LETTER * (len(name), 1) / 2
        if all((abs(shares[row] - place) > reach + other).any() for place, other in boxes):
            boxes.append((shares[row], reach))
            text = ax.annotate(name, xy[row], (0, 5), textcoords="offset points", parse_math=False)
            text.set(color=_INK, fontsize=7.5, ha="center", va="bottom", path_effects=halo)


def _add_legend(ax: Any, summary: Summary, given: dict[int, str]) -> None:
    from matplotlib.lines import Line2D

    sizes, listed = summary.sizes, largest(summary.sizes, _LEGEND_ROWS * _LEGEND_COLUMNS - 2)
    names = summary.names if len(listed) <= _MOST_NAMES else given
    texts = {c: fill(f"{one_line(name, 100)} ({sizes[c]:,})", 40) for c, name in names.items()}
    entries = [f"{c}: {texts.get(c, f'{sizes[c]:,}')}" for c in listed]
    colors = hex_codes(listed)
    if rest := len(summary) - len(listed):
        entries, colors = [*entries, f"{rest:,} more"], [*colors, "none"]
    if summary.n_noise:
        entries, colors = [*entries, f"noise: {summary.n_noise:,}"], colors + hex_codes([-1])
    dots = [Line2D([], [], ls="", marker="o", color=color) for color in colors]
    title = "cluster: name (size)" if names else "cluster: size"
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    sizing = {"fontsize": 9, "title_fontsize": 9, "handletextpad": 0.1, "columnspacing": 0.5}
    n_columns = -(-len(dots) // _LEGEND_ROWS) or 1
    legend = ax.legend(dots, entries, title=title, ncols=n_columns, **place, **sizing)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_dendrogram(result: Clustering, ax: Any) -> None:
    model, n_clusters = result.model, result.n_clusters
    # The merges that the result undoes are shown, and then those that finer cuts would undo next.
    most = int(np.clip(3 * n_clusters, _FEWEST_COUNTS, _MOST_BRANCHES))
    finer = splits_for_count(model.hierarchy, most, model.options.min_size, model.skip_strays)
    splits = np.append(result.splits, finer[~np.isin(finer, result.splits)])[: most - 1]
    branch_of_leaf = label_leaves(model.hierarchy, splits)
    branches, n_branches = branch_of_leaf[model.parts], len(splits) + 1
    tops, children = np.arange(n_branches), np.empty((len(splits), 2), np.int64)
    for step, ends in enumerate(branch_of_leaf[model.hierarchy.contacts[splits[::-1]]]):
        children[step] = tops[ends]
        tops[np.isin(tops, children[step])] = n_branches + step

    # A merge's height is the number of clusters just above it, so the root is at 1.
    places, clusters = leaf_places(children), majority(branches, result.site_labels)
    xs, ys = places.tolist(), [1.25 * n_branches] * n_branches
    colors = hex_codes(np.where(clusters < len(result.sizes), clusters, -1))
    sizes = np.bincount(branches, model.sites.masses).tolist()
    ax.scatter(xs, ys, min(25, 1500 / n_branches), colors, linewidths=0, zorder=3)
    for step, (left, right) in enumerate(children.tolist()):
        height = n_branches - 1 - step
        heavier = left if sizes[left] >= sizes[right] else right
        sizes.append(sizes[left] + sizes[right])
        xs.append((xs[left] + xs[right]) / 2)
        ys.append(height)
        colors.append(colors[heavier] if height >= n_clusters else _INK)
        ax.plot([xs[left], xs[right]], [height, height], color=colors[-1], linewidth=1.3)
        for child in left, right:
            ax.plot([xs[child]] * 2, [ys[child], height], color=colors[child], linewidth=1.3)

    ax.set(yscale="log", xlim=(-1, n_branches), ylim=(1.35 * n_branches, 0.7))
    _count_ticks(ax.yaxis, n_branches)
    if n_clusters <= n_branches:
        level = max(n_clusters - 0.5, 0.85)
        ax.axhline(level, color=_FAINT, linestyle="--", linewidth=1)
        where = ax.get_yaxis_transform()
        ax.text(1.01, level, counted(n_clusters, "cluster"), transform=where, va="center")
    is_labelled = n_branches <= _MOST_LABELLED
    texts = [f"{size:,.0f}" for size in sizes[:n_branches]]
    ax.set_xticks(places if is_labelled else [], texts if is_labelled else [], rotation=90)
    title = f"The top of the hierarchy of {counted(model.hierarchy.n_leaves, 'sub-cluster')}"
    below = f"{row_noun(result.model)}s in each branch" if is_labelled else ""
    _tidy(ax, title, below, "clusters left after the merge")


def _draw_scores(result: Clustering, ax: Any) -> None:
    hierarchy, n_clusters = result.hierarchy, max(result.n_clusters, 1)  # all may be noise
    ratings = hierarchy.ratings[::-1]
    best = int(ratings.argmax()) + 1
    most = min(hierarchy.n_leaves, max(_FEWEST_COUNTS, 3 * n_clusters, 2 * best))
    ladder = np.geomspace(1, most, 2 * _FEWEST_COUNTS).round().astype(int)
    counts = np.union1d(ladder, [*range(1, min(most, _FEWEST_COUNTS)), best, min(n_clusters, most)])
    ratings = np.where(np.isfinite(ratings), ratings, np.nan)[counts - 1]
    modularities = [_modularity(result.model, count) for count in counts]

    twin = ax.twinx()
    _tidy(ax, "Levels of the hierarchy, before borders are refined", "number of clusters")
    _tidy(twin, "")
    twin.spines["right"].set(visible=True, color=_FAINT)
    for axes, values, color, name in (
        (ax, ratings, "#2a6fbb", "rating of the level"),
        (twin, modularities, "#d9730d", "modularity Q"),
    ):
        axes.plot(counts, values, ".-", color=color, linewidth=1.2)
        axes.set_ylabel(name, color=color)
        axes.tick_params(axis="y", labelcolor=color)
    ax.set_xscale("log")
    _count_ticks(ax.xaxis, max(most, n_clusters))
    ax.axvline(n_clusters, color=_FAINT, linestyle="--", linewidth=1)
    mark = f" {counted(result.n_clusters, 'cluster')} "
    side = "right" if n_clusters > most / 2 else "left"
    ax.text(n_clusters, 0.02, mark, transform=ax.get_xaxis_transform(), color=_INK, ha=side)


def _modularity(model: Model, count: int) -> float:
    """Q on the graph itself: a strategy that refines may merge on weights of its own."""
    hierarchy = model.hierarchy
    n_merges = hierarchy.n_leaves - count
    if n_merges and not model.refine:
        return float(hierarchy.details["Q"][n_merges - 1])
    leaves = label_leaves(hierarchy, np.arange(n_merges, len(hierarchy)))
    return model.sites.graph.modularity(leaves[model.parts])


def _tidy(ax: Any, title: str, x_label: str = "", y_label: str = "") -> None:
    """Labels may be users' column names, in which "$" must not start mathematics."""
    ax.set_title(title, fontsize=12)
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(_FAINT)
    ax.tick_params(color=_FAINT, labelsize=9)


def _count_ticks(axis: Any, most: int) -> None:
    """Mark round numbers of clusters on a logarithmic axis."""
    steps = (1, 2, 3, 5, 7) if most <= 200 else (1, 3)
    ticks = [tick for power in range(8) for step in steps if (tick := step * 10**power) <= most]
    axis.set_ticks(ticks, [f"{tick:,}" for tick in ticks])
    axis.minorticks_off()


# For each kind: its drawing function, its number of panels, and a new figure's size in inches.
_KINDS: dict[str, tuple[Any, int, tuple[float, float]]] = {
    "clusters": (_draw_clusters, 1, (8.5, 6)),
    "stages": (_draw_stages, 3, (13.5, 4.4)),
    "dendrogram": (_draw_dendrogram, 1, (9, 5)),
    "scores": (_draw_scores, 1, (7.5, 4.4)),
}
