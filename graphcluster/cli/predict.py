"""`graphcluster predict`: label new rows with a saved result, and say how unusual they are."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import graphcluster
from graphcluster.api.result import Result
from graphcluster.chameleon.refine.rows import UNFAMILIAR
from graphcluster.cli.methods import open_input
from graphcluster.cli.outputs import Output, naming
from graphcluster.cli.points import Rows, is_scaled
from graphcluster.data.inputs.new_rows import as_fitted
from graphcluster.data.inputs.source import PointSource, TableSource
from graphcluster.data.readers.tables import read_table
from graphcluster.data.readers.tables.table import Table, default_names, is_default_name
from graphcluster.data.tables.columns import ID, NUMBER, NUMERIC_KINDS, UNSEEN, Column, used
from graphcluster.data.tables.kinds import recognise
from graphcluster.outputs.saved import columns_noted_by_the_command
from graphcluster.outputs.views.traits import uses_in
from graphcluster.support.arrays import Floats, is_sparse
from graphcluster.support.text import counted, find_name, listing, one_line

_MOST_ROWS = 20_000  # of a file that are checked for drift; more are sampled
_MARGIN = 0.1  # of a column's range: new rows often pass the fitted ones by a little


def run(arguments: Namespace) -> None:
    model, facts = load_model(arguments.model)
    with naming(arguments.file):
        table = read_table(*open_input(arguments))
        rows = Rows(table, match_columns(model, table, arguments), arguments)
        new_rows, output = rows.for_predicting(model.point_source.columns), rows.output([], facts)
        labels = model.predict(new_rows) if len(new_rows) else np.empty(0, np.int64)
    output.add_labels(labels, model.names)
    drift = Drift(model)
    drift.report(drift.count(new_rows), output)
    if arguments.details:
        strengths = model.predict_strengths(new_rows) if len(new_rows) else np.empty(0)
        output.add_column("strength", strengths.round(3))
    if arguments.memberships:
        from scipy.sparse import csr_array

        shares = model.predict_memberships(new_rows) if len(new_rows) else csr_array((0, 1))
        output.add_memberships(shares)
    output.deliver(rows.carried())


def load_model(path: str) -> tuple[Result, dict[str, Any]]:
    """The saved result, and what --json says of it."""
    model = graphcluster.load(path)
    if not isinstance(model.source, PointSource):
        raise ValueError(f"{path} holds the clusters of a graph, so it cannot label new rows")
    was_scaled = model.model.options.standardize not in ("auto", False)
    return model, {"scaled": was_scaled or is_scaled(uses_in(model))}


def match_columns(model: Result, table: Table, arguments: Namespace) -> list[Column]:
    """The schema of a new table, with the fitted columns last and in the model's order."""
    every, fitted = _fitted_columns(model, arguments.missing == "median")
    ids = [table.find(arguments.id)] if arguments.id else []
    ids += [column.name for column in every if column.kind == ID and table.named]
    left_out = dict.fromkeys(table.keys + ids, ID)
    names = _matching_names(table, [c.name for c in every], [c.name for c in fitted], left_out)
    others = recognise(table.cells, chosen=set(names), left_out=left_out)
    others = [column for column in others if column.name not in names]
    return others + [replace(column, name=name) for column, name in zip(fitted, names, strict=True)]


def _fitted_columns(model: Result, with_medians: bool) -> tuple[list[Column], list[Column]]:
    """All of the fitted file's columns; and the used ones, in the order that `predict` takes."""
    source = model.point_source
    if isinstance(source, TableSource):
        every = source.table.columns
    elif noted := columns_noted_by_the_command(model.metadata):
        return noted
    else:  # An array has no way of its own to fill a gap.
        names = source.columns or default_names(source.points.shape[1])
        every = [Column(name, NUMBER) for name in names]
        with_medians = isinstance(source.points, np.ndarray)
    medians = pd.DataFrame(source.data, copy=False).median().dropna() if with_medians else {}
    return every, [
        replace(column, filler=medians.get(place) if column.kind in NUMERIC_KINDS else None)
        for place, column in enumerate(used(every))
    ]


def _matching_names(table: Table, every: list, wanted: list, left_out: dict[str, str]) -> list[str]:
    """The table's columns that stand for the `wanted` ones: by name, if both sides have names."""
    names, positions = table.names, [every.index(name) for name in wanted]
    if table.named and all(isinstance(name, str) and not is_default_name(name) for name in wanted):
        found = {name: find_name(name, names) for name in wanted}
        if absent := [name for name, match in found.items() if match is None]:
            raise ValueError(f"the model needs {listing(absent)}, but there are {listing(names)}")
        return list(filter(None, found.values()))
    if len(names) == len(every):
        return [names[position] for position in positions]
    if len(names) != len(wanted):
        names = [column.name for column in used(recognise(table.cells, left_out=left_out))]
    if len(names) != len(wanted):
        needed = f"{counted(len(wanted), 'column')} ({listing(wanted)})"
        raise ValueError(f"the model needs {needed}, but there are {len(names)} ({listing(names)})")
    return [names[rank] for rank in np.argsort(np.argsort(positions))]


class Drift:
    """How unlike the fitted rows the new ones are. It holds none, as it goes to Dask's workers."""

    def __init__(self, model: Result) -> None:
        judge = model.row_strengths().familiarity
        self._job = replace(model._job(), work=lambda rows: judge(rows)[1], discounts_gaps=True)
        cells, self._columns = model.source.data, model.point_source.used
        self._low = self._high = np.full(len(self._columns), np.nan)
        if not is_sparse(cells) and len(cells):
            low, high = np.fmin.reduce(cells).astype(float), np.fmax.reduce(cells).astype(float)
            self._low, self._high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)

    def count(self, rows: pd.DataFrame) -> Floats:
        """How many rows there are, how many are unfamiliar, and how many exceed each range."""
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
        columns = listing(f"{one_line(n)} ({_percent(s)} of rows)" for n, s in outside.items())
        if columns or not np.isnan(self._low).all():
            output.lines.append(f"out of the fitted range: {columns or 'no column'}")


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
