"""How a table became points. It is saved with the result, so that `predict` can repeat it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.cli import columns
from graphcluster.readers.tables import Table
from graphcluster.readers.tables.roles import Roles, assign_roles
from graphcluster.readers.tables.table import default_names
from graphcluster.result import Result
from graphcluster.support.names import find_name
from graphcluster.support.phrases import counted, listing
from graphcluster.tables.columns import NUMBER, NUMERIC_KINDS, Column
from graphcluster.views.columns import uses_in

METADATA_KEY = "table"


@dataclass(frozen=True)
class Recipe:
    columns: list[str]  # Those that were clustered.
    all_columns: list[str]
    named: bool
    id: str | None = None
    medians: list[float | None] | None = None

    @classmethod
    def of(cls, table: Table, roles: Roles, medians: list[float | None]) -> Recipe:
        return cls(roles.features, table.names, table.named, roles.id, medians)

    def as_metadata(self) -> dict[str, Any]:
        return asdict(self)

    def roles_in(self, table: Table, id: str | None, model: Result) -> Roles:
        """The roles of a new table's columns, with those to predict from in the saved order."""
        saved_id = find_name(self.id, table.names) if self.id and table.named else None
        names = _matching_columns(table, self, id)
        fitted = (
            model.source.table.used if model.source.table else [Column("", NUMBER)] * len(names)
        )
        roles = assign_roles(table, names, id=id or saved_id)
        others = [column for column in roles.columns if column.name not in names]
        used = [replace(column, name=name) for column, name in zip(fitted, names, strict=True)]
        return replace(roles, columns=others + used)

    def new_rows(self, frame: pd.DataFrame, names: Sequence[Any] | None, missing: str) -> Any:
        """What `predict` takes. With no `names`, the fit was on an array, and cannot fill cells."""
        if missing == "median" or names is None:
            medians = zip(frame.columns, self.medians or (), strict=False)
            frame = frame.fillna({name: value for name, value in medians if value is not None})
        if names is None:
            return frame.to_numpy()
        return frame.set_axis(pd.Index(names, tupleize_cols=False), axis=1)


def is_scaled(model: Result) -> bool:
    if model.source.table is None:
        return model.model.options.standardize not in ("auto", False)
    return bool(columns.report(uses_in(model))[1]["scaled"])


def saved_recipe(model: Result) -> Recipe:
    if METADATA_KEY in model.metadata:
        try:
            return Recipe(**model.metadata[METADATA_KEY])
        except TypeError:
            raise ValueError(f"its metadata[{METADATA_KEY!r}] does not describe columns") from None
    # The result was saved from Python.
    source = model.source
    if source.points is None:
        raise ValueError("it holds the clusters of a graph, and only those of points can predict")
    named = source.columns is not None and all(isinstance(name, str) for name in source.columns)
    values = source.values
    names = list(source.columns or []) if named else default_names(np.shape(values)[1])
    medians = None
    if isinstance(values, np.ndarray) and len(values):
        found = pd.DataFrame(values, copy=False).median().astype(float)
        is_number = [c.kind in NUMERIC_KINDS for c in source.table.used] if source.table else True
        medians = found.astype(object).where(found.notna() & is_number, None).tolist()
    return Recipe(names, names, named, medians=medians)


def _matching_columns(table: Table, recipe: Recipe, id: str | None) -> list[str]:
    """The table's columns that stand for the saved ones, in the saved order."""
    if table.named and recipe.named:
        found = {name: find_name(name, table.names) for name in recipe.columns}
        if absent := [name for name, match in found.items() if match is None]:
            raise ValueError(
                f"the saved result needs {listing(absent)}, but the columns are "
                f"{listing(table.names, 30)}"
            )
        return [match for match in found.values() if match]
    positions = [recipe.all_columns.index(name) for name in recipe.columns]
    if len(table.names) == len(recipe.all_columns):
        return [table.names[position] for position in positions]
    wanted = len(recipe.columns)
    names = table.names if len(table.names) == wanted else assign_roles(table, id=id).features
    if len(names) != wanted:
        raise ValueError(
            f"the saved result needs {counted(wanted, 'column')} ({listing(recipe.columns)}), "
            f"but there are {len(names)} ({listing(names)})"
        )
    in_file_order = sorted(positions)
    return [names[in_file_order.index(position)] for position in positions]
