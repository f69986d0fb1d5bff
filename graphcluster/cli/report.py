"""The summary of a run: in words for people, and as JSON for scripts."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.support.phrases import counted, listing

if TYPE_CHECKING:
    from graphcluster.result import Result


@dataclass
class Report:
    labels: np.ndarray
    notes: list[str]  # How the input was read.
    result: Result | None = None
    kept: np.ndarray | None = None  # Which input rows have a label, if not all.
    details: dict[str, Any] = field(default_factory=dict)
    counts: np.ndarray | None = None  # Of each label from -1 up, where the labels are not at hand.

    def aligned(self, values: np.ndarray, absent: Any) -> list[Any]:
        """One value for each input row, with `absent` where the row was left out."""
        if self.kept is None or self.kept.all():
            return values.tolist()
        spread = np.full(len(self.kept), absent, dtype=object)
        spread[self.kept] = values
        return spread.tolist()

    def text(self) -> str:
        if self.result is not None:
            return "\n".join([*self.notes, self.result.summary().brief()])
        sizes = self._counts()[1:]
        found = f"{counted(sum(map(bool, sizes)), 'cluster')}; sizes by label: {listing(sizes)}"
        return "\n".join([*self.notes, found])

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
        facts |= {**self.details, "notes": self.notes}
        return facts | ({"labels": self.aligned(self.labels, None)} if with_labels else {})

    def _counts(self) -> list[int]:
        return (np.bincount(self.labels + 1) if self.counts is None else self.counts).tolist()
