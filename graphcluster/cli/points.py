"""`graphcluster points`: cluster the rows of a table."""

from argparse import Namespace
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from graphcluster.cli import methods, outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import METADATA_KEY, Recipe
from graphcluster.cli.report import Report
from graphcluster.files.graphml import write_graphml
from graphcluster.files.names import words
from graphcluster.files.tables import Table
from graphcluster.files.tables.features import Features, read_features
from graphcluster.files.tables.roles import IGNORED, Roles, assign_roles
from graphcluster.files.tables.scaling import LATITUDES, LONGITUDES, Scaling, choose_scaling
from graphcluster.inputs.source import MATRIX_METRICS
from graphcluster.result import Result

_SCALING_NOTES = {
    "auto": "each column scaled by its spread, as their units differ (--scale none keeps them)",
    "standard": "each column scaled to z-scores",
    "range": "each column scaled to run from 0 to 1",
}


def run(arguments: Namespace) -> None:
    methods.check_method(arguments)
    outputs.check_outputs(arguments)
    with naming(arguments.file):
        table = rows.read_input(arguments)
        roles = _roles(table, arguments)
        features = read_features(table, roles.features, arguments.missing)
    given = rows.carried_columns(table, roles, arguments.all_columns)
    notes, facts = rows.describe(table, roles, features)
    scaling = _scaling(features.values, roles.features, arguments)
    notes.append(f"Scaling: {_SCALING_NOTES[arguments.scale] if scaling else 'none'}")
    facts |= {"scaled": scaling is not None, "method": arguments.merge}

    if arguments.merge == methods.KMEANS:
        points = features.values if scaling is None else scaling.apply(features.values)
        labels, extras = methods.fit_kmeans(points, arguments)
        notes.append(f"Iterations: {extras['iterations']}")
        report, writers = Report(labels, notes, None, features.kept, facts | extras), {}
    else:
        result = _fit(table, roles, features, scaling, _row_ids(table, roles, given), arguments)
        report = Report(result.labels, notes, result, features.kept, facts)
        writers = outputs.result_writers(result)
        writers["graphml"] = lambda path: write_graphml(
            result, path, _node_columns(table, roles, features, result)
        )
    outputs.deliver(arguments, given, report, writers)


def _fit(
    table: Table,
    roles: Roles,
    features: Features,
    scaling: Scaling | None,
    ids: pd.Index,
    arguments: Namespace,
) -> Result:
    points, names = features.values, roles.features
    # Where the library can do the scaling, summaries and pictures stay in the file's own units.
    standardize = scaling is not None and arguments.scale != "range" and scaling.is_standard(points)
    if standardize:
        scaling = None
    elif scaling is not None:
        points, names = scaling.apply(points), [f"{name} (scaled)" for name in names]
    frame = pd.DataFrame(
        points, ids if features.kept.all() else ids[features.kept], names, copy=False
    )
    result = methods.fit(frame, arguments, standardize)
    if arguments.save:
        medians = np.median(features.values, axis=0).tolist()
        recipe = Recipe(roles.features, table.names, table.named, roles.id, medians)
        result.metadata[METADATA_KEY] = asdict(recipe) | (asdict(scaling) if scaling else {})
    return result


def _roles(table: Table, arguments: Namespace) -> Roles:
    columns = arguments.columns
    if not columns and arguments.metric in MATRIX_METRICS and len(table.names) >= len(table):
        columns = table.names[-len(table) :]
    roles = assign_roles(table, columns, arguments.ignore, arguments.id)
    if arguments.metric != "haversine":
        return roles
    # Latitude comes first, whichever way round the file has them.
    pair = [
        name for axis in (LATITUDES, LONGITUDES) for name in roles.features if axis & {*words(name)}
    ]
    if len(pair) != 2:
        return roles
    unused = {name: IGNORED for name in roles.features if name not in pair}
    carried = roles.carried | unused
    return replace(
        roles, features=pair, carried={n: carried[n] for n in table.names if n in carried}
    )


def _scaling(points: np.ndarray, names: list[str], arguments: Namespace) -> Scaling | None:
    if arguments.scale == "auto":
        # M-Chameleon takes z-scores itself.
        applies = arguments.metric in ("euclidean", "manhattan")
        if not applies or arguments.merge == methods.MCHAMELEON:
            return None
    elif arguments.scale != "none" and arguments.metric in ("haversine", *MATRIX_METRICS):
        raise ValueError(f"--scale {arguments.scale} would distort --metric {arguments.metric}")
    return choose_scaling(points, names, arguments.scale)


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
    columns = {}
    for name, cells in table.texts(names).items():
        column = table.cells[name]
        is_value = roles.carried[name] == IGNORED and column.dtype.kind in "if"
        values = column.to_numpy() if is_value else np.array([c or None for c in cells], object)
        columns[name] = values[features.kept]
    if result.source.points is None:  # A table of distances describes the edges.
        return columns
    return columns | dict(zip(roles.features, features.values.T, strict=True))
