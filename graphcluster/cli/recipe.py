"""How a table became points. It is saved with the result, so that `predict` can repeat it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from graphcluster.readers.tables import Table
from graphcluster.readers.tables.roles import Roles, assign_roles
from graphcluster.readers.tables.table import default_names
from graphcluster.result import Result
from graphcluster.support.names import find_name
from graphcluster.support.phrases import counted, listing

METADATA_KEY = "table"


@dataclass(frozen=True)
class Recipe:
    columns: list[str]  # Those that were clustered.
    all_columns: list[str]
    named: bool
    id: str | None = None
    medians: list[float] | None = None

    @classmethod
    def of(cls, table: Table, roles: Roles, medians: list[float]) -> Recipe:
        return cls(roles.features, table.names, table.named, roles.id, medians)

    def as_metadata(self) -> dict[str, Any]:
        return asdict(self)

    def roles_in(self, table: Table, id: str | None) -> Roles:
        """The roles of a new table's columns. `id` is the user's choice, if any."""
        saved_id = find_name(self.id, table.names) if self.id and table.named else None
        return assign_roles(table, _matching_columns(table, self, id), id=id or saved_id)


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
    names = list(source.columns or []) if named else default_names(source.points.shape[1])
    has_rows = isinstance(source.points, np.ndarray) and len(source.points)
    medians = np.median(source.points, axis=0).tolist() if has_rows else None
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
