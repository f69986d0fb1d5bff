"""Dask input, on Dask's own threads."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from samples import BLOB_LABELS, STRATEGIES, assert_same_partition, blobs, mixture
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")


def lazy(points, n_chunks=4):
    return da.from_array(points, (-(-len(points) // n_chunks), -1))


@pytest.fixture(scope="module")
def touching():
    points, truth = mixture(50_000, spread=1.1)
    return points, truth, gc.cluster(lazy(points), 5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "manhattan"},
        {"metric": "cosine"},
        {"metric": "haversine"},
        {"standardize": True},
        {"standardize": (3, 0.5)},
        {"noise": True},
        {"min_cluster_size": 150},
        {"n_neighbors": 6, "seed": 3, "n_jobs": 1},
        *({"merge": merge} for merge in STRATEGIES),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_clusters", [None, 4])
def test_few_rows_give_the_result_in_memory(options, n_clusters):
    points = np.vstack([mixture(700)[0]] * 2)[:900]
    result = gc.cluster(lazy(points), n_clusters, **options)
    expected = gc.cluster(points, n_clusters, **options)
    assert result.n_clusters == expected.n_clusters
    assert np.array_equal(result.labels.compute(), expected.labels)
    assert np.array_equal(result.subclusters.compute(), expected.subclusters)
    assert np.allclose(result.strengths.compute(), expected.strengths)
    assert repr(result) == repr(expected).replace("Result", "LazyResult")


def test_touching_groups(touching):
    points, truth, result = touching
    labels = result.labels.compute()
    in_memory = adjusted_rand_score(truth, gc.cluster(points, 5).labels)
    assert adjusted_rand_score(truth, labels) > in_memory - 0.02
    assert result.sizes.tolist() == np.bincount(labels).tolist() == sorted(result.sizes)[::-1]
    assert np.array_equal(result.predict(points[:100]), labels[:100])
    assert result.labels.chunks == ((12_500,) * 4,)
    assert 0.5 < result.modularity < 1
    assert result.hierarchy.linkage()[-1, 3] == result.hierarchy.n_leaves


@pytest.mark.parametrize("n_clusters", [2, 9, 120])
def test_a_cut_is_a_fit(touching, n_clusters):
    points, _, result = touching
    labels = result.cut(n_clusters).labels.compute()
    assert len(np.unique(labels)) == n_clusters
    assert np.array_equal(labels, gc.cluster(lazy(points), n_clusters).labels.compute())


@pytest.mark.parametrize("size", [30, 200])
@pytest.mark.parametrize("spread", [1, 1e-3])
def test_a_small_far_group_survives(size, spread):
    points, truth = mixture(200_000, n_groups=2, spread=0.4)
    far = np.random.default_rng(0).normal((3, 40), spread, (size, 2))
    points, truth = np.vstack([points, far]), np.append(truth, [2] * size)
    assert_same_partition(gc.cluster(lazy(points), 3).labels.compute(), truth)
    assert_same_partition(gc.cluster(points, 3).labels, truth)


@pytest.mark.parametrize("far_rows", [0, 40])
@pytest.mark.parametrize("spread", [0.3, 1.2])
def test_a_fit_reads_the_rows_four_times_whatever_they_hold(far_rows, spread):
    far = np.random.default_rng(0).normal(60, 0.5, (far_rows, 2))
    points, reads = np.vstack([mixture(150_000, spread=spread)[0], far]), []

    def read(block):
        reads.append(len(block))
        return block

    result = gc.cluster(lazy(points).map_blocks(read, meta=points[:0]), 5 + bool(far_rows))
    assert sum(reads) == 4 * len(points)
    assert result.sizes.tolist() == np.bincount(result.labels.compute()).tolist()
    assert result.model.sites.masses.sum() == len(points)
    assert not far_rows or result.sizes[-1] == far_rows


def test_copies_in_a_far_group_weigh_on_their_own_site():
    far = np.random.default_rng(0).normal(60, 0.5, (10, 2))
    points = np.vstack([mixture(150_000)[0], far, np.tile(far[0], (500, 1))])
    sites = gc.cluster(lazy(points), 6).model.sites
    assert sorted(sites.masses[-10:]) == [1] * 9 + [501]


def test_a_floor_on_sizes_holds_beside_a_far_group():
    far = np.random.default_rng(0).normal(60, 0.5, (300, 2))
    points = np.vstack([mixture(150_000)[0], far])
    labels = gc.cluster(lazy(points), 6, min_cluster_size=400).labels.compute()
    assert np.bincount(labels).min() >= 400


def test_rare_rows_among_copies_all_become_sites():
    points = np.vstack([np.full((150_000, 2), 30.0), blobs()])
    result = gc.cluster(lazy(points), 4)
    assert sorted(result.model.sites.masses) == [1] * 120 + [150_000]
    assert np.array_equal(result.labels.compute(), gc.cluster(points, 4).labels)


def test_wide_rows(approximate_search):
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=45_000)
    rows = (np.eye(32)[truth] + rng.normal(0, 0.05, (45_000, 32))).astype(np.float32)
    result, rechunked = (gc.cluster(lazy(rows, count), metric="cosine") for count in (4, 7))
    assert not result.model.sites.search.is_exact
    assert_same_partition(result.labels.compute(), truth)
    assert np.array_equal(result.subclusters.compute(), rechunked.subclusters.compute())


def test_the_rows_are_never_held_at_once():
    def chunk(block_id=None):
        rng = np.random.default_rng(block_id[0])
        return rng.integers(8, size=(25_000, 2)) + 100.0 * rng.integers(2, size=(25_000, 1))

    def peak(n_chunks):
        rows = da.map_blocks(chunk, chunks=((25_000,) * n_chunks, (2,)), meta=np.empty((0, 2)))
        tracemalloc.start()
        try:
            assert gc.cluster(rows, 2, n_jobs=1).labels.max().compute(num_workers=1) == 1
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # loads the kernels
    assert peak(60) < 60 * 25_000 * 2 * 8 / 3


def test_labels_line_up_with_the_partitions_of_a_frame(tmp_path):
    table = pd.DataFrame(blobs(), columns=["x", "y"]).assign(name="a", truth=BLOB_LABELS)
    table = table.astype({"x": "Float64"}).assign(**{f"other{n}": 1.5 for n in range(20)})
    dd.from_pandas(table, npartitions=12).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    for rows in frame, frame[frame["truth"] > 0]:  # the second has empty partitions
        result = gc.cluster(rows[["x", "y"]])
        for labels in result.labels, result.predict(rows[["y", "x"]]):
            labelled = rows.assign(cluster=labels).compute()
            assert_same_partition(labelled["cluster"], labelled["truth"])


def test_chunks_of_unknown_length():
    rows = da.from_array(blobs(), (30, 1))
    result = gc.cluster(rows[rows[:, 1] < 5], 2)
    assert_same_partition(result.labels.compute(), BLOB_LABELS[:80])


def test_a_result_in_memory_predicts_lazily():
    result = gc.cluster(blobs(), 3)
    assert np.array_equal(result.predict(lazy(blobs())).compute(), result.labels)


@pytest.mark.parametrize("noise", [False, True])
def test_saving(tmp_path, noise):
    points = mixture(25_000)[0]
    result = gc.cluster(lazy(points), 5, noise=noise, standardize=(1, 2))
    result.save(tmp_path / "model.gcl")
    loaded = gc.load(tmp_path / "model.gcl")
    assert repr(loaded) == repr(result)
    assert np.array_equal(loaded.predict(lazy(points)).compute(), result.labels.compute())
    assert_same_partition(loaded.cut(3).predict(points), result.cut(3).labels.compute())
    with pytest.raises(ValueError, match="holds no rows"):
        _ = loaded.labels
    with pytest.raises(ValueError, match="need the rows"):
        loaded.cut(500)


def test_pictures_and_files_of_the_hierarchy(touching, tmp_path):
    pytest.importorskip("matplotlib")
    result = touching[2]
    for kind in "dendrogram", "scores":
        assert result.plot(kind, path=tmp_path / "plot.png").has_data()
    result.write_hierarchy(tmp_path / "tree.nwk")
    assert (tmp_path / "tree.nwk").read_text().count(",") == len(result.hierarchy)


@pytest.mark.parametrize(
    "use",
    [
        *("graph", "communities", "cluster_graph", "row_graph", "summary", "plot"),
        *("annotate", "write_html", "write_graphml", "write_cluster_graph", "write_hierarchy"),
    ],
)
def test_what_needs_every_row_says_so(touching, tmp_path, use):
    with pytest.raises(ValueError, match="needs every row at once"):
        getattr(touching[2], use)(*[tmp_path / "out.json"] * (use != "plot"))


def changed(row, value):
    points = blobs()
    points[row] = value
    return points


def frame_of(points):
    return dd.from_pandas(pd.DataFrame(points, columns=["x", "y"]), npartitions=3)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (lazy(changed(97, (1, np.inf))), {}, "row 97, column 1 is inf"),
        (frame_of(changed(97, (1, np.inf))), {}, "row 97, column 'y' holds inf"),
        (lazy(changed(5, np.finfo(float).min)), {}, "marker for no data"),
        (lazy(changed(61, 0)), {"metric": "cosine"}, "row 61 is all zeros"),
        (lazy(changed(61, 95)), {"metric": "haversine"}, "row 61, column 0 is 95"),
        (frame_of(blobs()).assign(name="a"), {"standardize": False}, "column 'name' holds"),
        (frame_of(blobs())["x"], {}, "2-D array or a DataFrame"),
        (da.zeros(5), {}, r"shape \(5,\)"),
        (da.zeros((0, 2)), {}, "0 rows"),
        (lazy(blobs()), {"n_clusters": 121}, "120 rows"),
        (lazy(blobs()), {"metric": "precomputed"}, "metric='precomputed'.*Dask"),
        (lazy(blobs()), {"partition": "singletons"}, "partition='metis'"),
        (lazy(blobs()), {"standardize": (1, 2, 3)}, "3 divisors.*2 columns"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(ValueError, match=message):
        gc.cluster(data, **options)


def test_rows_that_change_between_passes():
    rows = lazy(blobs()).map_blocks(lambda block: block + np.random.default_rng().normal())
    with pytest.raises(ValueError, match="rows changed"):
        gc.cluster(rows)


def test_bad_new_rows():
    result = gc.cluster(frame_of(blobs()), 3)
    with pytest.raises(ValueError, match="lack the fitted column 'y'"):
        result.predict(frame_of(blobs())[["x"]])
    with pytest.raises(ValueError, match="3 columns"):
        result.predict(da.zeros((5, 3)))
    with pytest.raises(ValueError, match="chunk 3: row 7, column 'x' holds inf"):
        result.predict(lazy(changed(97, np.inf))).compute()
