"""Chameleon clustering for points and graphs."""

import importlib
from typing import TYPE_CHECKING, Any

from graphcluster import strategies
from graphcluster.api.functions import cluster, knn_graph, load, merge, partition
from graphcluster.api.result import Result

if TYPE_CHECKING:
    from graphcluster.api.estimators.chameleon import Chameleon, MChameleon
    from graphcluster.api.estimators.kmeans import KMeans
    from graphcluster.data.readers.graphs import read_graph

__version__ = "0.2.0"
__all__ = ["Result", "cluster", "knn_graph", "load", "merge", "partition", "strategies"]
__all__ += ["Chameleon", "KMeans", "MChameleon", "read_graph"]  # loaded on first use

# These import scikit-learn or NetworkX, which take longer to load than most fits take to run.
_LAZY = {
    "Chameleon": "api.estimators.chameleon",
    "MChameleon": "api.estimators.chameleon",
    "KMeans": "api.estimators.kmeans",
    "read_graph": "data.readers.graphs",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'graphcluster' has no attribute {name!r}")
    return getattr(importlib.import_module(f"graphcluster.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
