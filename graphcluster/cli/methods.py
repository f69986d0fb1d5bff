"""From the options for reading, clustering and steering to calls of the library."""

import inspect
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphcluster
from graphcluster import pipeline
from graphcluster.api.functions import mchameleon
from graphcluster.api.result import Result
from graphcluster.cli.arguments import FILE_OPTIONS, flag, given
from graphcluster.cli.outputs import naming
from graphcluster.data.inputs.source import MATRIX_METRICS, Source, TableSource
from graphcluster.data.readers.contents import Contents, read_contents
from graphcluster.data.readers.tables import read_table
from graphcluster.data.readers.tables.table import Table, TableOptions
from graphcluster.data.tables.cells import EMPTY_TEXTS
from graphcluster.outputs.views.traits import ColumnUse, column_uses
from graphcluster.pipeline.options import Options
from graphcluster.strategies import BY_NAME
from graphcluster.support.text import listing

# These two work on the points themselves, with no neighbour graph.
MCHAMELEON, KMEANS = "mchameleon", "kmeans"
_PARAMETERS = {name: list(inspect.signature(kind).parameters) for name, kind in BY_NAME.items()}
_PARAMETERS |= {MCHAMELEON: ["stop"], KMEANS: ["init", "n_init", "max_iter", "tol"]}
_STANDARDIZE: dict[str, Any] = {"auto": "auto", "none": False, "standard": True, "range": "range"}
_KEYWORDS = ["n_clusters", "partition", "metric", "min_cluster_size", "noise", "features", "seed"]
_NEED_A_GRAPH = ["partition", "neighbors", "min_cluster_size", "noise", "known", "start"]
_NEED_A_RESULT = [*FILE_OPTIONS, "details", "memberships", "match", "stability"]


def check_method(arguments: Namespace) -> None:
    """Refuse options that the method would ignore, before any file is read."""
    method, scale, metric = arguments.merge, arguments.scale, arguments.metric
    choices = list(BY_NAME if arguments.command == "graph" else _PARAMETERS)
    if method not in choices:
        raise ValueError(f"--merge {method!r} is not one of {listing(choices)}")
    for name in given(arguments, {name for names in _PARAMETERS.values() for name in names}):
        if method not in (owners := [other for other in choices if name in _PARAMETERS[other]]):
            raise ValueError(f"{flag(name)} needs --merge {' or '.join(owners)}")
    if scale in ("standard", "range") and metric in ("haversine", *MATRIX_METRICS):
        raise ValueError(f"--scale {scale} would distort --metric {metric}")
    if arguments.column_weights and metric in MATRIX_METRICS:
        raise ValueError(f"--column-weights does not work with --metric {metric}")
    if method in BY_NAME:
        _strategy(arguments)  # It checks its parameters.
        return
    others = _NEED_A_RESULT if method == KMEANS else ["column_weights"]
    refused = ["a range for -k"] * isinstance(arguments.n_clusters, tuple)
    refused += map(flag, given(arguments, _NEED_A_GRAPH + others))
    refused += [flag(edit) for edit, *_ in arguments.edits if method == KMEANS]
    if refused := refused + ["--metric"] * (metric != "euclidean"):
        raise ValueError(f"{refused[0]} does not work with --merge {method}")
    if method == KMEANS and arguments.n_clusters is None:
        raise ValueError("--merge kmeans needs the number of clusters: add -k")


def fit(source: Any, arguments: Namespace, known: Any = None) -> Result:
    """Cluster, match, and then edit. `known` has the labels, unless they are in a file."""
    earlier = graphcluster.load(arguments.match) if arguments.match else None
    if known is None and arguments.known is not None:
        known = _read_known(arguments.known, source)
    if arguments.merge == MCHAMELEON:
        parameters = given(arguments, _PARAMETERS[MCHAMELEON])
        result = mchameleon(source, arguments.n_clusters, n_jobs=arguments.jobs, **parameters)
    else:
        result = graphcluster.cluster(
            source,
            merge=_strategy(arguments),
            n_neighbors=arguments.neighbors,
            standardize=_STANDARDIZE[arguments.scale],
            known=known,
            start=graphcluster.load(arguments.start) if arguments.start else None,
            n_jobs=arguments.jobs,
            progress=False if arguments.quiet else None,
            **given(arguments, _KEYWORDS),
        )
    result = result if earlier is None else result.matched_to(earlier)
    for method, *values in arguments.edits:
        with naming(flag(method)):
            result = getattr(result, method)(*values)
    return result


def fit_kmeans(source: Source, arguments: Namespace) -> tuple[np.ndarray, list[ColumnUse], dict]:
    """The labels, how the columns were used, and what else k-means reports."""
    count, options = arguments.n_clusters, Options(standardize=_STANDARDIZE[arguments.scale])
    source, options = pipeline.prepare(source, options, count)
    assert isinstance(source, TableSource)
    scaling = pipeline.scaling(source, options)
    space = (scaling or options.metric == "haversine") and pipeline.make_space(source, options)
    settings = given(arguments, _PARAMETERS[KMEANS]) | {"n_jobs": arguments.jobs}
    model = graphcluster.KMeans(count, random_state=arguments.seed, **settings)
    model.fit(space.embed(source.points) if space else source.points, None, source.sample_weight)
    uses = column_uses(source.table, model.labels_, options.metric, scaling)
    return model.labels_, uses, {"iterations": int(model.n_iter_), "inertia": float(model.inertia_)}


def _strategy(arguments: Namespace) -> Any:
    parameters = given(arguments, _PARAMETERS[arguments.merge])
    return BY_NAME[arguments.merge](**parameters) if parameters else arguments.merge


def open_input(arguments: Namespace) -> tuple[Contents, TableOptions]:
    options = TableOptions(*(getattr(arguments, option.name) for option in fields(TableOptions)))
    return read_contents(arguments.file, arguments.encoding), options


def typed_labels(table: Table, name: str) -> np.ndarray:
    """A column as it was typed, so that 01 stays 01. A cell such as NA is no label."""
    return np.array(["" if x in EMPTY_TEXTS else x for x in table.texts([name])[name]], object)


def _read_known(path: str, source: Source) -> pd.Series:
    if not Path(path).exists():
        raise ValueError(f"--known {path} is not a column, a node attribute or a file")
    with naming(path):
        table = read_table(read_contents(path), TableOptions(header="none"))
        if len(names := table.names) != 2:
            raise ValueError(f"--known needs two columns, of ids and labels, not {len(names)}")
    ids, labels = table.texts(names[:1])[names[0]], typed_labels(table, names[1])
    by_text = {str(each): each for each in source.ids}
    if ids[0] not in by_text and labels[0] not in labels[1:]:  # a header
        ids, labels = ids[1:], labels[1:]
    return pd.Series(labels, pd.Index([by_text.get(each, each) for each in ids], object), object)
