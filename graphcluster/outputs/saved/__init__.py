"""Saving and loading results. docs/saved-format.md describes the format."""

from graphcluster.analysis.clustering import Clustering
from graphcluster.outputs.saved.archive import reading, writing
from graphcluster.outputs.saved.consistency import check_consistent
from graphcluster.outputs.saved.fitted import read_clustering, write_clustering
from graphcluster.support.atomic import StrPath

__all__ = ["read", "save"]


def save(clustering: Clustering, path: StrPath) -> None:
    """Write a clustering, with its data and everything that the fit learnt, as one file."""
    with writing(path) as archive:
        write_clustering(archive, clustering)


def read(path: StrPath) -> Clustering:
    with reading(path) as archive:
        clustering = read_clustering(archive)
        check_consistent(clustering)
    return clustering
