"""The CSV that the page offers: all of it but the labels, which depend on the slider."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.outputs.views.sites import node_names
from graphcluster.outputs.writers.labels import TextColumns, safe_cells
from graphcluster.support.arrays import Mask
from graphcluster.support.names import displaced


class Download(NamedTuple):
    before: TextColumns  # the columns in front of the labels
    after: TextColumns  # those behind them, which hold only for the result's own labels
    kept: Mask | None = None  # the lines that were clustered, if not all

    @classmethod
    def of(cls, result: Clustering) -> Download:
        """Each row's id, and the names and other columns that were not clustered."""
        source, after = (
            result.source,
            {n: cells.tolist() for n, cells in result.name_column.items()},
        )
        columns = {"id": list(map(str, source.ids))}
        if (names := node_names(source)) is not source.ids and list(names) != columns["id"]:
            columns["name"] = list(names)
        for name, cells in () if source.left_out is None else source.left_out.items():
            name = displaced(name, columns) if name in (*columns, "cluster", *after) else str(name)
            columns[name] = list(map(str, cells.astype(object).to_numpy(na_value="").tolist()))
        return cls(columns, after)

    def lines(self, ids: Sequence[Any]) -> dict[str, Any]:
        """Lines that are just the ids are left for the page to make."""
        heading, *before = _joined(self.before)
        is_whole = self.kept is None or bool(self.kept.all())
        if is_whole and before == list(map(str, ids)):
            before = []
        after = [f",{line}" for line in _joined(self.after)]
        rows = None if self.kept is None or is_whole else np.cumsum(self.kept) * self.kept
        return {"heading": f"{heading},cluster", "before": before, "after": after, "rows": rows}


def _joined(columns: TextColumns) -> list[str]:
    cells = (safe_cells([name, *column]) for name, column in columns.items())
    return list(map(",".join, zip(*cells, strict=True)))
