"""The complete graph over sub-clusters, and how alike their ties in it are.

Entry (a, b) of a weight matrix is the weight between a row of a and another row of b.
"""

import numpy as np

from graphcluster.chameleon.merging.clusters import Clusters
from graphcluster.chameleon.sites.sites import PointSites
from graphcluster.support.arrays import Floats, Ints, is_sparse
from graphcluster.support.runtime import kernel, map_blocks, single_threaded_blas

_BLOCK = 512
_RANGE = 1e15  # of lengths around the typical one, whose squares single precision can hold
_CANCELLATION = 3e-3  # a result this far below its terms has lost too many digits to trust


def point_weights(clusters: Clusters) -> np.ndarray:
    """1 / (C + distance) between the sub-clusters' means; C is the least distance above 0."""
    from scipy.sparse import csr_array
    from scipy.spatial.distance import cdist

    sites, parts, count = clusters.sites, clusters.parts, clusters.n_leaves
    assert isinstance(sites, PointSites)
    points = sites.points
    shares = csr_array((sites.masses / clusters.sizes[parts], (parts, np.arange(len(parts)))))
    means = shares @ points
    if is_sparse(points):
        norms = means.power(2).sum(axis=1)
        variances = shares @ points.power(2).sum(axis=1) - norms
    else:
        variances = shares @ ((points - means[parts]) ** 2).sum(axis=1)
    metric = "cityblock" if sites.space.manhattan else "euclidean"
    weights = np.empty((count, count), np.float32)

    def measure(rows: slice) -> float:
        if is_sparse(points):
            products = (means[rows] @ means.T).toarray()
            lengths = np.sqrt(np.maximum(norms[rows, None] + norms - 2 * products, 0))
            np.fill_diagonal(lengths[:, rows], 0)
        else:
            lengths = cdist(means[rows], means, metric)
        lengths /= sites.unit
        block = np.minimum(lengths, _RANGE, out=weights[rows], casting="same_kind")
        return float(np.where(block > 0, block, np.inf).min())

    least = min(map_blocks(measure, count, _BLOCK))
    least = max(least, 1 / _RANGE) if np.isfinite(least) else 1.0
    np.fill_diagonal(
        weights, np.minimum(np.sqrt(2 * np.maximum(variances, 0)) / sites.unit, _RANGE)
    )
    map_blocks(lambda rows: np.divide(1, weights[rows] + least, out=weights[rows]), count, _BLOCK)
    return weights


def graph_weights(clusters: Clusters, leaves: Ints) -> np.ndarray:
    """The mean weight between the nodes of two sub-clusters, or inside one."""
    links, sizes = clusters.leaf_graph.subgraph(leaves), clusters.sizes[leaves]
    unit = clusters.total_volume / clusters.sizes[: clusters.n_leaves].sum()
    weights = np.zeros((len(leaves), len(leaves)), np.float32)
    weights[links.tails, links.indices] = (
        links.weights / unit / (sizes[links.tails] * sizes[links.indices])
    )
    inside = 2 * clusters.inner_weights[leaves] / unit / np.maximum(sizes * (sizes - 1), 1)
    np.fill_diagonal(weights, inside)
    return weights


def equivalence(weights: np.ndarray, sizes: Floats) -> np.ndarray:
    """S between a row of each sub-cluster and a row of each other.

    One single-precision matrix product gives nearly all; the few that cancel are summed directly.
    """
    count = len(sizes)
    own = np.where(sizes > 1, weights.diagonal(), 0).astype(np.float64)
    center = weights[:: 1 + count // _BLOCK].mean(axis=0) if count else 0
    roots = np.sqrt(sizes).astype(np.float32)

    def profiles(rows: slice) -> np.ndarray:
        block = weights[rows].copy()
        np.fill_diagonal(block[:, rows], own[rows])
        block -= center
        block *= roots
        return block

    def squared_norms(rows: slice) -> Floats:
        block = profiles(rows)
        return np.einsum("ij,ij->i", block, block, dtype=np.float64)

    norms = np.concatenate([np.zeros(0), *map_blocks(squared_norms, count, _BLOCK)])
    distances = np.empty((count, count), np.float32)
    blocks = [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)][::-1]

    def fill(turn: slice) -> None:
        rows = blocks[turn.start]
        ours = profiles(rows)
        for columns in blocks[turn.start :]:
            products = ours @ (ours if columns is rows else profiles(columns)).T
            _finish(products, rows.start, columns.start, norms, weights, own, sizes, distances)

    with single_threaded_blas:
        map_blocks(fill, len(blocks), 1)
    return distances


@kernel(fastmath={"reassoc", "contract"})
def _finish(
    products: np.ndarray,
    first_row: int,
    first_column: int,
    norms: Floats,
    weights: np.ndarray,
    own: Floats,
    sizes: Floats,
    distances: np.ndarray,
) -> None:
    for a in range(first_row, first_row + products.shape[0]):
        distances[a, a] = 0
        for b in range(first_column, min(a, first_column + products.shape[1])):
            # The paper's sum leaves out the two rows themselves.
            own_a, own_b = (own[a] - weights[a, b]) ** 2, (own[b] - weights[a, b]) ** 2
            product = products[a - first_row, b - first_column]
            square = norms[a] + norms[b] - 2 * product - own_a - own_b
            if square < _CANCELLATION * (norms[a] + norms[b]):
                square = (sizes[a] - 1) * own_a + (sizes[b] - 1) * own_b
                for other in range(len(sizes)):
                    gap = weights[a, other] - weights[b, other]
                    square += sizes[other] * gap * gap if other != a and other != b else 0.0
            distances[a, b] = distances[b, a] = np.sqrt(square)
