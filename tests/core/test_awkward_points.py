"""Awkward point sets, of the kinds that break clustering libraries."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from samples import (
    BLOB_LABELS,
    STRATEGIES,
    assert_nested,
    assert_same_partition,
    assert_well_formed,
    blobs,
    mixture,
)
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import graphcluster as gc

pytestmark = pytest.mark.filterwarnings("error")


def test_blobs_need_no_count():
    assert_same_partition(gc.cluster(blobs()).labels, BLOB_LABELS)


@pytest.mark.parametrize("copies", [1, 50, 2000])
@pytest.mark.parametrize("merge", STRATEGIES)
def test_copies_stay_with_their_row(merge, copies):
    points = np.vstack([blobs(), np.repeat(blobs()[:1], copies, axis=0)])
    result = gc.cluster(points, 3, merge=merge)
    assert_same_partition(result.labels, [*BLOB_LABELS, *[0] * copies])
    assert np.isfinite(result.modularity)


def test_every_row_repeated():
    result = gc.cluster(np.tile(blobs(), (15, 1)))
    assert_same_partition(result.labels, np.tile(BLOB_LABELS, 15))


def test_near_copies_do_not_take_a_cluster():
    near = blobs()[0] + np.random.default_rng(0).normal(0, 1e-9, (50, 2))
    result = gc.cluster(np.vstack([blobs(), near]), 3)
    assert_same_partition(result.labels, [*BLOB_LABELS, *[0] * 50])


def test_zero_and_negative_zero_are_one_row():
    with pytest.warns(UserWarning, match="1 distinct"):
        assert gc.cluster([[0.0, 1], [-0.0, 1]], 2).n_clusters == 1


@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize("shape", [(10, 10), (5, 5, 5), (2,) * 7])
def test_a_lattice_in_any_row_order(shape, merge):
    lattice = np.argwhere(np.ones(shape))
    expected = gc.cluster(lattice, 4, merge=merge).labels
    for seed in range(10 if shape == (10, 10) else 2):
        order = np.random.default_rng(seed).permutation(len(lattice))
        assert np.array_equal(gc.cluster(lattice[order], 4, merge=merge).labels, expected[order])


@pytest.mark.parametrize("merge", STRATEGIES)
def test_one_column_of_few_values(merge):
    column = np.repeat([0, 5, 6], [12, 6, 3])[:, None]
    assert gc.cluster(column, 2, merge=merge).labels.tolist() == [0] * 12 + [1] * 9


@pytest.mark.parametrize("n_clusters", [3, None])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("symmetric", [False, True])
def test_sparse_distances(symmetric, form, n_clusters):
    distances = kneighbors_graph(blobs(), 10, mode="distance")
    distances = distances.maximum(distances.T) if symmetric else distances
    result = gc.cluster(distances.asformat(form), n_clusters, metric="precomputed")
    assert_same_partition(result.labels, BLOB_LABELS)


def test_sparse_distances_that_store_the_diagonal():
    distances = kneighbors_graph(blobs(), 11, mode="distance", include_self=True)
    assert_same_partition(gc.cluster(distances, 3, metric="precomputed").labels, BLOB_LABELS)


@pytest.mark.parametrize("n_clusters", [2, 3, None])
def test_dense_distances_of_blobs(n_clusters):
    distances = cdist(blobs(), blobs())
    result = gc.cluster(distances, n_clusters, metric="precomputed")
    assert_same_partition(result.labels, gc.cluster(blobs(), n_clusters).labels)
    assert np.array_equal(distances, cdist(blobs(), blobs()))


def test_dense_distances_give_the_graph_of_the_points():
    points = mixture(200)[0]
    points = np.vstack([points, points[:20]])
    ours = gc.cluster(cdist(points, points), metric="precomputed")
    theirs = gc.cluster(points)
    assert np.array_equal(ours.row_graph.indices, theirs.row_graph.indices)
    assert ours.row_graph.weights == pytest.approx(theirs.row_graph.weights, rel=1e-4)
    assert np.array_equal(ours.labels[200:], ours.labels[:20])


def test_distances_that_rounding_made_negative():
    directions = blobs() + 20
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    distances = 1 - directions @ directions.T
    distances[0, 0] = -2e-16
    assert_same_partition(gc.cluster(distances, 3, metric="precomputed").labels, BLOB_LABELS)


@pytest.mark.parametrize("half", [np.triu, np.tril])
def test_half_a_dense_distance_matrix_is_refused(half):
    with pytest.raises(ValueError, match="symmetric"):
        gc.cluster(half(cdist(blobs(), blobs())), 3, metric="precomputed")


def test_a_square_frame_is_matched_by_its_labels():
    frame = pd.DataFrame(cdist(blobs(), blobs()))
    frame = frame[np.random.default_rng(0).permutation(120)]
    assert_same_partition(gc.cluster(frame, 3, metric="precomputed").labels, BLOB_LABELS)


@pytest.mark.parametrize("size", [2, 3, 5, 8])
def test_groups_smaller_than_the_neighbour_count(size):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(20), size)
    points = 100.0 * truth[:, None] + rng.normal(size=(len(truth), 2))
    assert_same_partition(gc.cluster(points, 20).labels, truth)


def _memmap(points, folder):
    np.save(folder / "points.npy", points)
    return np.load(folder / "points.npy", mmap_mode="r")


CONTAINERS = {
    "memmap": _memmap,
    "fortran": lambda x, _: np.asfortranarray(x),
    "strided": lambda x, _: np.repeat(np.repeat(x, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda x, _: x[::-1].copy()[::-1],
    "float32": lambda x, _: x.astype(np.float32),
    "float16": lambda x, _: x.astype(np.float16),
    "longdouble": lambda x, _: x.astype(np.longdouble),
    "int16": lambda x, _: x.astype(np.int16),
    "uint16": lambda x, _: (x + 200).astype(np.uint16),
    "big-endian": lambda x, _: x.astype(">f8"),
    "object": lambda x, _: x.astype(object),
    "masked": lambda x, _: np.ma.masked_array(x),
    "list": lambda x, _: x.tolist(),
    "tuples": lambda x, _: tuple(map(tuple, x)),
    "frame": lambda x, _: pd.DataFrame(x),
    "nullable frame": lambda x, _: pd.DataFrame(x).astype({0: "Int64", 1: "Float64"}),
    "arrow frame": lambda x, _: pd.DataFrame(x).astype("float64[pyarrow]"),
    "csr matrix": lambda x, _: sparse.csr_matrix(x),
    "coo array": lambda x, _: sparse.coo_array(x.astype(np.int32)),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container(container, tmp_path):
    data = CONTAINERS[container](np.round(blobs() * 100), tmp_path)
    result = gc.cluster(data, 3)
    assert_same_partition(result.labels, BLOB_LABELS)
    assert np.array_equal(result.predict(data), result.labels)


def test_boolean_rows():
    rng = np.random.default_rng(0)
    rows = (np.repeat(np.eye(3), 12, axis=1)[BLOB_LABELS] > 0) ^ (rng.random((120, 36)) < 0.05)
    assert_same_partition(gc.cluster(rows, 3).labels, BLOB_LABELS)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("constants", [(0, 7), (0.1, 1e15), (1e200, -3)])
def test_constant_columns(constants, standardize, store):
    points = store(np.column_stack([blobs(), np.tile(constants, (120, 1))]))
    assert_same_partition(gc.cluster(points, 3, standardize=standardize).labels, BLOB_LABELS)


@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize("count", [3, 4, 7, 30, 119, 120])
def test_exactly_k_and_none_spans_two_blobs(count, merge):
    result = gc.cluster(blobs(), count, merge=merge)
    assert_well_formed(result, 120, count)
    assert_nested(result.labels, BLOB_LABELS)


def test_components_are_joined_by_distance():
    points = np.vstack([blobs()[:40] + (x, 0) for x in (0, 100, 110, 300, 330)])
    result = gc.cluster(points, 3)
    assert_same_partition(result.labels, np.repeat([0, 1, 1, 2, 2], 40))
    assert_same_partition(result.cut(2).labels, np.repeat([0, 0, 0, 1, 1], 40))


@pytest.mark.parametrize("merge", ["auto", "rirc", "threshold", "chameleon2", "structural"])
def test_outliers_do_not_use_up_the_clusters(merge):
    strays = [[500, 500], [-300, 40], [-301, 41], [60, -900]]
    result = gc.cluster(np.vstack([blobs(), strays]), 3, merge=merge)
    assert_same_partition(result.labels[:120], BLOB_LABELS)


def test_a_sentinel_value_does_not_flatten_the_rest():
    result = gc.cluster(np.vstack([blobs(), [[1e30, 0]]]), 3)
    assert_same_partition(result.labels[:120], BLOB_LABELS)


def test_noise_marks_outliers_only_on_request():
    points = np.vstack([blobs(), [[50, 50], [-30, 4]]])
    assert gc.cluster(points, 3).labels.min() == 0
    result = gc.cluster(points, 3, noise=True)
    assert result.labels[120:].tolist() == [-1, -1]
    kept = np.flatnonzero(result.labels >= 0)
    assert len(kept) >= 96
    assert_same_partition(result.labels[kept], BLOB_LABELS[kept])
    assert set().union(*result.communities) == set(kept)


@pytest.mark.parametrize("merge", STRATEGIES)
def test_tiny_inputs(merge):
    assert gc.cluster([[0], [0.1], [9]], 2, merge=merge).labels.tolist() == [0, 0, 1]
    assert gc.cluster([[0], [8.9], [9]], 2, merge=merge).labels.tolist() == [1, 0, 0]
    for count in 1, None:
        assert gc.cluster([[4, 2]], count, merge=merge).labels.tolist() == [0]
    assert sorted(gc.cluster([[0], [1]], 2, merge=merge).labels) == [0, 1]


@pytest.mark.parametrize("empty", [[], np.empty((0, 2)), pd.DataFrame(columns=["x"])])
def test_no_rows(empty):
    with pytest.raises(ValueError, match="0 rows"):
        gc.cluster(empty)


def test_more_clusters_than_rows():
    with pytest.raises(ValueError, match="n_clusters=4.*3 rows"):
        gc.cluster([[0], [1], [2]], 4)
    with pytest.raises(ValueError, match="n_clusters=4.*3 rows"):
        gc.cluster([[0], [1], [2]]).cut(4)


@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize("copies", [3, 25_000])
@pytest.mark.parametrize("distinct", [1, 2])
def test_fewer_distinct_rows_than_clusters(distinct, copies, merge):
    truth = np.tile(np.arange(distinct), copies)
    with pytest.warns(UserWarning, match=f"{distinct} distinct") as caught:
        result = gc.cluster(truth[:, None] + [1.0, 2.0], distinct + 1, merge=merge)
    assert_same_partition(result.labels, truth)
    assert caught[0].filename == __file__


def test_rare_distinct_rows_among_many_copies():
    points = np.zeros((30_000, 2))
    points[:300, 0] = np.arange(1, 301)
    assert_well_formed(gc.cluster(points, 60), 30_000, 60)


def _two_directions():
    rng = np.random.default_rng(0)
    directions = np.repeat(np.eye(3)[:2], 20, axis=0) + rng.normal(0, 0.02, (40, 3))
    return directions * rng.permutation(np.arange(1, 41))[:, None]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
class TestCosine:
    @pytest.mark.parametrize("n_clusters", [2, None])
    def test_directions(self, store, n_clusters):
        result = gc.cluster(store(_two_directions()), n_clusters, metric="cosine")
        assert_same_partition(result.labels, np.repeat([0, 1], 20))

    def test_lengths_of_any_size(self, store):
        rows = _two_directions() * 10.0 ** np.tile([-150, 0, 150, 7], 10)[:, None]
        result = gc.cluster(store(rows), 2, metric="cosine")
        assert_same_partition(result.labels, np.repeat([0, 1], 20))

    def test_a_zero_row_is_named(self, store):
        with pytest.raises(ValueError, match="row 7 "):
            gc.cluster(store(np.insert(_two_directions(), 7, 0, axis=0)), 2, metric="cosine")


def test_many_embeddings_in_little_memory():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=60_000)
    rows = (np.eye(32)[truth] + rng.normal(0, 0.05, (60_000, 32))).astype(np.float32)
    tracemalloc.start()
    try:
        result = gc.cluster(rows, 6, metric="cosine", n_jobs=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_same_partition(result.labels, truth)
    assert peak < 500e6


@pytest.mark.parametrize("unit", [np.asarray, np.radians])
def test_places_across_the_date_line_and_round_the_pole(unit):
    rng = np.random.default_rng(0)
    pacific = rng.normal(0, 0.5, (40, 2)) + (0, 180)
    pacific[:, 1] = (pacific[:, 1] + 180) % 360 - 180
    pole = np.column_stack([rng.uniform(89, 90, 40), rng.uniform(-180, 180, 40)])
    places = np.vstack([pacific, pole, rng.normal(0, 0.5, (40, 2)) + (48, 2)])
    assert_same_partition(gc.cluster(unit(places), 3, metric="haversine").labels, BLOB_LABELS)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array, np.ndarray.tolist])
def test_a_bad_coordinate_is_named(store, value):
    points = blobs()
    points[17, 1] = value
    with pytest.raises(ValueError, match="row 17, column 1 "):
        gc.cluster(store(points))


@pytest.mark.parametrize("value", ["tall", np.inf])
def test_a_bad_cell_of_a_frame_is_named(value):
    frame = pd.DataFrame(blobs(), columns=["width", "height"]).astype(object)
    frame.loc[17, "height"] = value
    with pytest.raises(ValueError, match="row 17, column 'height'"):
        gc.cluster(frame)


def test_a_masked_cell_is_missing():
    points = np.ma.masked_array(blobs())
    points[3, 0] = np.ma.masked
    with pytest.raises(ValueError, match="row 3, column 0"):
        gc.cluster(points)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed", "adjacency"])
def test_the_input_is_not_changed(metric, store):
    original = cdist(blobs(), blobs())
    data = store(original)
    standardize = metric in ("euclidean", "cosine", "manhattan")
    result = gc.cluster(data, 3, metric=metric, standardize=standardize, noise=True)
    assert len(result.cut(50).graph) == 120
    assert np.array_equal(sparse.csr_array(data).toarray(), original)


def test_changing_the_input_later_does_not_change_the_result():
    points = blobs()
    result = gc.cluster(points, 3)
    points[:] = 0
    assert np.array_equal(result.predict(blobs()), result.labels)
    assert_nested(result.cut(60).labels, BLOB_LABELS)


def test_a_frame_is_reported_under_its_index():
    frame = pd.DataFrame(blobs(), [f"r{row}" for row in range(120)])
    result = gc.cluster(frame, 3)
    assert set(frame.index[:40]) in result.communities
    assert list(result.graph) == list(frame.index)


@pytest.mark.parametrize("merge", STRATEGIES)
@pytest.mark.parametrize(("count", "size"), [(None, 50), (3, 40), (4, 30), (12, 10), (7, 9)])
def test_min_cluster_size(count, size, merge):
    result = gc.cluster(blobs(), count, min_cluster_size=size, merge=merge)
    assert_well_formed(result, 120, count)
    assert np.bincount(result.labels).min() >= size
