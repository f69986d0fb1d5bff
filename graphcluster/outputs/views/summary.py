"""A result in words: for the command line, a terminal and a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.analysis.validity import separations
from graphcluster.chameleon.sites.sites import NeighborSites
from graphcluster.outputs.views.layout import hex_codes
from graphcluster.outputs.views.profiles import MOST_ROWS, Profile, Profiler
from graphcluster.outputs.views.rows import largest, row_noun
from graphcluster.outputs.views.traits import ColumnUse, Trait, deciders, describe, uses_in
from graphcluster.support.arrays import Floats, heaviest
from graphcluster.support.text import counted, listing, one_line

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 20
_HEADINGS = ("cluster", "size", "share", "separation", "nearest", "name", "typical", "set apart by")
_SIDES = ">>>>><<<"  # numbers are aligned on the right, and texts on the left
_LONGEST_TEXT = 100


class ClusterSummary(NamedTuple):
    cluster: int
    size: int
    separation: float  # 0.5 or more for a real cluster, and less for a slice of one
    nearest: int | None  # the cluster that it has most edge weight with
    typical: list[Any]  # ids, the most typical first
    traits: list[Trait]
    name: str
    description: str
    words: list[str]  # from the texts that were given as `about`, or marker genes
    texts: list[str]  # those of the typical rows


class Summary:
    """Each cluster's name, size, separation, typical members, and what sets it apart.

    `summary[c]` describes cluster c. Printing lists the largest, and `to_frame` has them all.
    """

    def __init__(self, result: Clustering, about: Any = None, with_own: bool = False) -> None:
        self._result, self._about, self._with_own = result, about, with_own
        self._noun = row_noun(result.model)
        self.sizes: list[int] = result.sizes.tolist()
        self.n_noise = len(result.labels) - sum(self.sizes)
        self._clusters: list[int] = np.flatnonzero(result.sizes).tolist()
        self._listed = largest(self.sizes, _LISTED)

    def __len__(self) -> int:
        return len(self._clusters)

    def __iter__(self) -> Iterator[ClusterSummary]:
        return map(self.__getitem__, self._clusters)

    def __getitem__(self, cluster: int) -> ClusterSummary:
        cluster = range(len(self.sizes))[cluster]
        if not self.sizes[cluster]:
            raise IndexError(f"there is no longer a cluster {cluster}")
        rows, *described = self._profiles[cluster]
        ids = [self._result.source.ids[row] for row in rows.tolist()]
        ids = [each.item() if isinstance(each, np.number) else each for each in ids]
        border = float(self._separations[0][cluster]), self._nearest.get(cluster)
        return ClusterSummary._make((cluster, self.sizes[cluster], *border, ids, *described))

    @property
    def names(self) -> dict[int, str]:
        """A short name for each cluster."""
        return {cluster: self._profiles[cluster].name for cluster in self._clusters}

    def to_frame(self) -> pd.DataFrame:
        """One row for each cluster."""
        import pandas as pd

        frame = pd.DataFrame(list(self), columns=ClusterSummary._fields)
        return frame.astype({"nearest": "Int64"}).set_index("cluster")

    def headline(self) -> str:
        rows = counted(len(self._result.labels), self._noun)
        noise = f", with {self.n_noise:,} as noise" if self.n_noise else ""
        return f"{rows} in {counted(len(self), 'cluster')}{noise}"

    def brief(self) -> str:
        """A few lines of figures."""
        lines = [self.headline()]
        if len(self) < len(self.sizes):
            lines.append(f"numbers: {listing(self._clusters)}")
        lines.append(f"sizes: {listing(filter(None, self.sizes)) or 'none'}")
        if len(self) > 1:
            figures = (f"{value:.2f}" for value in self._separations[0][self._clusters])
            lines.append(f"separation: {listing(figures)}")
        return "\n".join(lines + self._remarks(uses_in(self._result)))

    def profiles(self) -> list[str]:
        """A line for each of the largest clusters, and one for its most typical text."""
        lines = []
        for cluster in self._listed if len(self) > 1 or self._result.names else ():
            profile = self._profiles[cluster]
            size = counted(self.sizes[cluster], self._noun)
            told = profile.description
            parts = profile.name.split(" (")[0].split(", ")
            if cluster in self._result.names or not all(part in told for part in parts):
                told = one_line(profile.name, _LONGEST_TEXT) + f"; {told}" * bool(told)
            lines.append(f"cluster {cluster} ({size}): {told}")
            lines += [f'  "{one_line(text, _LONGEST_TEXT)}"' for text in profile.texts[:1]]
        return lines

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        form = "  ".join(f"{{:{side}{width}}}" for side, width in zip(_SIDES, widths, strict=False))
        lines = [form.format(*row).rstrip() for row in table]
        return "\n".join([self.headline(), *lines, *self._notes()])

    def _repr_html_(self) -> str:
        def cells(row: list[str], tag: str) -> str:
            sides = ("right" if side == ">" else "left" for side in _SIDES)
            return "".join(
                f'<{tag} style="text-align:{side};padding:2px 8px">{escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=False)
            )

        headings, *rows = self._table()
        colors = hex_codes(self._listed)
        body = "".join(
            f'<tr><td style="color:{color}">&#9679;</td>{cells(row, "td")}</tr>'
            for row, color in zip(rows, colors, strict=True)
        )
        remarks = "<br>".join(map(escape, self._notes()))
        return (  # The classes stop notebooks from reading "$" in a name as mathematics.
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{self.headline()}</b></p>'
            f"<table><thead><tr><th></th>{cells(headings, 'th')}</tr></thead>"
            f"<tbody>{body}</tbody></table><p>{remarks}</p></div>"
        )

    @cached_property
    def _profiles(self) -> list[Profile]:
        profiler = Profiler(self._result, self._about, self._with_own)
        return profiler.describe(self._result, with_embedding=True)

    @cached_property
    def _separations(self) -> tuple[Floats, list[tuple[int, int]]]:
        return separations(self._result)

    @cached_property
    def _nearest(self) -> dict[int, int]:
        between = self._result.model.sites.graph.contract(self._result.site_labels)
        arcs = np.flatnonzero((between.indices < len(self.sizes)) & (between.weights > 0))
        arcs = arcs[heaviest(between.tails[arcs], between.weights[arcs])]
        return dict(zip(between.tails[arcs].tolist(), between.indices[arcs].tolist(), strict=True))

    def _table(self) -> list[list[str]]:
        rows = []
        for each in map(self.__getitem__, self._listed):
            share = f"{each.size / len(self._result.labels):.1%}"
            nearest = "-" if each.nearest is None else str(each.nearest)
            figures = str(each.cluster), f"{each.size:,}", share, f"{each.separation:.2f}", nearest
            texts = [f'"{one_line(text, _LONGEST_TEXT)}"' for text in each.texts[:1]]
            typical = ", ".join(texts or map(one_line, each.typical))
            rows.append((*figures, " ".join(each.name.split()), typical, each.description))
        width = len(_HEADINGS) - (not any(row[-1] for row in rows))
        return [list(row[:width]) for row in (_HEADINGS, *rows)]

    def _notes(self) -> list[str]:
        notes, uses = [], uses_in(self._result)
        if rest := len(self) - len(self._listed):
            n_rows = sum(self.sizes) - sum(self.sizes[cluster] for cluster in self._listed)
            rows = counted(n_rows, self._noun)
            notes.append(f"and {counted(rest, 'more cluster')} with {rows}: see to_frame()")
        if len(self._result.labels) > MOST_ROWS:
            notes.append(f"means and shares are estimated from a sample of {MOST_ROWS:,} rows")
        return notes + self._remarks(uses) + (["columns:", *describe(uses)] if uses else [])

    def _remarks(self, uses: list[ColumnUse]) -> list[str]:
        result, remarks = self._result, deciders(uses)
        if result.changes is not None:
            remarks.append(f"since the earlier result: {result.changes}")
        if (share := result.source.link_share) is not None:
            links = round(100 * share)
            reason = ", as linked nodes are not clearly alike" * (share in (0, 1))
            remarks.append(f"decided by: links ({links}%), features ({100 - links}%){reason}")
        if share is not None or not isinstance(result.model.sites, NeighborSites):
            remarks.append(f"modularity: {result.modularity:.3f}")
        elif pairs := self._separations[1]:
            borders = listing((f"{first} and {second}" for first, second in pairs), 6)
            remarks.append(f"no clear border between clusters {borders}")
        if len(self) == 1 and len(result.labels) > _LISTED:
            remarks.append("to divide it anyway, give a range: n_clusters=(3, 10), or -k 3:10")
        if result.alternatives:
            remarks.append(f"other counts worth a look: {listing(result.alternatives)}")
        return remarks
