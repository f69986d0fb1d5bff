"""The rows as coloured dots: the clusters, and the stages that led to them."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.support.arrays import Floats, Ints, members
from graphcluster.support.phrases import counted, one_line
from graphcluster.views.colors import NOISE_COLOR, Colors, cluster_colors, rgb
from graphcluster.views.layout import Layout, layout
from graphcluster.views.plots.style import FAINT, INK, tidy
from graphcluster.views.sites import is_network, links, node_names
from graphcluster.views.summary import Summary

_MOST_LINKS = 50_000
_MOST_VECTOR_MARKS = 10_000  # more are drawn as an image inside an SVG or PDF
_LONGEST_AXIS_NAME = 70
_MOST_NUMBERED = 200
_LEGEND_ROWS, _LEGEND_COLUMNS = 25, 3
_PART_COLORS = 200
_MOST_NAMED = 150  # nodes
_LETTER = np.array([0.0125, 0.03])  # its width and height, as shares of the picture's


def draw_clusters(result: Clustering, ax: Any) -> None:
    places, colors, summary = layout(result), cluster_colors(result), Summary(result)
    if is_network(result.model):
        _draw_links(ax, result, places.xy, 0.35)
    _draw_dots(ax, places.xy, result.labels, colors)
    _frame(ax, places, summary.headline(), with_axes=True)
    if is_network(result.model) and len(result.labels) <= _MOST_NAMED:
        _name_nodes(ax, result, places)
    elif result.n_clusters > 1:
        _number_clusters(ax, places, result.labels, colors)
    _add_legend(ax, summary, colors)


def draw_stages(result: Clustering, graph_ax: Any, parts_ax: Any, clusters_ax: Any) -> None:
    places, model = layout(result), result.model
    _draw_links(graph_ax, result, places.xy, 0.7)
    if len(places.xy) <= _MOST_VECTOR_MARKS:  # more dots would hide the edges
        graph_ax.scatter(*places.xy.T, 0.12 * _dot_area(places.xy), INK, linewidths=0)
    graph_ax.update_datalim([places.xy.min(axis=0), places.xy.max(axis=0)])
    part_colors = rgb(np.arange(result.hierarchy.n_leaves) % _PART_COLORS)
    _draw_dots(parts_ax, places.xy, result.subclusters, part_colors, shrink=0.5)
    _draw_dots(clusters_ax, places.xy, result.labels, cluster_colors(result), shrink=0.5)
    n_edges = len(model.sites.graph.indices) // 2
    titles = {
        graph_ax: f"1. A graph of {counted(n_edges, 'edge')}",
        parts_ax: f"2. Cut into {counted(result.hierarchy.n_leaves, 'sub-cluster')}",
        clusters_ax: f"3. Merged into {counted(result.n_clusters, 'cluster')}",
    }
    for ax, title in titles.items():
        _frame(ax, places, title, with_axes=False)


def _dot_area(xy: Floats) -> float:
    return min(110, 2600 / len(xy) ** 0.7)


def _draw_dots(ax: Any, xy: Floats, labels: Ints, colors: Colors, shrink: float = 1.0) -> None:
    """One call for each large cluster: Matplotlib is far slower with a colour for each dot."""
    area = max(shrink * _dot_area(xy), 0.3)
    is_large = len(xy) > _MOST_VECTOR_MARKS
    for slot, rows in enumerate(members(np.minimum(labels + 1, _MOST_NUMBERED + 1))):
        if len(rows):
            color = NOISE_COLOR if not slot else colors[slot - 1]
            color = colors[labels[rows]] if slot > _MOST_NUMBERED else np.array([color])
            ax.scatter(*xy[rows].T, area, color / 255, linewidths=0, rasterized=is_large)


def _draw_links(ax: Any, result: Clustering, xy: Floats, opacity: float) -> None:
    from matplotlib.collections import LineCollection

    segments = xy[np.column_stack(links(result, _MOST_LINKS))]
    thinning = min(1, (400 / max(1, len(segments))) ** 0.25)
    fading = 1.5 if is_network(result.model) else 0.5  # long edges cross and darken each other
    lines = LineCollection(list(segments), colors=FAINT, linewidths=0.9 * thinning, zorder=0.5)
    lines.set(alpha=opacity * thinning**fading, rasterized=len(segments) > _MOST_VECTOR_MARKS)
    ax.add_collection(lines)


def _frame(ax: Any, places: Layout, title: str, with_axes: bool) -> None:
    if places.keeps_shape:
        ax.set_aspect("equal")
    ax.margins(0.04)
    if with_axes and places.axes is not None:
        tidy(ax, title, *(one_line(name, _LONGEST_AXIS_NAME) for name in places.axes))
        if not places.axes[1]:
            ax.set_yticks([])
        return
    tidy(ax, title)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    if with_axes:
        ax.set_xlabel(places.note, color=FAINT, fontsize=9)


def _number_clusters(ax: Any, places: Layout, labels: Ints, colors: Colors) -> None:
    """Each number stands on a member near its cluster's middle, even if that is a ring."""
    xy, shares = places.xy, places.in_unit_square()
    taken: list[Floats] = []
    groups = members(labels + 1)[1:]
    gap = min(0.04, 0.25 / np.sqrt(min(len(groups), _MOST_NUMBERED)))
    for cluster in _largest(list(map(len, groups)), _MOST_NUMBERED):
        rows = groups[cluster][:: 1 + len(groups[cluster]) // 2000]
        remoteness = np.hypot(*(shares[rows] - np.median(shares[rows], axis=0)).T)
        crowding = np.linalg.norm(shares[rows, None] - np.reshape(taken, (-1, 2)), axis=2) < gap
        row = rows[np.lexsort((remoteness, crowding.sum(axis=1)))[0]]
        taken.append(shares[row])
        badge = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colors[cluster] / 255}
        # A badge on a very small cluster would hide it.
        offset = (9, 9) if np.ptp(shares[rows], axis=0).max() < 0.06 else (0, 0)
        text = ax.annotate(str(cluster), xy[row], offset, textcoords="offset points", bbox=badge)
        text.set(color=INK, fontsize=8 if len(groups) <= 40 else 6, ha="center", va="center")


