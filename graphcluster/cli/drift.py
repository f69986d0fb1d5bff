"""What `predict` says about new rows that are not like the fitted ones."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from graphcluster.api.result import Result
from graphcluster.chameleon.refine.rows import UNFAMILIAR, RowStrengths
from graphcluster.cli.outputs import Output
from graphcluster.data.inputs.new_rows import as_fitted
from graphcluster.data.tables.columns import UNSEEN
from graphcluster.support.arrays import Floats, Matrix, is_sparse
from graphcluster.support.phrases import counted, listing, one_line

_MOST_ROWS = 20_000  # of a file that are looked at; more are sampled
_MARGIN = 0.1  # of a column's range: new rows often pass the fitted ones by a little


class Drift:
    """It holds no fitted rows, as it is sent to Dask's workers."""

    def __init__(self, model: Result) -> None:
        work = partial(_familiarity, model.row_strengths())
        self._job = replace(model._job(), work=work, discounts_gaps=True)
        cells, self._columns = model.source.data, model.point_source.used
        self._low = self._high = np.full(len(self._columns), np.nan)
        if not is_sparse(cells) and len(cells):
            low, high = np.fmin.reduce(cells).astype(float), np.fmax.reduce(cells).astype(float)
            self._low, self._high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)

    def count(self, rows: pd.DataFrame) -> Floats:
        """The rows, those that resemble nothing, and those out of range in each column."""
        if not len(rows):
            return np.zeros(2 + len(self._columns))
        drawn = np.random.default_rng(0).choice(len(rows), min(len(rows), _MOST_ROWS), False)
        cells = as_fitted(some := rows.iloc[drawn], self._job.fitted)
        cells = cells.toarray() if is_sparse(cells) else cells
        has_levels = np.array([bool(column.levels) for column in self._columns])
        is_out = np.where(has_levels, cells == UNSEEN, (cells < self._low) | (cells > self._high))
        shares = [1, np.mean(self._job(some) < UNFAMILIAR), *is_out.mean(axis=0)]
        return len(rows) * np.array(shares)

    def report(self, counts: Floats, output: Output) -> None:
        unlike, *shares = (counts[1:] / max(counts[0], 1)).tolist()
        pairs = zip(self._columns, shares, strict=True)
        outside = {str(c.name): s for c, s in sorted(pairs, key=lambda pair: -pair[1]) if s}
        output.facts |= {"unfamiliar_share": unlike, "out_of_range": outside}
        rows = "about " * bool(counts[0] > _MOST_ROWS) + counted(round(counts[1]), "row")
        output.lines.append(f"unlike anything fitted: {rows} ({_percent(unlike)})")
        columns = listing(
            f"{one_line(name)} ({_percent(s)} of rows)" for name, s in outside.items()
        )
        if columns or not np.isnan(self._low).all():
            output.lines.append(f"out of the fitted range: {columns or 'no column'}")


def _familiarity(strengths: RowStrengths, points: Matrix) -> Floats:
    return strengths.familiarity(points)[1]


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
