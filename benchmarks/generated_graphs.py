"""Seeded graphs for validation, independent of any public suite."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from benchmarks.generated import RECIPES as POINT_RECIPES
from benchmarks.generated import seeded

LabelledGraph = tuple[csr_array, np.ndarray]


def graph_sets(seed: int = 0) -> Iterator[tuple[str, csr_array, np.ndarray]]:
    """Yield (name, adjacency, labels) with shuffled nodes. Labels start at 1."""
    for name, recipe in RECIPES.items():
        yield name, *shuffled(seeded(name, seed), recipe)


def shuffled(rng: Generator, recipe: Callable[[Generator], LabelledGraph]) -> LabelledGraph:
    """Without isolated nodes, whose group nothing reveals."""
    adjacency, labels = recipe(rng)
    order = rng.permutation(np.flatnonzero(np.diff(adjacency.indptr)))
    return adjacency[order][:, order].sorted_indices(), labels[order]


def from_edges(
    n: int, u: np.ndarray, v: np.ndarray, weights: np.ndarray | None = None
) -> csr_array:
    """A symmetric matrix with no self-loops. Without weights, repeated edges count once."""
    keep = u != v
    values = np.ones(len(u)) if weights is None else weights
    ends = u[keep].astype(np.int32), v[keep].astype(np.int32)
    arcs = csr_array((values[keep], ends), shape=(n, n))
    adjacency = arcs + arcs.T
    return adjacency.sign() if weights is None else adjacency


def planted(
    rng: Generator, sizes: Sequence[int], degree: float, mixing: float, hubs: bool = False
) -> LabelledGraph:
    """A block model in which a share `mixing` of the edges ignores the groups.

    With `hubs`, expected degrees follow a power law.
    """
    labels = np.repeat(np.arange(len(sizes)), sizes)
    n, edges = len(labels), int(len(labels) * degree / 2)
    activity = np.minimum(1 + rng.pareto(1.5, n), 30) if hubs else np.ones(n)
    # Nodes own stretches of a line, so a uniform position draws a node by its activity.
    line = np.cumsum(activity)
    borders = np.append(0, line[np.cumsum(sizes) - 1])
    u = np.searchsorted(line, rng.uniform(0, line[-1], edges))
    inside = rng.uniform(borders[labels[u]], borders[labels[u] + 1])
    anywhere = rng.uniform(0, line[-1], edges)
    v = np.searchsorted(line, np.where(rng.random(edges) < mixing, anywhere, inside))
    return from_edges(n, u, v), labels + 1


def lfr_like(rng: Generator, groups: int, degree: float, mixing: float) -> LabelledGraph:
    """Power-law group sizes and degrees, as in the LFR benchmark."""
    sizes = np.geomspace(20, 300, groups).astype(int).tolist()
    return planted(rng, sizes, degree, mixing, hubs=True)


def telling_weights(rng: Generator) -> LabelledGraph:
    """The edges alone say little; those inside groups are heavier."""
    adjacency, labels = planted(rng, [100] * 6, 30, 0.8)
    u, v = adjacency.nonzero()
    weights = rng.lognormal(1.3 * (labels[u] == labels[v]), 0.7)
    return from_edges(len(labels), u, v, weights), labels


def teams(rng: Generator, groups: int, mixing: float) -> LabelledGraph:
    """A union of small cliques, like a co-authorship graph."""
    size, n = 200, 200 * groups
    home = rng.integers(groups, size=(n, 1))
    group = np.where(rng.random((n, 4)) < mixing, rng.integers(groups, size=(n, 4)), home)
    members = group * size + (size * rng.random((n, 4)) ** 2).astype(int)
    first, second = np.triu_indices(4, 1)
    adjacency = from_edges(n, members[:, first].ravel(), members[:, second].ravel())
    return adjacency, np.arange(n) // size + 1


def citations(rng: Generator, shares: Sequence[float], cited: int) -> LabelledGraph:
    """Each new node links to earlier ones, mostly of its own group, preferring popular ones."""
    labels = rng.choice(len(shares), 2500, p=shares)
    mentions: list[list[int]] = [[] for _ in shares]
    edges = []
    for node, own in enumerate(labels):
        mentions[own].append(node)
        for _ in range(cited):
            pool = mentions[own if rng.random() < 0.8 else labels[rng.integers(node + 1)]]
            pool.append(pool[rng.integers(len(pool))])
            edges.append((node, pool[-1]))
    return from_edges(len(labels), *np.transpose(edges)), labels + 1


def ring_of_cliques(rng: Generator) -> LabelledGraph:
    """Small enough cliques that modularity prefers to pair them."""
    labels = np.arange(240) // 6
    u, v = np.nonzero(labels[:, None] == labels)
    last = np.arange(5, 240, 6)
    return from_edges(240, np.append(u, last), np.append(v, (last + 1) % 240)), labels + 1


def spatial(rng: Generator, point_set: str) -> LabelledGraph:
    points, labels = POINT_RECIPES[point_set](rng)
    neighbours = KDTree(points).query(points, 9)[1]
    return from_edges(len(points), np.arange(len(points)).repeat(9), neighbours.ravel()), labels


RECIPES: dict[str, Callable[[Generator], LabelledGraph]] = {
    "planted-small": partial(planted, sizes=[32] * 4, degree=16, mixing=0.45),
    "planted-two": partial(planted, sizes=[500] * 2, degree=8, mixing=0.4),
    "planted-sparse": partial(planted, sizes=[400] * 5, degree=4, mixing=0.15),
    "planted-faint": partial(planted, sizes=[200] * 10, degree=20, mixing=0.62),
    "planted-many": partial(planted, sizes=[25] * 120, degree=12, mixing=0.35),
    "planted-unequal": partial(planted, sizes=(1500, 500, 150, 60, 30), degree=14, mixing=0.3),
    "hubs-two-unequal": partial(planted, sizes=(1000, 200), degree=12, mixing=0.25, hubs=True),
    "hubs-sparse": partial(planted, sizes=[500] * 6, degree=5, mixing=0.2, hubs=True),
    "lfr-like-0.2": partial(lfr_like, groups=20, degree=10, mixing=0.2),
    "lfr-like-0.4": partial(lfr_like, groups=30, degree=15, mixing=0.4),
    "lfr-like-0.55": partial(lfr_like, groups=30, degree=20, mixing=0.55),
    "lfr-like-0.65": partial(lfr_like, groups=50, degree=25, mixing=0.65),
    "telling-weights": telling_weights,
    "teams-clear": partial(teams, groups=12, mixing=0.1),
    "teams-mixed": partial(teams, groups=6, mixing=0.25),
    "citations-sparse": partial(citations, shares=(0.3, 0.3, 0.2, 0.2), cited=2),
    "citations-unequal": partial(citations, shares=(0.5, 0.25, 0.12, 0.08, 0.05), cited=4),
    "ring-of-cliques": ring_of_cliques,
    "spatial-moons": partial(spatial, point_set="moons-thick"),
    "spatial-blobs": partial(spatial, point_set="touching-12"),
}
