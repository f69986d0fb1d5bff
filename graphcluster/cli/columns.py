"""From the options about columns to the table that the library prepares, and what it did."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.cli import methods
from graphcluster.inputs.source import MATRIX_METRICS
from graphcluster.inputs.space import Standardize
from graphcluster.readers.tables import Table
from graphcluster.readers.tables.roles import Roles, assign_roles
from graphcluster.support.arrays import Floats
from graphcluster.tables.columns import NUMERIC_KINDS, SAMPLE_WEIGHT, Column
from graphcluster.tables.kinds import for_metric, only
from graphcluster.views.columns import UNSCALED, ColumnUse, describe

_STANDARDIZE: dict[str, Standardize] = {
    "auto": "auto", "none": False, "standard": True, "range": "range",
}  # fmt: skip


def standardize(arguments: Namespace) -> Standardize:
    how, metric = arguments.scale, arguments.metric
    if how in ("standard", "range") and metric in ("haversine", *MATRIX_METRICS):
        raise ValueError(f"--scale {how} would distort --metric {metric}")
    return _STANDARDIZE[how]


def choose_roles(
    table: Table, arguments: Namespace, counts: Floats | None = None, n_rows: int | None = None
) -> Roles:
    names, is_matrix = arguments.columns, arguments.metric in MATRIX_METRICS
    if not names and is_matrix and len(table.names) >= len(table):
        names = table.names[-len(table) :]
    weighed_by = [table.find(arguments.sample_weight)] if arguments.sample_weight else []
    roles = assign_roles(
        table, names, arguments.ignore + arguments.about + weighed_by, arguments.id, counts, n_rows
    )
    columns = [replace(c, kind=SAMPLE_WEIGHT) if c.name in weighed_by else c for c in roles.columns]
    try:
        if is_matrix or arguments.scale == "none" or arguments.merge == methods.MCHAMELEON:
            columns = only(columns, NUMERIC_KINDS)
        return replace(roles, columns=for_metric(columns, arguments.metric))
    except ValueError as error:
        raise ValueError(
            f"{error}: check --delimiter, or name the columns with --columns"
        ) from None


def medians(frame: pd.DataFrame, roles: Roles) -> list[float | None]:
    """Of each feature that is a number."""
    found = frame[roles.numbers].median().astype(float).dropna().to_dict()
    return [found.get(name) for name in roles.features]


def for_library(roles: Roles, frame: pd.DataFrame, arguments: Namespace) -> list[Column]:
    if arguments.missing != "median":
        return roles.columns
    fillers = dict(zip(roles.features, medians(frame, roles), strict=True))
    return [replace(column, filler=fillers.get(column.name)) for column in roles.columns]


def sample_weights(table: Table, arguments: Namespace) -> Floats | None:
    if not arguments.sample_weight:
        return None
    name = table.find(arguments.sample_weight)
    weights = table.numbers(name).astype(float)
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        cell = table.texts([name], wrong[0] + 1)[name][-1]
        raise ValueError(
            f"row {table.cells.index[wrong[0]]}, column {name!r}: {cell[:40]!r} is no weight: "
            "give every row a number, 0 or more"
        )
    return weights


def report(uses: list[ColumnUse]) -> tuple[list[str], dict[str, Any]]:
    """Lines for the summary, and the same facts for scripts."""
    used = [use for use in uses if use.use != "left out"]
    is_scaled = any(use.weight and not use.use.startswith(UNSCALED) for use in used)
    facts = {"scaled": is_scaled, "column_uses": [use._asdict() for use in uses]}
    return describe(used), facts
