"""A result in words: for the command line, a terminal and a notebook."""

from __future__ import annotations

from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcluster.hierarchy.cut import CLEAR, label_leaves
from graphcluster.sites.sites import NeighborSites
from graphcluster.support.arrays import Floats, majority
from graphcluster.support.phrases import counted, listing
from graphcluster.views.colors import cluster_colors, hex_codes
from graphcluster.views.columns import deciders, describe
from graphcluster.views.profiles import Profiler
from graphcluster.views.sites import row_noun, site_labels
from graphcluster.views.text import number, one_line
from graphcluster.views.traits import Share, Trait

if TYPE_CHECKING:
    import pandas as pd

    from graphcluster.result import Result

_LISTED = 20
_HEADINGS = ("cluster", "size", "share", "separation", "nearest", "typical", "set apart by")
_NUMBER_COLUMNS = 5


class ClusterSummary(NamedTuple):
    cluster: int
    size: int
    separation: float  # the share of its edge weight that stays inside it
    nearest: int | None  # the cluster that most of the rest goes to
    typical: list[Any]  # ids, the most typical first
    traits: list[Trait]


class Summary:
    """Each cluster's size, separation, typical members and telling columns.

    `summary[c]` describes cluster c. Printing lists the largest, and `to_frame` has them all.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        self.sizes: list[int] = result.sizes.tolist()
        self.n_noise = len(result.labels) - sum(self.sizes)
        self._between = result.model.sites.graph.contract(site_labels(result))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, cluster: int) -> ClusterSummary:
        cluster, between = range(len(self))[cluster], self._between
        links = slice(between.indptr[cluster], between.indptr[cluster + 1])
        others, weights = between.indices[links], between.weights[links]
        others, weights = others[others < len(self)], weights[others < len(self)]
        return ClusterSummary(
            cluster,
            self.sizes[cluster],
            float(self._separations[cluster]),
            int(others[weights.argmax()]) if len(others) else None,
            self._profiler.typical(cluster),
            self._profiler.traits(cluster),
        )

    def to_frame(self) -> pd.DataFrame:
        """One row for each cluster."""
        import pandas as pd

        frame = pd.DataFrame(
            [self[cluster] for cluster in range(len(self))], columns=ClusterSummary._fields
        )
        return frame.astype({"nearest": "Int64"}).set_index("cluster")

    def headline(self) -> str:
        rows = counted(len(self._result.labels), row_noun(self._result))
        noise = f", with {self.n_noise:,} as noise" if self.n_noise else ""
        return f"{rows} in {counted(len(self), 'cluster')}{noise}"

    def brief(self) -> str:
        """A few lines that cost next to nothing, however many rows there are."""
        lines = [self.headline(), f"sizes: {listing(self.sizes) or 'none'}"]
        if len(self) > 1:
            lines.append(f"separation: {listing(map(_fraction, self._separations))}")
        return "\n".join(lines + self._remarks())

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                cell.rjust(width) if place < _NUMBER_COLUMNS else cell.ljust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in table
        ]
        return "\n".join(
            [self.headline(), *lines, *self._unlisted(), *self._remarks(), *self._columns()]
        )

    def _repr_html_(self) -> str:
        def cells(row: list[str], tag: str) -> str:
            sides = ["right"] * _NUMBER_COLUMNS + ["left"] * len(row)
            return "".join(
                f'<{tag} style="text-align:{side};padding:2px 8px">{escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=False)
            )

        headings, *rows = self._table()
        colors = hex_codes(cluster_colors(self._result)[:_LISTED])
        body = "".join(
            f'<tr><td style="color:{color}">&#9679;</td>{cells(row, "td")}</tr>'
            for row, color in zip(rows, colors, strict=True)
        )
        remarks = "<br>".join(map(escape, self._unlisted() + self._remarks() + self._columns()))
        return (  # The classes stop notebooks from reading "$" in a name as mathematics.
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{self.headline()}</b></p>'
            f"<table><thead><tr><th></th>{cells(headings, 'th')}</tr></thead>"
            f"<tbody>{body}</tbody></table><p>{remarks}</p></div>"
        )

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self._result)

    @cached_property
    def _separations(self) -> Floats:
        volumes = np.bincount(site_labels(self._result), self._result.model.sites.graph.degrees)
        leaving = self._between.degrees / np.where(volumes > 0, volumes, 1)
        return np.maximum(1 - leaving[: len(self)], 0)

    def _table(self) -> list[list[str]]:
        rows = [self._cells(self[cluster]) for cluster in range(min(len(self), _LISTED))]
        width = len(_HEADINGS) - (not any(row[-1] for row in rows))
        return [list(row[:width]) for row in (_HEADINGS, *rows)]

    def _cells(self, about: ClusterSummary) -> tuple[str, ...]:
        return (
            str(about.cluster),
            f"{about.size:,}",
            f"{about.size / len(self._result.labels):.1%}",
            _fraction(about.separation),
            "-" if about.nearest is None else str(about.nearest),
            ", ".join(map(one_line, about.typical)),
            ", ".join(map(self._phrase, about.traits)),
        )

    def _phrase(self, trait: Trait) -> str:
        name = one_line(trait.column) if self._result.source.columns else f"column {trait.column}"
        if isinstance(trait, Share):
            return f"{one_line(trait.column, 64)} ({trait.mean:.0%})"
        if isinstance(trait.mean, str):
            return f"{'late' if trait.shift > 0 else 'early'} {name} ({trait.mean})"
        return f"{'high' if trait.shift > 0 else 'low'} {name} ({number(trait.mean, 4)})"

    def _columns(self) -> list[str]:
        uses = self._result.column_uses
        return ["columns:", *describe(uses)] if uses else []

    def _unlisted(self) -> list[str]:
        rest = self.sizes[_LISTED:]
        if not rest:
            return []
        rows = counted(sum(rest), row_noun(self._result))
        return [f"and {counted(len(rest), 'more cluster')} with {rows}; to_frame() lists them all"]

    def _remarks(self) -> list[str]:
        result, remarks = self._result, deciders(self._result.column_uses)
        if not isinstance(result.model.sites, NeighborSites):
            remarks.append(f"modularity: {result.modularity:.3f}")
        elif len(self) > 1 and (pairs := self._unclear_borders()):
            borders = listing((f"{first} and {second}" for first, second in pairs), 6)
            remarks.append(f"no clear border between clusters {borders}")
        if result.alternatives:
            remarks.append(f"other counts worth a look: {listing(result.alternatives)}")
        return remarks

    def _unclear_borders(self) -> list[tuple[int, int]]:
        """Large clusters keep nearly all their edges even where a line is drawn through a blob."""
        model, hierarchy = self._result.model, self._result.hierarchy
        splits = self._result.splits
        contacts = hierarchy.contacts[splits[hierarchy.separations[splits] <= CLEAR]]
        branches = label_leaves(hierarchy, splits)
        sides = majority(branches[model.parts], site_labels(self._result))[branches[contacts]]
        sides = np.sort(sides)
        return sorted(
            {(first, second) for first, second in sides.tolist() if first < second < len(self)}
        )


def _fraction(value: float) -> str:
    """Rounding never claims that no edge leaves."""
    return f"{value if value == 1 else min(value, 0.999):.3f}"