def _largest(sizes: list[int], count: int) -> list[int]:
    """The numbers of the largest clusters, in order."""
    return sorted(
        c for c in np.argsort(np.negative(sizes), kind="stable")[:count].tolist() if sizes[c]
    )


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
            text.set(color=INK, fontsize=7.5, ha="center", va="bottom", path_effects=halo)


def _add_legend(ax: Any, summary: Summary, colors: Colors) -> None:
    from matplotlib.lines import Line2D

    sizes, n_noise = summary.sizes, summary.n_noise
    listed = _largest(sizes, _LEGEND_ROWS * _LEGEND_COLUMNS - 2)
    names = summary.names if len(listed) < _LEGEND_ROWS else {}  # they need the whole width
    texts = {c: f"{one_line(name, 40)} ({sizes[c]:,})" for c, name in names.items()}
    entries = [(f"{c}: {texts.get(c, f'{sizes[c]:,}')}", colors[c] / 255) for c in listed]
    if rest := np.count_nonzero(sizes) - len(listed):
        entries.append((f"{rest:,} more", np.zeros(4)))
    if n_noise:
        entries.append((f"noise: {n_noise:,}", np.array(NOISE_COLOR) / 255))
    dots = [Line2D([], [], ls="", marker="o", color=color, label=text) for text, color in entries]
    legend = ax.legend(
        handles=dots,
        title="cluster: name (size)" if names else "cluster: size",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        handletextpad=0.1,
        ncols=-(-len(dots) // _LEGEND_ROWS) or 1,
        columnspacing=0.5,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
