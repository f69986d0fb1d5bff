"""`graphcluster points`: cluster the rows of a table."""

from argparse import Namespace

import numpy as np
import pandas as pd

from graphcluster.cli import columns, methods, outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import METADATA_KEY, Recipe
from graphcluster.cli.report import Report
from graphcluster.readers.tables import Table
from graphcluster.readers.tables.features import Features, read_features
from graphcluster.readers.tables.roles import IGNORED, Roles
from graphcluster.result import Result
from graphcluster.writers.graphml import write_graphml


def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    if rows.is_folder(arguments):
        from graphcluster.cli.folder import cluster_folder

        cluster_folder(arguments)
        return
    outputs.check_outputs(arguments)
    with naming(arguments.file):
        table = rows.read_input(arguments)
        roles = columns.choose_roles(table, arguments)
        features = read_features(table, roles.features, arguments.missing)
    given = rows.carried_columns(table, roles, arguments.all_columns)
    notes, facts = rows.describe(table, roles, features)
    scaling = columns.choose_scaling(features.values, roles.features, arguments)
    notes.append(scaling.note)
    facts |= scaling.facts | {"method": arguments.merge}

    if arguments.merge == methods.KMEANS:
        labels, extras = methods.fit_kmeans(features.values, arguments, scaling.standardize)
        notes.append(f"Iterations: {extras['iterations']}")
        report, writers = Report(labels, notes, None, features.kept, facts | extras), {}
    else:
        ids = _row_ids(table, roles, given)
        ids = ids if features.kept.all() else ids[features.kept]
        frame = pd.DataFrame(features.values, ids, roles.features, copy=False)
        result = methods.fit(frame, arguments, scaling.standardize)
        if arguments.save:
            medians = np.median(features.values, axis=0).tolist()
            result.metadata[METADATA_KEY] = Recipe.of(table, roles, medians).as_metadata()
        report = Report(result.labels, notes, result, features.kept, facts)
        writers = outputs.result_writers(result, arguments)
        writers["graphml"] = lambda path: write_graphml(
            result, path, _node_columns(table, roles, features, result)
        )
    outputs.deliver(arguments, given, report, writers)


def _row_ids(table: Table, roles: Roles, given: dict[str, list[str]]) -> pd.Index:
    """The id column as typed, or row numbers if there is none that tells the rows apart."""
    if roles.id is not None:
        ids = pd.Index(given.get(roles.id) or given["id"], dtype=object)
        if ids.is_unique:
            return ids
    return pd.RangeIndex(len(table))


def _node_columns(
    table: Table, roles: Roles, features: Features, result: Result
) -> dict[str, np.ndarray]:
    """The file's own values, unscaled, for the nodes of the graph."""
    # igraph keeps node ids under "id", and would have two.
    names = [name for name in roles.carried if not name == roles.id == "id"]
    carried = {}
    for name, cells in table.texts(names).items():
        column = table.cells[name]
        is_value = roles.carried[name] == IGNORED and column.dtype.kind in "if"
        values = column.to_numpy() if is_value else np.array([c or None for c in cells], object)
        carried[name] = values[features.kept]
    if result.source.points is None:  # A table of distances describes the edges.
        return carried
    return carried | dict(zip(roles.features, features.values.T, strict=True))
