"""From --merge and its parameters to a call of the library."""

import inspect
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import numpy as np

import graphcluster
from graphcluster import pipeline
from graphcluster.api.result import Result
from graphcluster.cli.arguments import FILE_OPTIONS, flag
from graphcluster.cli.known import known_from
from graphcluster.cli.messages import naming
from graphcluster.data.inputs.source import (
    MATRIX_METRICS,
    Source,
    TableSource,
)
from graphcluster.data.inputs.space import Standardize
from graphcluster.outputs.views.columns import ColumnUse, column_uses
from graphcluster.pipeline.options import Options
from graphcluster.strategies import BY_NAME
from graphcluster.support.phrases import listing

# These two work on the points themselves, with no neighbour graph.
MCHAMELEON, KMEANS = "mchameleon", "kmeans"
_PARAMETERS = {MCHAMELEON: ["stop"], KMEANS: ["init", "n_init", "max_iter", "tol"]} | {
    name: list(inspect.signature(strategy).parameters) for name, strategy in BY_NAME.items()
}
_STANDARDIZE: dict[str, Standardize] = {"none": False, "standard": True}
_PIPELINE_OPTIONS = ["partition", "neighbors", "min_cluster_size", "noise"]
_NEED_A_RESULT = [*FILE_OPTIONS, "details", "memberships", "match", "stability"]


def check_method(arguments: Namespace) -> None:
    """Refuse options that the method would ignore, before any file is read."""
    method = arguments.merge
    choices = [*BY_NAME, MCHAMELEON, KMEANS] if arguments.command == "points" else list(BY_NAME)
    if method not in choices:
        raise ValueError(f"--merge {method!r} is not one of {listing(choices)}")
    for name in given(arguments, {name for names in _PARAMETERS.values() for name in names}):
        if name not in _PARAMETERS[method]:
            owners = [other for other in choices if name in _PARAMETERS[other]]
            raise ValueError(f"{flag(name)} needs --merge {' or '.join(owners)}")
    scale = arguments.scale
    if scale in ("standard", "range") and arguments.metric in ("haversine", *MATRIX_METRICS):
        raise ValueError(f"--scale {scale} would distort --metric {arguments.metric}")
    if arguments.column_weights and arguments.metric in MATRIX_METRICS:
        raise ValueError(f"--column-weights does not work with --metric {arguments.metric}")
    if method in BY_NAME:
        _strategy(arguments)
        return
    unused = list(given(arguments, [*_PIPELINE_OPTIONS, "known", "start"]))
    if method == KMEANS:
        unused += [*given(arguments, _NEED_A_RESULT), *(edit[0] for edit in arguments.edits)]
    else:
        unused += given(arguments, ["column_weights"])
    if isinstance(arguments.n_clusters, tuple):
        raise ValueError(f"a range for -k does not work with --merge {method}: give one number")
    if unused or arguments.metric != "euclidean":
        raise ValueError(f"{flag((unused or ['metric'])[0])} does not work with --merge {method}")
    if method == KMEANS and arguments.n_clusters is None:
        raise ValueError("--merge kmeans needs the number of clusters: add -k")


def fit(source: Source, arguments: Namespace, known: Any = None) -> Result:
    """Cluster, match, and then edit. `known` has the labels if they are a column of a table."""
    earlier = graphcluster.load(arguments.match) if arguments.match else None
    if known is None and arguments.known is not None:
        known = known_from(arguments.known, source)
    result = _cluster(source, arguments, known)
    result = result if earlier is None else result.matched_to(earlier)
    for method, *values in arguments.edits:
        with naming(flag(method)):
            result = getattr(result, method)(*values)
    return result


def _cluster(data: Any, arguments: Namespace, known: Any) -> Result:
    if arguments.merge == MCHAMELEON:
        from graphcluster.api.mchameleon import mchameleon

        parameters = _parameters(arguments)
        return mchameleon(data, arguments.n_clusters, n_jobs=arguments.jobs, **parameters)
    options = given(arguments, [*_PIPELINE_OPTIONS, "metric"])
    return graphcluster.cluster(
        data,
        n_clusters=arguments.n_clusters,
        merge=_strategy(arguments),
        features=arguments.features or None,
        n_neighbors=options.pop("neighbors", None),
        standardize=_STANDARDIZE.get(arguments.scale, arguments.scale),
        known=known,
        start=graphcluster.load(arguments.start) if arguments.start else None,
        seed=arguments.seed,
        n_jobs=arguments.jobs,
        progress=False if arguments.quiet else None,
        **options,
    )


def fit_kmeans(
    source: Source, arguments: Namespace
) -> tuple[np.ndarray, list[ColumnUse], dict[str, Any]]:
    """The labels, how the columns were used, and what else k-means reports."""
    options = Options(standardize=_STANDARDIZE.get(arguments.scale, arguments.scale))
    source, options = pipeline.prepare(source, options, arguments.n_clusters)
    assert isinstance(source, TableSource)
    points, scaling = source.points, pipeline.scaling(source, options)
    if (scaling or options.metric == "haversine") and (
        space := pipeline.make_space(source, options)
    ):
        points = space.embed(points)
    model = graphcluster.KMeans(
        arguments.n_clusters,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        **_parameters(arguments),
    ).fit(points, sample_weight=source.sample_weight)
    uses = column_uses(source.table, model.labels_, options.metric, scaling)
    return model.labels_, uses, {"iterations": int(model.n_iter_), "inertia": float(model.inertia_)}


def _strategy(arguments: Namespace) -> Any:
    parameters = _parameters(arguments)
    return BY_NAME[arguments.merge](**parameters) if parameters else arguments.merge


def _parameters(arguments: Namespace) -> dict[str, Any]:
    return given(arguments, _PARAMETERS[arguments.merge])


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in sorted(names) if name in arguments}
    return {name: v for name, v in values.items() if v is not None and v is not False and v != []}
