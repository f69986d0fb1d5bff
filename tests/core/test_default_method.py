"""What the default method should find with no tuning."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import graphcluster as gc


def groups(*recipes, seed=0):
    """Gaussian groups from (size, centre, spread)."""
    rng = np.random.default_rng(seed)
    parts = [rng.normal(centre, spread, (size, len(centre))) for size, centre, spread in recipes]
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


@pytest.mark.parametrize("draw", ["normal", "uniform"])
@pytest.mark.parametrize(
    "shape", [(2000, 1), (500, 2), (5000, 2), (60_000, 2), (3000, 20), (25_000, 10)]
)
def test_one_cloud_is_one_cluster(draw, shape):
    assert gc.cluster(getattr(np.random.default_rng(1), draw)(size=shape)).n_clusters == 1


@pytest.mark.parametrize("n_clusters", [None, 4])
@pytest.mark.parametrize("huge", [5000, 100_000])
def test_small_groups_beside_a_huge_one(huge, n_clusters):
    small = [(40, centre, 0.2) for centre in [(9, 0), (0, 9), (-7, -7)]]
    points, truth = groups((huge, (0, 0), 1), *small)
    assert adjusted_rand_score(truth, gc.cluster(points, n_clusters).labels) > 0.99


def test_a_heap_of_copies_is_a_cluster():
    points, truth = groups((150_000, (30, 30), 0), *[(40, (x, 0), 0.3) for x in (0, 10, 20)])
    assert adjusted_rand_score(truth, gc.cluster(points, 4).labels) == 1


def test_thin_spirals_survive_condensing():
    rng = np.random.default_rng(0)
    arm, turn = rng.integers(2, size=60_000), np.sqrt(rng.uniform(0.02, 1, 60_000)) * 6 * np.pi
    points = turn[:, None] * np.column_stack([f(turn + np.pi * arm) for f in (np.cos, np.sin)])
    assert adjusted_rand_score(arm, gc.cluster(rng.normal(points, 0.05), 2).labels) == 1


def test_thin_spirals_are_not_cut_into_their_sub_clusters():
    rng = np.random.default_rng(0)
    arm, turn = rng.integers(3, size=6000), np.sqrt(rng.uniform(0.02, 1, 6000)) * 8 * np.pi
    angle = turn + 2 * np.pi / 3 * arm
    points = turn[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    result = gc.cluster(rng.normal(points, 0.06))
    assert homogeneity_score(arm, result.labels) == pytest.approx(1)  # no cluster jumps arms
    assert 3 <= result.n_clusters <= 8  # an arm may still break at a wide chance gap


def test_overlapping_gaussians_get_nearly_the_best_border():
    losses = []
    for seed in range(5):
        points, truth = groups((2000, (0, 0), 1), (2000, (4, 0), 1), seed=seed)
        best = adjusted_rand_score(truth, points[:, 0] > 2)
        losses.append(best - adjusted_rand_score(truth, gc.cluster(points, 2).labels))
    assert np.mean(losses) < 0.005


def test_background_noise_is_marked_and_weak():
    moons, truth = make_moons(3000, noise=0.04, random_state=0)
    scatter = np.random.default_rng(0).uniform((-2, -1.5), (3, 2), (300, 2))
    points, is_noise = np.vstack([moons, scatter]), np.arange(3300) >= 3000
    result = gc.cluster(points, 2, noise=True)
    is_far = cdist(scatter, moons).min(axis=1) > 0.1
    assert (result.labels[3000:][is_far] == -1).mean() > 0.95
    kept = result.labels[:3000] >= 0
    assert kept.mean() > 0.9
    assert adjusted_rand_score(truth[kept], result.labels[:3000][kept]) == 1
    strengths = gc.cluster(points, 2).strengths
    assert np.median(strengths[is_noise]) < 0.5 * np.median(strengths[~is_noise])


def test_the_other_level_of_nested_groups_is_an_alternative():
    points, _ = groups(*[(300, (x, y), 1) for x in (0, 60, 120) for y in (0, 5.5)])
    result = gc.cluster(points)
    assert {result.n_clusters, *result.alternatives[:3]} >= {3, 6}


def test_a_few_outliers_are_no_cluster():
    assert gc.cluster(np.random.default_rng(0).standard_t(3, (1000, 3))).n_clusters == 1


def test_the_separation_of_two_groups_follows_its_formula():
    points, truth = groups((150, (0, 0), 1), (250, (4, 0), 1))
    result = gc.cluster(points, partition=truth, merge=lambda pairs: pairs.cut_weight)
    sites = result.model.sites
    weights = np.zeros((400, 400))
    weights[sites.graph.tails, sites.graph.indices] = sites.graph.weights
    degrees, spacing, dimension = weights.sum(axis=1), sites.smooth_spacing, sites.dimension
    sides = [sites.of_row[truth == side] for side in (0, 1)]
    across = weights[np.ix_(*sides)]
    border = np.average(np.maximum.outer(*(spacing[side] for side in sides)), weights=across)
    valley = border - max(np.average(spacing[side], weights=degrees[side]) for side in sides)
    inner = np.array([weights[np.ix_(side, side)].sum() / 2 for side in sides])
    width = min(inner * [np.linalg.norm(degrees[side]) / degrees[side].sum() for side in sides])
    section = (width + 0.3) ** (1 / dimension) * (inner.min() + 0.3) ** (1 - 1 / dimension) ** 2
    neck = np.log(section / (across.sum() + 0.3))

    a, b = (sites.points[side] for side in sides)
    line = b.mean(axis=0) - a.mean(axis=0)
    counts = [np.minimum(degrees[side], 1) for side in sides]
    places = [a @ line, b @ line]
    means = [np.average(x, weights=w) for x, w in zip(places, counts, strict=True)]
    a, b = places = [(x - means[0]) / (means[1] - means[0]) for x in places]
    spreads = [
        np.sqrt(np.cov(x, aweights=w, bias=True)) for x, w in zip(places, counts, strict=True)
    ]
    middle = spreads[0] / sum(spreads)
    strayed = np.average(a > middle, weights=counts[0]) + np.average(b < middle, weights=counts[1])
    offsets = (np.append(a, b)[:, None] - np.linspace(0, 1, 11)) / 0.2
    heights = np.concatenate(counts) @ np.maximum(1 - offsets**2, 0)
    peaks = {low: min(heights[: low - 1].max(), heights[low + 2 :].max()) for low in range(2, 9)}
    dip = max((top - heights[low]) / np.sqrt(top + heights[low] + 1) for low, top in peaks.items())

    evidence = neck + 1.7 * dimension * valley + 0.75 * min(dip, 6) + 6.5 * np.sqrt(strayed / 2)
    expected = evidence - 2 - np.log(400 / 150) / 2
    assert result.hierarchy.separations.tolist() == pytest.approx([expected])


def test_a_random_graph_is_one_cluster():
    assert gc.cluster(nx.gnm_random_graph(1000, 6000, seed=0)).n_clusters == 1


def test_two_triangles_on_a_bridge():
    assert gc.cluster(nx.barbell_graph(3, 0)).communities in (
        [{0, 1, 2}, {3, 4, 5}],
        [{3, 4, 5}, {0, 1, 2}],
    )


def test_the_karate_club():
    club = nx.karate_club_graph()
    sides = [side for _, side in club.nodes(data="club")]
    assert adjusted_rand_score(sides, gc.cluster(club, 2).labels) > 0.75
