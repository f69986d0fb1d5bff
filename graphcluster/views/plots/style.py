"""The look that all plots share. It is set on each Axes, never in Matplotlib's settings."""

from typing import Any

INK = "#30343b"
FAINT = "#8a9099"


def tidy(ax: Any, title: str, x_label: str = "", y_label: str = "") -> None:
    """Labels may be users' column names, in which "$" must not start mathematics."""
    ax.set_title(title, fontsize=12)
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelsize=9)


def count_ticks(most: int) -> list[int]:
    """Round numbers of clusters, for a logarithmic axis."""
    steps = (1, 2, 3, 5, 7) if most <= 200 else (1, 3)
    return [tick for power in range(8) for step in steps if (tick := step * 10**power) <= most]
