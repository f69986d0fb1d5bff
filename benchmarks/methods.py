"""graphcluster and its peers behind one signature: method(data, k or None) gives labels.

Data is a table of points or a sparse adjacency matrix. Each library is imported on first use, so
that a missing peer stops no other and a memory measurement counts one library only.
"""

import importlib
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

STRATEGIES = ("rirc", "threshold", "chameleon2", "structural", "nearest-pairs")
OURS = "graphcluster"
_LAYOUTS: dict[int, np.ndarray] = {}  # UMAP is slow, and two peers start from it


@dataclass(frozen=True)
class Method:
    fit: Callable[..., np.ndarray]
    with_k: bool = True
    without_k: bool = False
    takes_seed: bool = False


def ours(data: Any, k: int | None, **options: Any) -> np.ndarray:
    import graphcluster as gc

    return gc.cluster(data, n_clusters=k, **options).labels


def estimator(
    path: str, points: np.ndarray, k: int | None, k_name: str = "n_clusters", **options: Any
) -> np.ndarray:
    """Run the scikit-learn style class at the dotted `path`."""
    module, _, name = path.rpartition(".")
    if k is not None:
        options[k_name] = k
    return getattr(importlib.import_module(module), name)(**options).fit_predict(points)


def to_igraph(adjacency: Any) -> Any:
    import igraph
    from scipy.sparse import triu

    upper = triu(adjacency, format="coo")
    edges = np.column_stack([upper.row, upper.col])
    return igraph.Graph(adjacency.shape[0], edges, edge_attrs={"weight": upper.data.tolist()})


def leiden_on_igraph(graph: Any, iterations: int = 2, resolution: float = 1) -> np.ndarray:
    random.seed(0)  # igraph draws from Python's generator
    found = graph.community_leiden(
        "modularity", weights="weight", resolution=resolution, n_iterations=iterations
    )
    return np.array(found.membership)


def to_networkit(adjacency: Any) -> Any:
    import networkit
    from scipy.sparse import triu

    upper = triu(adjacency, format="coo")
    ends = upper.row.astype(np.uint64), upper.col.astype(np.uint64)
    graph = networkit.Graph(adjacency.shape[0], weighted=True)
    graph.addEdges((upper.data.astype(float), ends))
    return graph


def plm_on_networkit(graph: Any) -> np.ndarray:
    """NetworKit's parallel Louvain method."""
    import networkit

    networkit.setSeed(0, False)
    found = networkit.community.PLM(graph).run().getPartition()
    return np.unique(found.getVector(), return_inverse=True)[1]


def louvain_on_networkx(graph: Any) -> np.ndarray:
    """The graph's nodes must be 0 to n - 1."""
    import networkx as nx

    labels = np.empty(len(graph), int)
    for label, nodes in enumerate(nx.community.louvain_communities(graph, seed=0)):
        labels[list(nodes)] = label
    return labels


def _leiden(adjacency: Any, k: None) -> np.ndarray:
    return leiden_on_igraph(to_igraph(adjacency), iterations=-1)


def _louvain(adjacency: Any, k: None) -> np.ndarray:
    import networkx as nx

    return louvain_on_networkx(nx.from_scipy_sparse_array(adjacency))


def _infomap(adjacency: Any, k: None) -> np.ndarray:
    random.seed(0)
    return np.array(to_igraph(adjacency).community_infomap(edge_weights="weight").membership)


def tuned_leiden(graph: Any, k: int | None, iterations: int = 2) -> np.ndarray:
    """With k, the resolution is bisected towards that many communities."""
    low, high, tried = -8.0, 8.0, []
    for _ in range(1 if k is None else 14):
        middle = (low + high) / 2
        tried.append(leiden_on_igraph(graph, iterations, resolution=2**middle))
        if (count := tried[-1].max() + 1) == k:
            break
        low, high = (middle, high) if count < (k or 0) else (low, middle)
    return min(tried, key=lambda labels: abs(labels.max() + 1 - (k or 0)))


def _leiden_on_neighbours(points: np.ndarray, k: int | None) -> np.ndarray:
    """As in single-cell work: on UMAP's graph of 15 neighbours."""
    from umap.umap_ import fuzzy_simplicial_set

    graph = fuzzy_simplicial_set(points, 15, np.random.RandomState(0), "euclidean")[0]
    return tuned_leiden(to_igraph(graph), k)


