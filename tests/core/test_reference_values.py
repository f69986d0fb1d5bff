"""The published methods give their reference values."""

import numpy as np
import pytest
from samples import as_sets, assert_same_partition, blobs, mixture, nineteen
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc
from graphcluster.api.functions import MAX_POINTS
from graphcluster.strategies import NearestPairs


def nearest_pairs(min_score=0.1, scale=1):
    strategy = NearestPairs(min_score=min_score)
    return gc.cluster(nineteen() * scale, n_neighbors=1, partition="components", merge=strategy)


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_nearest_pairs_on_the_nineteen_points(scale):
    result = nearest_pairs(scale=scale)
    parts = [{0, 1, 2, 4}, {3, 11, 12}, {5, 8}, {6, 7, 9, 10, 13}, {14, 17}, {15, 16, 18}]
    assert as_sets(np.flatnonzero(result.subclusters == p) for p in range(6)) == as_sets(parts)
    assert result.hierarchy.scores[:3] == pytest.approx([0.2661, 1.2153, 0.1663], abs=5e-5)
    assert as_sets(result.communities) == as_sets(
        [{0, 1, 2, 4, 5, 8}, {3, 11, 12, 14, 17}, {6, 7, 9, 10, 13, 15, 16, 18}]
    )
    for merge in result.hierarchy:
        assert merge.score == pytest.approx(merge.details["RI"] * merge.details["RC"])


def test_the_scores_at_which_nearest_pairs_retires():
    best = []

    class Recording(NearestPairs):
        def score(self, pairs):
            ri, rc = self._relative_terms(pairs.ids)
            best.append((ri * rc).max())
            return super().score(pairs)

    gc.cluster(nineteen(), n_neighbors=1, partition="components", merge=Recording())
    assert best[:3] == pytest.approx([0.2661, 0.0643, 1.2153], abs=5e-5)
    assert best[3:5] == pytest.approx([0.0543, 0.1663], abs=5e-5)


@pytest.mark.parametrize(
    ("load", "stop", "sizes", "modularity", "agreement"),
    [
        (load_wine, "max", [75, 58, 45], 0.07474, 0.901),
        (load_wine, "first-drop", [75, 58, 45], 0.07474, 0.901),
        (load_iris, "max", [101, 49], 0.21134, 0.544),
        (load_iris, "first-drop", [70, 29, 20, 16, 13, 2], 0.17675, 0.476),
    ],
)
def test_mchameleon_on_wine_and_iris(load, stop, sizes, modularity, agreement):
    points, classes = load(return_X_y=True)
    model = gc.MChameleon(stop=stop).fit(points)
    assert np.bincount(model.labels_).tolist() == sizes
    assert model.modularity_ == pytest.approx(modularity, abs=5e-6)
    assert adjusted_rand_score(classes, model.labels_) == pytest.approx(agreement, abs=5e-4)


@pytest.mark.parametrize("stop", ["max", "first-drop"])
def test_mchameleon_on_the_nineteen_points(stop):
    model = gc.MChameleon(stop=stop).fit(nineteen())
    assert as_sets(model.result_.communities) == as_sets(
        [{0, 1, 2, 4}, {3, 11, 12, 14, 17}, {5, 6, 7, 8, 9, 10, 13}, {15, 16, 18}]
    )
    assert model.modularity_ == pytest.approx(0.10032, abs=5e-6)


def naive_mchameleon(points):
    """The paper's steps: the labels and Q of every level."""
    lengths = pdist((points - points.mean(axis=0)) / points.std(axis=0, ddof=1))
    weights = squareform(1 / (lengths[lengths > 0].min() + lengths))
    squares = pdist(weights, "sqeuclidean") - 2 * squareform(weights) ** 2
    tree = linkage(np.sqrt(np.maximum(squares, 0)), "average")
    levels, shares = cut_tree(tree).T, weights / weights.sum()
    quality = [
        shares[labels[:, None] == labels].sum() - (np.bincount(labels, shares.sum(0)) ** 2).sum()
        for labels in levels
    ]
    return levels, np.array(quality)


def test_mchameleon_splits_tight_blobs_as_the_paper_does():
    levels, quality = naive_mchameleon(blobs())
    assert_same_partition(gc.MChameleon().fit_predict(blobs()), levels[quality.argmax()])


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "copies"), [(60, 1, 0), (90, 2, 15), (150, 9, 0), (560, 3, 0)]
)
def test_mchameleon_follows_the_paper(n_rows, n_columns, copies):
    points = mixture(n_rows, n_columns, seed=n_rows)[0]
    points = np.vstack([points, points[:copies]])
    levels, quality = naive_mchameleon(points)
    result = gc.MChameleon().fit(points).result_
    assert_same_partition(result.labels, levels[quality.argmax()])
    assert result.modularity == pytest.approx(quality.max(), abs=1e-6)
    for count in 2, 3, 10, n_rows:
        assert_same_partition(result.cut(count).labels, levels[-count])
        assert result.cut(count).modularity == pytest.approx(quality[-count], abs=1e-6)


def test_mchameleon_refuses_too_many_points():
    assert MAX_POINTS >= 10_000
    with pytest.raises(ValueError, match='merge="structural"'):
        gc.MChameleon().fit(np.zeros((MAX_POINTS + 1, 2)))


def naive_nearest_pairs(points, result, min_score):
    """The merge scores and the clusters, from every distance."""
    lengths = squareform(pdist(points))
    groups = [np.flatnonzero(result.subclusters == p) for p in range(result.hierarchy.n_leaves)]
    pending = [
        (rows, sum(1 / lengths[edge] for edge in result.graph.subgraph(rows.tolist()).edges))
        for rows in sorted(groups, key=lambda rows: min(map(tuple, points[rows])))
    ]

    def judge(ours, theirs):
        across = lengths[np.ix_(ours[0], theirs[0])]
        row, column = np.unravel_index(across.argmin(), across.shape)
        bridges = 1 / across.min() + 1 / np.delete(np.delete(across, row, 0), column, 1).min()
        (m, n), (a, b) = across.shape, (ours[1], theirs[1])
        return 2 * bridges / (a + b) * bridges * (m + n) / (n * a + m * b), bridges

    scores, retired = [], []
    while pending:
        grower = pending.pop(0)
        while pending:
            (score, bridges), best = max((judge(grower, c), i) for i, c in enumerate(pending))
            if score <= min_score:
                break
            rows, inside = pending.pop(best)
            grower = np.concatenate([grower[0], rows]), grower[1] + inside + bridges
            scores.append(score)
        retired.append(grower[0])
    return scores, retired


@pytest.mark.parametrize("seed", range(4))
def test_nearest_pairs_follows_its_definition(seed):
    points = mixture(80, seed=seed)[0]
    result = gc.cluster(points, n_neighbors=1, partition="components", merge=NearestPairs(0.05))
    scores, clusters = naive_nearest_pairs(points, result, 0.05)
    assert result.hierarchy.scores[: len(scores)] == pytest.approx(scores, rel=1e-4)
    assert as_sets(result.communities) == as_sets(clusters)
