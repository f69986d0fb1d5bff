"""Pictures of a result, drawn with Matplotlib."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.options import check_choice
from graphcluster.support.atomic import StrPath, check_writable, replacing
from graphcluster.support.extras import require
from graphcluster.views.plots.dendrogram import draw_dendrogram
from graphcluster.views.plots.scatter import draw_clusters, draw_stages
from graphcluster.views.plots.scores import draw_scores

# For each kind: its drawing function, its number of panels, and a new figure's size in inches.
_KINDS: dict[str, tuple[Any, int, tuple[float, float]]] = {
    "clusters": (draw_clusters, 1, (8.5, 6)),
    "stages": (draw_stages, 3, (13.5, 4.4)),
    "dendrogram": (draw_dendrogram, 1, (9, 5)),
    "scores": (draw_scores, 1, (7.5, 4.4)),
}
_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_DOTS_PER_INCH = 150


def plot(
    result: Clustering, kind: str = "clusters", *, ax: Any = None, path: StrPath | None = None
) -> Any:
    """Draw on `ax` or on a new figure, and save it if there is a `path`.

    Returns the Axes, or for "stages" an array of three.
    """
    check_choice("kind", kind, tuple(_KINDS))
    if path is not None:
        if Path(path).suffix.lower() not in _SUFFIXES:
            raise ValueError(f"path={str(path)!r} must end in one of {', '.join(_SUFFIXES)}")
        check_writable(path)
    draw, n_panels, size = _KINDS[kind]
    if ax is None:
        ax = _new_figure(size, is_shown=path is None).subplots(1, n_panels)
    panels = _panels(ax, n_panels, kind)
    draw(result, *panels)
    if path is not None:
        with replacing(path) as draft:
            panels[0].figure.figure.savefig(draft, dpi=_DOTS_PER_INCH, bbox_inches="tight")
    return panels[0] if n_panels == 1 else panels


def _new_figure(size: tuple[float, float], is_shown: bool) -> Any:
    if is_shown:
        return require("matplotlib.pyplot", "plot").figure(figsize=size, layout="compressed")
    # Unknown to pyplot, so it needs no display and leaves no open figure behind.
    return require("matplotlib.figure", "plot").Figure(figsize=size, layout="compressed")


def _panels(ax: Any, count: int, kind: str) -> np.ndarray:
    """The caller's Axes; a single one is divided if several are needed."""
    given = np.ravel(ax)
    if len(given) not in (1, count) or not all(hasattr(each, "scatter") for each in given):
        wanted = "one Matplotlib Axes" + f" or {count} of them" * (count > 1)
        raise ValueError(f"ax={ax!r} is not valid for kind={kind!r}: give {wanted}")
    if len(given) == count:
        return given
    given[0].set_axis_off()
    return np.array([given[0].inset_axes((n / count, 0, 0.96 / count, 1)) for n in range(count)])
