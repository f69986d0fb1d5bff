"""The other strategies and metrics, M-Chameleon and k-means."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from benchmarks.markdown import Row
from benchmarks.methods import estimator, ours
from benchmarks.scoring import ari
from benchmarks.speed import inputs
from benchmarks.speed.inputs import Input
from benchmarks.speed.measuring import Case, Settings, best_time, limit, race


def strategies(settings: Settings) -> Iterator[Row]:
    """Each METIS-based strategy's time as a multiple of the default's"""
    for kind in (inputs.gaussians, inputs.non_convex):
        points = kind(settings.rows(100_000))
        default = best_time(partial(ours, points.data, points.k))
        for merge in ("rirc", "threshold", "chameleon2", "structural"):
            timing = best_time(partial(ours, points.data, points.k, merge=merge))
            detail = f"{timing.seconds:.3f} s, ARI {ari(points.reference, timing.value):.3f}"
            yield limit(f"{merge}: {points.title}", timing.seconds / default.seconds, 5, detail)


def metrics(settings: Settings) -> Iterator[Row]:
    """Seconds under the other metrics, k given"""
    plane = inputs.gaussians(settings.rows(100_000))
    for metric, points in (
        ("manhattan", plane),
        ("haversine", Input(plane.title, plane.data / 100, plane.reference)),
        ("cosine", inputs.documents(settings.rows(20_000))),
    ):
        timing = best_time(partial(ours, points.data, points.k, metric=metric))
        detail = f"ARI {ari(points.reference, timing.value):.3f}"
        yield limit(f"{metric}: {points.title}", timing.seconds, detail=detail)


def manhattan(settings: Settings) -> Iterator[Row]:
    """A fit with Manhattan distances, as a multiple of a Euclidean one"""
    points = inputs.gaussians(settings.rows(30_000), 30)
    fit = partial(ours, points.data, points.k)
    own, base = best_time(partial(fit, metric="manhattan")).seconds, best_time(fit).seconds
    yield limit(points.title, own / base, 3, f"{own:.2f} s against {base:.2f} s")


def mchameleon(settings: Settings) -> Iterator[Row]:
    """Exact M-Chameleon against the same steps in SciPy"""
    points = inputs.gaussians(settings.rows(5000))
    own = partial(estimator, "graphcluster.MChameleon", points.data, None)
    peers = {"pdist and linkage": partial(scipy_mchameleon, points.data)}
    yield race(points.title, own, peers, 2, points.reference)


def scipy_mchameleon(points: np.ndarray) -> np.ndarray:
    """Structural equivalence is one matrix product here too; a second pdist would be far slower."""
    distances = pdist((points - points.mean(axis=0)) / points.std(axis=0, ddof=1))
    weights = squareform(1 / (distances[distances > 0].min() + distances))
    products = weights @ weights.T
    norms = products.diagonal()
    squares = norms[:, None] + norms - 2 * products - 2 * weights**2
    tree = linkage(np.sqrt(squareform(squares, checks=False).clip(0)), "average")

    shares = weights / weights.sum()
    volumes = list(shares.sum(axis=1))
    members = [[row] for row in range(len(points))]
    gains = []
    for a, b in tree[:, :2].astype(int):
        gains.append(shares[np.ix_(members[a], members[b])].sum() - volumes[a] * volumes[b])
        members.append(members[a] + members[b])
        volumes.append(volumes[a] + volumes[b])
    return fcluster(tree, len(points) - 1 - np.cumsum(gains).argmax(), "maxclust")


def kmeans(settings: Settings) -> Iterator[Row]:
    """KMeans against scikit-learn's Lloyd, from the same random start"""
    for n, columns, target in (1_000_000, 2, 2), (100_000, 128, 1):
        for kind in (inputs.gaussians, inputs.non_convex):
            points = kind(settings.rows(n), columns)
            fit = partial(estimator, points=points.data, k=20, init=points.data[:20])
            own = partial(fit, "graphcluster.KMeans")
            peers = {"scikit-learn": partial(fit, "sklearn.cluster.KMeans")}
            yield race(points.title, own, peers, target, points.reference)


CASES: dict[str, Case] = {
    "strategies": strategies,
    "metrics": metrics,
    "manhattan": manhattan,
    "mchameleon": mchameleon,
    "kmeans": kmeans,
}
