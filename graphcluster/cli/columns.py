"""Which columns are clustered, and how they are scaled."""

from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphcluster.cli import methods
from graphcluster.inputs.source import MATRIX_METRICS
from graphcluster.inputs.space import Standardize
from graphcluster.readers.tables import Table
from graphcluster.readers.tables.roles import IGNORED, Roles, assign_roles
from graphcluster.readers.tables.scaling import LATITUDES, LONGITUDES, choose_divisors
from graphcluster.result import Result
from graphcluster.support.names import words

_SCALINGS = {
    "auto": "each column divided by its range, as their units differ (--scale none keeps them)",
    "standard": "each column scaled to z-scores",
    "range": "each column divided by its range",
}


@dataclass(frozen=True)
class Scaling:
    """The library does the scaling, so that a result stays in the file's own units."""

    standardize: Standardize = False
    description: str = "none"

    @property
    def note(self) -> str:
        return f"Scaling: {self.description}"

    @property
    def facts(self) -> dict[str, Any]:
        return {"scaled": bool(self.standardize)}


def choose_scaling(points: np.ndarray, names: list[str], arguments: Namespace) -> Scaling:
    how, metric = arguments.scale, arguments.metric
    if arguments.merge == methods.MCHAMELEON:  # it takes z-scores itself
        return Scaling()
    if how == "none" or (how == "auto" and metric not in ("euclidean", "manhattan")):
        return Scaling()
    if metric in ("haversine", *MATRIX_METRICS):
        raise ValueError(f"--scale {how} would distort --metric {metric}")
    standardize = how == "standard" or choose_divisors(points, names, how)
    return Scaling(standardize, _SCALINGS[how]) if standardize else Scaling()


def saved_scaling(result: Result) -> Scaling:
    standardize = result.model.options.standardize
    return Scaling(standardize, "as in the saved result") if standardize else Scaling()


def choose_roles(table: Table, arguments: Namespace) -> Roles:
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
