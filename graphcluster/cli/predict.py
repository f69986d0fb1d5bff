"""`graphcluster predict`: label new rows with a saved result."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

import numpy as np

import graphcluster
from graphcluster.cli import outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import METADATA_KEY, Recipe
from graphcluster.cli.report import Report
from graphcluster.files.names import counted, find_name, listing
from graphcluster.files.tables import Table
from graphcluster.files.tables.features import read_features
from graphcluster.files.tables.roles import assign_roles
from graphcluster.files.tables.table import default_names

if TYPE_CHECKING:
    from graphcluster.result import Result


def run(arguments: Namespace) -> None:
    outputs.check_outputs(arguments)
    model = graphcluster.load(arguments.model)
    with naming(arguments.model):
        recipe = _recipe(model)
    with naming(arguments.file):
        table = rows.read_input(arguments)
        columns = _matching_columns(table, recipe, arguments.id)
        saved_id = find_name(recipe.id, table.names) if recipe.id and table.named else None
        roles = assign_roles(table, columns, id=arguments.id or saved_id)
        features = read_features(table, roles.features, arguments.missing, recipe.medians)
    scaling = recipe.scaling
    labels = model.predict(features.values if scaling is None else scaling.apply(features.values))

    notes, facts = rows.describe(table, roles, features)
    scaled = scaling is not None or bool(model.model.options.standardize)
    notes.append(f"Scaling: {'as in the saved result' if scaled else 'none'}")
    report = Report(labels, notes, None, features.kept, facts | {"scaled": scaled})
    outputs.deliver(
        arguments, rows.carried_columns(table, roles, arguments.all_columns), report, {}
    )


def _recipe(model: Result) -> Recipe:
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
    medians = None if hasattr(source.points, "toarray") else np.median(source.points, 0).tolist()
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
