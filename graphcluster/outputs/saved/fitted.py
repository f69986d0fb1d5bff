"""What a fit learnt, field by field.

The fields are listed here, not found by inspection, so that the format changes only on purpose.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.cut import splits_for_count
from graphcluster.chameleon.hierarchy.matching import Changes
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.partitioning.given import given_subclusters
from graphcluster.chameleon.sites.sites import (
    CondensedSites,
    MatrixSites,
    MeasuredSites,
    NeighborSites,
    PointSites,
    Sites,
    extended,
)
from graphcluster.data.inputs.guidance import Known, Start
from graphcluster.data.inputs.source import MatrixSource, Source
from graphcluster.data.inputs.space import Space
from graphcluster.graph.csr import Graph
from graphcluster.outputs.saved.archive import Reader, Writer
from graphcluster.outputs.saved.consistency import check_indices
from graphcluster.outputs.saved.data import read_source, write_source
from graphcluster.pipeline import Model
from graphcluster.pipeline.options import Options, make_strategy
from graphcluster.strategies import BY_NAME, Strategy

OPTION_FIELDS = (
    "metric", "n_neighbors", "standardize", "min_cluster_size", "noise", "seed", "n_jobs",
)  # fmt: skip
# These two give each field's name in the file.
SITE_FIELDS = {
    name: name
    for name in (
        "masses",
        "of_row",
        "spacing",
        "lengths",
        "unit",
        "dimension",
        "points",
        "budget",
        "row_distances",
    )
} | {"bucket_size": "search_cell_size"}
HIERARCHY_FIELDS = {
    name: name for name in ("children", "scores", "sizes", "contacts", "separations", "ratings")
} | {"volumes": "bulks", "split_ranks": "urgencies"}
GRAPH_FIELDS = ("indptr", "indices", "weights")
SPACE_FIELDS = ("metric", "prescale", "center", "scale", "constants", "columns", "blur")
MODEL_FIELDS = ("parts", "refine", "skip_strays", "subdivided_for")
CLUSTERING_FIELDS = (
    "metadata",
    "splits",
    "site_labels",
    "is_outlier",
    "unsplit",
    "changes",
    "pinned",
)
KNOWN_FIELDS, START_FIELDS = ("rows", "classes", "labels"), ("clusters", "is_new", "sizes", "names")


class UnsavedStrategy(Strategy):
    """Stands for a user's own strategy, whose code a saved result does not hold."""

    can_fit = False

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def weigh(self, sites: Sites) -> Graph:
        raise ValueError(
            f"this cut needs a new fit with merge={self.name}, whose code is not in a saved "
            "result: call cluster() with that strategy on result.source.data"
        )


def write_clustering(archive: Writer, clustering: Clustering) -> None:
    model, source = clustering.model, clustering.source
    if clustering.row_labels is None:  # Dask data is saved without its rows or their labels
        points = clustering.point_source.without_rows().points
        source = replace(clustering.point_source, points=points)
        archive.put("sizes", clustering.sizes)
    else:
        archive.put("labels", clustering.row_labels)
    archive.put("n_clusters", clustering.n_clusters)
    archive.put("n_numbers", len(clustering.sizes))
    for name in CLUSTERING_FIELDS:
        archive.put(name, getattr(clustering, name))
    archive.put("names", clustering.names)
    for name, guidance in ("known", KNOWN_FIELDS), ("start", START_FIELDS):
        for field in guidance:
            archive.put(f"{name}/{field}", getattr(getattr(clustering, name), field, None))
    write_source(archive, source)
    _write_options(archive, model)
    archive.put_fields("model", model, MODEL_FIELDS)
    for field, name in SITE_FIELDS.items():
        archive.put(f"sites/{name}", getattr(model.sites, field, None))
    archive.put_fields("sites/graph", model.sites.graph, GRAPH_FIELDS)
    if model.space is not None:
        archive.put_fields("sites/space", model.space, SPACE_FIELDS)
    for field, name in HIERARCHY_FIELDS.items():
        archive.put(f"hierarchy/{name}", getattr(model.hierarchy, field))
    archive.put("hierarchy/details", list(model.hierarchy.details))
    for number, values in enumerate(model.hierarchy.details.values()):
        archive.put(f"hierarchy/details/{number}", np.asarray(values, np.float64))