def _after_umap(name: str, points: np.ndarray, k: int | None, **options: Any) -> np.ndarray:
    from umap import UMAP

    if (key := hash(points.tobytes())) not in _LAYOUTS:
        umap = UMAP(n_neighbors=15, n_components=5, min_dist=0, random_state=0)
        _LAYOUTS[key] = umap.fit_transform(points)
    layout = _LAYOUTS[key]
    return _without_noise(layout, POINT_METHODS[name].fit(layout, k, **options))


def _without_noise(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Noise takes the label of its neighbours, as users who need every row labelled do."""
    from sklearn.neighbors import KNeighborsClassifier

    if (is_noise := labels < 0).all() or not is_noise.any():
        return np.maximum(labels, 0)
    voters = KNeighborsClassifier(5).fit(points[~is_noise], labels[~is_noise])
    return np.where(is_noise, voters.predict(points), labels)


def _evoc(points: np.ndarray, k: None) -> np.ndarray:
    return _without_noise(points, estimator("evoc.EVoC", points.astype(np.float32), k))


def _paris(adjacency: Any, k: int) -> np.ndarray:
    from scipy.sparse import csr_matrix
    from sknetwork.hierarchy import Paris, cut_straight

    return cut_straight(Paris().fit_predict(csr_matrix(adjacency)), n_clusters=k)


def _recursive_metis(adjacency: Any, k: int) -> np.ndarray:
    import pymetis

    graph = pymetis.CSRAdjacency(
        adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64)
    )
    weights = np.ceil(adjacency.data * (1000 / adjacency.data.max())).astype(np.int64)
    return np.array(pymetis.part_graph(k, graph, eweights=weights, recursive=True)[1])


def _own_methods(strategies: Iterable[str], **options: Any) -> dict[str, Method]:
    fits = {OURS: partial(ours, **options)}
    fits |= {name: partial(ours, merge=name, **options) for name in strategies}
    return {name: Method(fit, without_k=True, takes_seed=True) for name, fit in fits.items()}


def _needing_k(path: str, **options: Any) -> Method:
    return Method(partial(estimator, path, **options))


def _choosing_k(fit: Callable[[Any, None], np.ndarray]) -> Method:
    return Method(fit, with_k=False, without_k=True)


POINT_METHODS = _own_methods(STRATEGIES) | {
    "lumbermark": _needing_k("lumbermark.Lumbermark"),
    "genie": _needing_k("genieclust.Genie"),
    "pychameleon": _needing_k("pychameleon.Chameleon"),
    "spectral": _needing_k(
        "sklearn.cluster.SpectralClustering", affinity="nearest_neighbors", random_state=0
    ),
    "ward": _needing_k("sklearn.cluster.AgglomerativeClustering"),
    "gaussian-mixture": _needing_k(
        "sklearn.mixture.GaussianMixture", k_name="n_components", random_state=0
    ),
    "k-means": _needing_k("sklearn.cluster.KMeans", n_init=10, random_state=0),
    "hdbscan": _choosing_k(partial(estimator, "sklearn.cluster.HDBSCAN", min_cluster_size=15)),
    "plscan": _choosing_k(partial(estimator, "fast_hdbscan.PLSCAN")),
    "evoc": _choosing_k(partial(estimator, "evoc.EVoC")),
    "evoc, noise assigned": _choosing_k(_evoc),
    "umap + k-means": Method(partial(_after_umap, "k-means")),
    "umap + hdbscan": _choosing_k(partial(_after_umap, "hdbscan", min_cluster_size=10)),
    "leiden": Method(_leiden_on_neighbours, without_k=True),
}

GRAPH_METHODS = _own_methods(
    (name for name in STRATEGIES if name != "nearest-pairs"), metric="adjacency"
) | {
    "paris": Method(_paris),
    "metis": Method(_recursive_metis),
    "leiden": _choosing_k(_leiden),
    "leiden towards k": Method(lambda adjacency, k: tuned_leiden(to_igraph(adjacency), k, -1)),
    "louvain": _choosing_k(_louvain),
    "plm": _choosing_k(lambda adjacency, k: plm_on_networkit(to_networkit(adjacency))),
    "infomap": _choosing_k(_infomap),
}
