"""Where a table ends: footnotes and totals below the data are not rows of it."""

import re
from dataclasses import replace

import numpy as np

from graphcluster.readers.tables.table import Table
from graphcluster.tables.numbers import is_number

_SUMMARY = re.compile(r"(grand |sub)?totals?|sum(me|a)?|gesamt|average|avg|mean", re.IGNORECASE)


def without_footer(table: Table) -> Table:
    while len(table) > 2 and (kind := _footer_kind(table)):
        note = f"Skipped row {table.cells.index[-1]}: {kind}"
        table = replace(table, cells=table.cells.iloc[:-1], notes=[*table.notes, note], _parsed={})
    return table


def _footer_kind(table: Table) -> str | None:
    last = table.cells.iloc[-1]
    filled = last.dropna()
    labels = [cell.strip() for cell in filled if isinstance(cell, str) and not is_number(cell)]
    set_apart = table.cells.index[-1] - table.cells.index[-2] > 1
    is_lone_text = len(filled) == len(labels) == 1 < len(last)
    if is_lone_text and (set_apart or ": " in labels[0] or labels[0].count(" ") > 3):
        return "a note below the table"
    labelled = any(_SUMMARY.fullmatch(label.rstrip(":")) for label in labels)
    if labelled or (len(filled) < len(last) and not labels):
        # The label alone is no proof: Total is also the name of a company.
        sums = [_sums_up(table.numbers(name), labelled) for name in _numeric(table, filled.index)]
        if any(sums) if labelled else len(sums) > 1 and all(sums):
            return "it sums up the rows above"
    return None


def _numeric(table: Table, names: list[str]) -> list[str]:
    return [name for name in names if table.holds_numbers(name)]


def _sums_up(values: np.ndarray, labelled: bool) -> bool:
    above = values[:-1][np.isfinite(values[:-1])]
    if not above.any():
        return False
    if not labelled:
        return len(above) > 4 and bool(np.isclose(values[-1], above.sum(), rtol=1e-6, atol=0))
    return bool(np.isclose(values[-1], [above.sum(), above.mean()], rtol=0.01, atol=0).any())
