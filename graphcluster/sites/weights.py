"""Turning nearest neighbours into a weighted graph and a density estimate."""

from dataclasses import replace

import numpy as np

from graphcluster.graph.csr import Graph
from graphcluster.neighbors.search import Neighbors
from graphcluster.sites.sites import Sites
from graphcluster.support.arrays import Floats, Ints, without_rounding_noise
from graphcluster.support.runtime import kernel, unsigned

_SHARPNESS = 0.8
_LEAST_WEIGHT = 1e-9  # keeps an outlier attached to its neighbours


def choose_neighbors(n_sites: int, n_columns: int | None = None) -> int:
    """Ten, but fewer for a handful of points, and more on a line, where chance gaps break it."""
    if n_columns == 1 and n_sites > 40:
        return int(np.clip(1.5 * np.sqrt(n_sites), 10, 50))
    return int(np.clip(n_sites // 3, 1, 10))


def sites_from_neighbors(neighbors: Neighbors, masses: Ints, of_row: Ints) -> Sites:
    """Join two sites when either is among the other's nearest.

    The weight is exp(-0.8 (d / s)²), where s is the smaller of the two sites' mean neighbour
    distances: a dense region does not reach out to a sparse one beside it.
    """
    n_sites, k = neighbors.indices.shape
    found = neighbors.indices >= 0
    distances = neighbors.distances[found]
    unit = float(np.median(distances[:: 1 + len(distances) // 1000])) if found.any() else 0.0
    unit = unit or 1.0
    distances = without_rounding_noise(np.maximum(distances / unit, 1e-150))
    tails = np.repeat(np.arange(n_sites), k)[found.ravel()]
    counts = np.maximum(np.bincount(tails, minlength=n_sites), 1)
    reach = np.bincount(tails, distances, n_sites) / counts
    reach = np.where(reach > 0, reach, 1.0)

    lengths = Graph.from_edges(n_sites, tails, neighbors.indices[found], distances, add=False)
    weights = _exponents(lengths.indptr, lengths.indices, lengths.weights, reach)
    graph = lengths.with_weights(
        np.maximum(np.exp(weights, out=weights), _LEAST_WEIGHT, out=weights)
    )
    sites = Sites(
        graph, masses, of_row, np.log(reach), lengths.weights, unit, _dimension(neighbors)
    )
    return _weigh_by_mass(sites) if masses.max() > 1 else sites


@kernel
def _exponents(indptr: Ints, indices: Ints, lengths: Floats, reach: Floats) -> Floats:
    exponents = np.empty(len(lengths))
    for site in range(len(reach)):
        for edge in range(unsigned(indptr[site]), unsigned(indptr[site + 1])):
            ratio = min(lengths[edge] / min(reach[site], reach[unsigned(indices[edge])]), 10)
            exponents[edge] = -_SHARPNESS * ratio**2
    return exponents


def _weigh_by_mass(sites: Sites) -> Sites:
    """Where sites hold more rows, the rows are closer together and joined by more edges."""
    assert sites.spacing is not None
    graph = sites.graph
    crowding = graph.local_mean(sites.masses.astype(np.float64))
    crowding /= np.median(crowding)
    return replace(
        sites,
        graph=graph.scaled(np.sqrt(crowding)),
        spacing=sites.spacing - np.log(crowding) / sites.dimension,
    )


def _dimension(neighbors: Neighbors) -> float:
    """The intrinsic dimension, from how fast neighbour distances grow (Levina and Bickel)."""
    distances = neighbors.distances[:: 1 + len(neighbors.distances) // 1000]
    distances = distances[np.isfinite(distances).all(axis=1) & (distances > 0).all(axis=1)]
    if distances.shape[1] < 2 or not len(distances):
        return 2.0
    growth = np.log(distances[:, -1:] / distances[:, :-1]).mean()
    return float(np.round(1 / np.clip(growth, 0.01, 1), 2))
