"""`graphcluster points`: cluster the rows of a table."""

from argparse import Namespace
from dataclasses import replace

import numpy as np
import pandas as pd

from graphcluster.cli import columns, methods, outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import METADATA_KEY, Recipe
from graphcluster.cli.report import Report
from graphcluster.inputs.dispatch import as_source
from graphcluster.inputs.frames import source_from_columns
from graphcluster.inputs.labelled import checked_weights
from graphcluster.inputs.source import MATRIX_METRICS, Source
from graphcluster.readers.tables import Table
from graphcluster.readers.tables.features import Features, read_features
from graphcluster.readers.tables.roles import Roles, select
from graphcluster.tables.columns import IGNORED, SAMPLE_WEIGHT, TEXT
from graphcluster.views.columns import deciders, uses_in
from graphcluster.writers.graphml import write_graphml


def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    standardize = columns.standardize(arguments)
    if rows.is_folder(arguments):
        from graphcluster.cli.folder import cluster_folder

        cluster_folder(arguments)
        return
    outputs.check_outputs(arguments)
    with naming(arguments.file):
        table = rows.read_input(arguments)
        roles = columns.choose_roles(table, arguments)
        is_matrix = arguments.metric in MATRIX_METRICS
        features = read_features(table, roles, "error" if is_matrix else arguments.missing)
        given = rows.carried_columns(table, roles, arguments.all_columns)
        source = _source(table, roles, features, _row_ids(table, roles, given), arguments)
        about = _about(table, roles, features, given, arguments)

    if arguments.merge == methods.KMEANS:
        labels, uses, extras = methods.fit_kmeans(source, arguments, standardize)
        last_notes = [f"Iterations: {extras['iterations']}", *deciders(uses)]
        result, writers = None, {}
    else:
        fitted = result = methods.fit(source, arguments, standardize)
        labels, uses, extras, last_notes = result.labels, uses_in(result), {}, []
        if arguments.save:
            recipe = Recipe.of(table, roles, columns.medians(features.frame, roles))
            result.metadata[METADATA_KEY] = recipe.as_metadata()
        writers = outputs.result_writers(result, arguments)
        writers["graphml"] = lambda path: write_graphml(
            fitted, path, _node_columns(table, roles, features)
        )
    notes, facts = rows.describe(table, roles, features, uses)
    facts |= {"method": arguments.merge} | extras
    report = Report(labels, notes + last_notes, result, features.kept, facts, about=about)
    outputs.deliver(arguments, given, report, writers)


def _source(
    table: Table, roles: Roles, features: Features, ids: pd.Index, arguments: Namespace
) -> Source:
    frame, kept = features.frame, features.kept
    if not kept.any():
        raise ValueError("every row lacks a number: leave out --missing drop, or --ignore a column")
    ids, weights = ids if kept.all() else ids[kept], columns.sample_weights(table, arguments)
    weights = None if weights is None else checked_weights(weights[kept], ids)
    if arguments.metric not in MATRIX_METRICS:
        return source_from_columns(
            frame, columns.for_library(roles, frame, arguments), ids, weights
        )
    if set(ids) == set(frame.columns):
        frame = frame[ids]
    return replace(as_source(frame.to_numpy(), arguments.metric, sample_weight=weights), ids=ids)


def _about(
    table: Table,
    roles: Roles,
    features: Features,
    given: dict[str, list[str]],
    arguments: Namespace,
) -> pd.DataFrame | None:
    """The columns that describe the clusters besides those that were clustered."""
    names = select(table, arguments.about) or [
        name for name in roles.left_out if name != roles.id or roles.left_out[name] == TEXT
    ]
    if not names:
        return None
    typed = {
        name: given[name]
        if name in given and table.cells[name].dtype.kind != "f"
        else table.cells[name].to_numpy()
        for name in names
    }
    return pd.DataFrame(typed).loc[features.kept]


def _row_ids(table: Table, roles: Roles, given: dict[str, list[str]]) -> pd.Index:
    """The id column as typed, or row numbers if there is none that tells the rows apart."""
    if roles.id is not None:
        ids = pd.Index(given.get(roles.id) or given["id"], dtype=object)
        if ids.is_unique:
            return ids
    return pd.RangeIndex(len(table))


def _node_columns(table: Table, roles: Roles, features: Features) -> dict[str, np.ndarray]:
    """The columns that were left out, for the nodes of the graph."""
    # igraph keeps node ids under "id", and would have two.
    reasons = {name: why for name, why in roles.left_out.items() if not name == roles.id == "id"}
    columns = {}
    for name, cells in table.texts(list(reasons)).items():
        column = table.cells[name]
        is_value = reasons[name] in (IGNORED, SAMPLE_WEIGHT) and column.dtype.kind in "if"
        values = column.to_numpy() if is_value else np.array([c or None for c in cells], object)
        columns[name] = values[features.kept]
    return columns
