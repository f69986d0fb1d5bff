"""The summary of a run: in words for people, and as JSON for scripts."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.hierarchy.matching import Changes
from graphcluster.refine.rows import UNFAMILIAR
from graphcluster.support.phrases import counted, listing
from graphcluster.views.summary import Summary

if TYPE_CHECKING:
    import pandas as pd

    from graphcluster.result import Result

_PROFILE_FACTS = ("cluster", "name", "description", "size", "separation", "typical", "words")


@dataclass
class Report:
    labels: np.ndarray
    notes: list[str]  # How the input was read.
    result: Result | None = None
    kept: np.ndarray | None = None  # Which input rows have a label, if not all.
    details: dict[str, Any] = field(default_factory=dict)
    counts: np.ndarray | None = None  # Of each label from -1 up, where the labels are not at hand.
    about: pd.DataFrame | None = None  # Columns that were not clustered, to describe the clusters.
    strengths: np.ndarray | None = None  # Of predicted rows.
    stability: np.ndarray | None = None
    changes: Changes | None = None  # Where the result is not at hand.

    @cached_property
    def _summary(self) -> Summary:
        assert self.result is not None
        return Summary(self.result, self.about, with_own=True)

    def aligned(self, values: np.ndarray, absent: Any) -> list[Any]:
        """One value for each input row, with `absent` where the row was left out."""
        if self.kept is None or self.kept.all():
            return values.tolist()
        spread = np.full(len(self.kept), absent, dtype=object)
        spread[self.kept] = values
        return spread.tolist()

    def text(self) -> str:
        if self.result is not None:
            lines = [self._summary.brief(), *self._summary.profiles()]
        else:
            sizes = self._counts()[1:]
            lines = [
                f"{counted(sum(map(bool, sizes)), 'cluster')}; sizes by label: {listing(sizes)}"
            ]
            lines += [f"since the earlier result: {self.changes}"] * (self.changes is not None)
        if self.strengths is not None:
            n_unlike = int((self.strengths < UNFAMILIAR).sum())
            lines.append(f"unlike anything fitted: {counted(n_unlike, 'row')}")
        if self.stability is not None:
            lines.append(f"stability: {listing((f'{value:.2f}' for value in self.stability), 50)}")
        return "\n".join(self.notes + lines)

    def facts(self, with_labels: bool) -> dict[str, Any]:
        sizes = self._counts()[1:]
        facts = {
            "n_clusters": sum(map(bool, sizes)),
            "sizes": sizes,
            "n_noise": self._counts()[0],
        }
        if self.result is not None:
            modularity = float(self.result.modularity)
            facts["modularity"] = modularity if math.isfinite(modularity) else None
            facts["alternatives"] = [int(count) for count in self.result.alternatives]
            facts["clusters"] = [
                {key: getattr(about, key) for key in _PROFILE_FACTS} for about in self._summary
            ]
        if (changes := self.result.changes if self.result else self.changes) is not None:
            facts["changes"] = changes._asdict()
        if self.stability is not None:
            facts["stability"] = self.stability.tolist()
        facts |= {**self.details, "notes": self.notes}
        return facts | ({"labels": self.aligned(self.labels, None)} if with_labels else {})

    def _counts(self) -> list[int]:
        return (np.bincount(self.labels + 1) if self.counts is None else self.counts).tolist()
