"""Networks whose nodes have features: python -m benchmarks.linked FOLDER.

Each NAME.npz in the folder has classes `y` (0 is unknown); `edges` or positions `pos`; and
features `X`, or its CSR parts `X_data`, `X_indices`, `X_indptr` and `X_shape`. MS2CAG is run on the
networks if `pyagc` is installed.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

import graphcluster as gc
from benchmarks.scoring import ari, cluster_count

OURS = "graphcluster"
_SPATIAL_NEIGHBORS, _COMPONENTS, _STEPS = 8, 32, 4


def load(path: Path) -> tuple[Any, Any, np.ndarray, bool]:
    """The links, the features, the classes, and whether the links come from positions."""
    stored = np.load(path)
    classes = stored["y"]
    if "X" in stored:
        features = stored["X"].astype(float)
    else:
        parts = stored["X_data"].astype(float), stored["X_indices"], stored["X_indptr"]
        features = sparse.csr_array(parts, tuple(stored["X_shape"]))
    if "edges" in stored:
        edges = stored["edges"]
        links = sparse.csr_array((np.ones(len(edges)), edges.T), (len(classes),) * 2)
    else:
        links = sparse.csr_array(kneighbors_graph(stored["pos"], _SPATIAL_NEIGHBORS))
    return (links + links.T > 0).astype(float), features, classes, "edges" not in stored


def weighted(features: Any) -> Any:
    return TfidfTransformer().fit_transform(features) if sparse.issparse(features) else features


def both(links: Any, features: Any, k: int | None) -> np.ndarray:
    return gc.cluster(links, k, metric="adjacency", features=features).labels


def links_alone(links: Any, features: Any, k: int | None) -> np.ndarray:
    return gc.cluster(links, k, metric="adjacency").labels


def features_alone(links: Any, features: Any, k: int | None) -> np.ndarray:
    return gc.cluster(weighted(features), k).labels


def smoothing(links: Any, features: Any, k: int | None) -> np.ndarray:
    points = weighted(features)
    if points.shape[1] > _COMPONENTS:
        points = TruncatedSVD(_COMPONENTS, random_state=0).fit_transform(points)
    walk = normalize(links + sparse.identity(links.shape[0]), "l1")
    for _ in range(_STEPS):
        points = walk @ points
    return KMeans(k, n_init=10, random_state=0).fit_predict(normalize(points - points.mean(axis=0)))


def ms2cag(links: Any, features: Any, k: int | None) -> np.ndarray:
    import torch
    from pyagc.models import MS2CAG
    from pyagc.models.s2cag import snem_rounding

    torch.manual_seed(0)
    rows = features.toarray() if sparse.issparse(features) else features
    edges = torch.tensor(np.array(links.nonzero()), dtype=torch.long)
    vectors = MS2CAG(k).embed(torch.tensor(rows, dtype=torch.float32), edges)
    return np.asarray(snem_rounding(vectors, k))


def scores_on(path: Path) -> dict[tuple[str, str], float]:
    links, features, classes, is_spatial = load(path)
    ours = {OURS: both, "links alone": links_alone, "features alone": features_alone}
    peers: dict[str, Callable[..., np.ndarray]] = {"smoothing + k-means": smoothing}
    if find_spec("pyagc") and not is_spatial:
        peers["MS2CAG"] = ms2cag
    return {
        (mode, name): ari(classes, method(links, features, k))
        for mode, k, methods in (
            ("k given", cluster_count(classes), ours | peers),
            ("no k", None, ours),
        )
        for name, method in methods.items()
    }


def main(folder: Path) -> None:
    import pandas as pd

    scores = pd.DataFrame({p.stem: scores_on(p) for p in sorted(folder.glob("*.npz"))}).T
    for mode in "k given", "no k":
        table = scores[mode]
        leads = table.rsub(table[OURS], axis=0)
        totals = {"mean": table.mean(), "our lead": leads.mean(), "standard error": leads.sem()}
        print(f"\nARI, {mode}\n{pd.concat((table, pd.DataFrame(totals).T)).round(3).to_string()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
