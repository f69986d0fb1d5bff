import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import graphcluster as gc

DATASETS = ROOT / "datasets"


def _blobs(n_columns, per_blob=30):
    rng = np.random.default_rng(0)
    centers = rng.uniform(1, 30, (3, n_columns))
    return np.repeat(centers, per_blob, axis=0) + rng.normal(0, 0.3, (3 * per_blob, n_columns))


def _scraps():
    graph = nx.disjoint_union(nx.karate_club_graph(), nx.path_graph(2))
    graph.add_nodes_from(["alone", ("a", 1), 2.5])
    return graph


EVERY_KIND = {
    "one row": lambda: gc.cluster([[1.0, 2.0]]),
    "identical rows": lambda: gc.cluster(np.ones((6, 3))),
    "one column": lambda: gc.cluster(_blobs(1), 3),
    "booleans": lambda: gc.cluster(_blobs(9) > 15),
    "huge values": lambda: gc.cluster(_blobs(3) * 1e200, 3),
    "tiny values": lambda: gc.cluster(_blobs(2) * 1e-200, 3),
    "cosine": lambda: gc.cluster(_blobs(8), 3, metric="cosine"),
    "haversine": lambda: gc.cluster(_blobs(2), 3, metric="haversine"),
    "sparse": lambda: gc.cluster(sparse.csr_array(_blobs(12) * (_blobs(12) > 15)), 3),
    "distances": lambda: gc.cluster(squareform(pdist(_blobs(2))), 3, metric="precomputed"),
    "adjacency": lambda: gc.cluster(nx.to_numpy_array(nx.barbell_graph(5, 0)), metric="adjacency"),
    "repeated index": lambda: gc.cluster(pd.DataFrame(_blobs(2), index=["a", "b"] * 45), 3),
    "size floor": lambda: gc.cluster(_blobs(2), min_cluster_size=20),
    "classic strategy": lambda: gc.cluster(_blobs(2), 3, merge="rirc"),
    "more than sub-clusters": lambda: gc.cluster(_blobs(2), 80),
    "one node": lambda: gc.cluster(nx.empty_graph(1)),
    "no edges": lambda: gc.cluster(nx.empty_graph(30)),
    "scraps": lambda: gc.cluster(_scraps()),
    "scraps as noise": lambda: gc.cluster(_scraps(), noise=True),
    "all noise": lambda: gc.cluster(nx.empty_graph(5), noise=True),
    "multigraph": lambda: gc.cluster(nx.MultiDiGraph([(0, 1), (0, 1), (1, 1), (2, 3)])),
}


@pytest.fixture(scope="session", params=EVERY_KIND)
def any_result(request):
    return EVERY_KIND[request.param]()


@pytest.fixture(scope="session")
def shapes():
    return gc.cluster(pd.read_csv(DATASETS / "shapes.csv"), 6, noise=True)


@pytest.fixture(scope="session")
def parcels():
    table = pd.read_csv(DATASETS / "parcels.csv", index_col="id").drop(columns="contents")
    return table, gc.cluster(table, 3, standardize=True)


@pytest.fixture(scope="session")
def novel():
    return gc.cluster(nx.les_miserables_graph())


@pytest.fixture(scope="session")
def condensed():
    result = gc.cluster(_blobs(2, per_blob=7000), 3)
    assert result.model.sites.graph.n_nodes < len(result.labels) / 2
    return result