def read_clustering(archive: Reader) -> Clustering:
    source, options = read_source(archive), _read_options(archive)
    names = enumerate(archive.get("hierarchy/details"))
    details = {name: archive.get(f"hierarchy/details/{number}") for number, name in names}
    tree = {field: archive.get(f"hierarchy/{name}") for field, name in HIERARCHY_FIELDS.items()}
    model = Model(
        source=source,
        options=options,
        sites=_read_sites(archive, source),
        hierarchy=Hierarchy(**tree, details=details),
        **archive.get_fields("model", MODEL_FIELDS),
    )
    if isinstance(options.merge, UnsavedStrategy):
        model = replace(model, subdivided_for=None)  # so that coarser cuts use the saved tree
    saved = {name: archive.get(name) for name in CLUSTERING_FIELDS}
    saved["changes"] = saved["changes"] and Changes(*saved["changes"])
    saved["names"] = archive.get("names") or {}
    if archive.get("known/labels") is not None:
        saved["known"] = Known(**archive.get_fields("known", KNOWN_FIELDS))
    if archive.get("start/names") is not None:
        saved["start"] = Start(**archive.get_fields("start", START_FIELDS))
    n_clusters = archive.get("n_clusters")
    if saved["splits"] is None:  # formats 1 and 2 hold only the labels
        saved["splits"] = splits_for_count(
            model.hierarchy, max(1, n_clusters), options.min_size, model.skip_strays
        )
    if not len(model.sites.of_row):
        return Clustering(model, **saved, sizes=archive.get("sizes"))
    labels, n_numbers = archive.get("labels"), archive.get("n_numbers") or n_clusters
    check_indices("labels", labels, (len(source.ids),), n_numbers, least=-1)
    sizes = np.bincount(labels + 1, minlength=n_numbers + 1)[1:]
    return Clustering(model, **saved, row_labels=labels, sizes=sizes)


def _write_options(archive: Writer, model: Model) -> None:
    options, partition = model.options, model.options.partition
    archive.put_fields("options", options, OPTION_FIELDS)
    if not isinstance(partition, str):
        partition = given_subclusters(partition, model.source.ids, model.sites)[model.sites.of_row]
    archive.put("options/partition", partition)
    archive.put("options/merge", _describe_merge(options.merge))


def _describe_merge(merge: Any) -> dict[str, Any]:
    strategy: Any = make_strategy(merge)
    name = {kind: name for name, kind in BY_NAME.items()}.get(type(strategy))
    if name and set(vars(strategy)) <= {field.name for field in fields(strategy)}:
        return {"name": name, "parameters": vars(strategy), "by_name": isinstance(merge, str)}
    if isinstance(merge, UnsavedStrategy):
        return {"own": merge.name}
    return {"own": getattr(merge, "__name__", type(merge).__name__)}


def _read_options(archive: Reader) -> Options:
    described = archive.get("options/merge")
    merge: Strategy | str
    if "own" in described:
        merge = UnsavedStrategy(described["own"])
    elif described["by_name"]:
        merge = described["name"]
    else:
        merge = BY_NAME[described["name"]](**described["parameters"])
    return Options(merge, **archive.get_fields("options", ("partition", *OPTION_FIELDS)))


def _read_sites(archive: Reader, source: Source) -> Sites:
    graph = Graph(**archive.get_fields("sites/graph", GRAPH_FIELDS))
    saved = {field: archive.get(f"sites/{name}") for field, name in SITE_FIELDS.items()}
    sites = Sites(graph, saved["masses"], saved["of_row"])
    if saved["spacing"] is None:
        return sites
    sites = extended(sites, NeighborSites, saved["spacing"], saved["dimension"])
    if saved["lengths"] is None:
        return sites
    sites = extended(sites, MeasuredSites, saved["lengths"], saved["unit"])
    if saved["points"] is None:
        matrix = source.matrix if isinstance(source, MatrixSource) else None
        return extended(sites, MatrixSites, matrix) if isinstance(matrix, np.ndarray) else sites
    space = Space(**archive.get_fields("sites/space", SPACE_FIELDS))
    sites = extended(
        sites, PointSites, saved["points"], space, archive.get("options/n_neighbors"), None
    )
    if saved["row_distances"] is None:
        return sites
    sample = (saved[name] for name in ("budget", "row_distances", "bucket_size"))
    return extended(sites, CondensedSites, *sample)
