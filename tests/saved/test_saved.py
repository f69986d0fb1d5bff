import io
import json
import pickle
import zipfile
from dataclasses import fields
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import as_sets, assert_well_formed, blobs, mixture, planted, twins
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import graphcluster as gc
from graphcluster import pipeline
from graphcluster.chameleon.merging.loop import MergeLoop
from graphcluster.chameleon.sites import condense, points
from graphcluster.data.inputs.source import NetworkSource, PointSource, TableSource
from graphcluster.graph.neighbors.search import Index
from graphcluster.outputs import saved
from graphcluster.outputs.saved.archive import VERSION
from graphcluster.strategies import RIRC, NearestPairs

POINTS = mixture(240, 3, spread=1.5)[0]
WIDE = mixture(41_000, 20, spread=6)[0]
FITS = {
    "dense": (POINTS.astype(np.float32), {"standardize": True, "noise": True}),
    "frame": (pd.DataFrame(POINTS, [f"r{i}" for i in range(240)], ["a", 2, ("c", 3)]), {}),
    "constant column": (np.insert(POINTS, 1, 1e9, axis=1), {"standardize": (1.0, 2.0, 3.0, 0.5)}),
    "places": (blobs() * 5, {"metric": "haversine", "min_cluster_size": 2}),
    "sparse": (sparse.csr_matrix(POINTS), {"metric": "cosine", "merge": RIRC(1.0)}),
    "condensed": (mixture(20_500)[0], {"noise": True, "n_neighbors": 4}),
    "distances": (cdist(blobs(), blobs()), {"metric": "precomputed", "merge": "threshold"}),
    "sparse distances": (kneighbors_graph(POINTS, 8, mode="distance"), {"metric": "precomputed"}),
    "adjacency": (nx.to_scipy_sparse_array(planted(90)), {"metric": "adjacency"}),
    "graph": (nx.les_miserables_graph(), {"seed": np.int64(4)}),
    "neighbour graph": (gc.knn_graph(blobs()), {}),
    "multigraph": (nx.MultiDiGraph(planted(90)), {"weight": None, "merge": "structural"}),
    "own parts": (blobs(), {"partition": [set(range(i, i + 10)) for i in range(0, 120, 10)]}),
    "nearest pairs": (blobs(), {"merge": NearestPairs(0.2), "partition": "components"}),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.gcl"


@pytest.fixture
def reload(path):
    def reload(result):
        result.save(path)
        return gc.load(path)

    return reload


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_result_is_whole(name, reload, path):
    rows, options = FITS[name]
    result = gc.cluster(rows, 3, **options)
    result.metadata["run"] = {"tags": ["a", None], "share": 0.5}
    loaded, first_bytes = reload(result), path.read_bytes()
    for attribute in "labels", "subclusters", "strengths":
        assert np.array_equal(getattr(loaded, attribute), getattr(result, attribute))
    for attribute in "n_clusters", "communities", "modularity", "metadata", "alternatives":
        assert getattr(loaded, attribute) == getattr(result, attribute)
    assert loaded.source.columns == result.source.columns
    assert repr(list(loaded.hierarchy)) == repr(list(result.hierarchy))
    assert nx.utils.graphs_equal(loaded.graph, result.graph)
    assert str(loaded.summary()) == str(result.summary())
    for count in 2, 55:
        assert np.array_equal(loaded.cut(count).labels, result.cut(count).labels)
    if isinstance(result.source, PointSource):
        assert np.array_equal(loaded.predict(rows * 1.01), result.predict(rows * 1.01))
    loaded.save(path)
    assert path.read_bytes() == first_bytes


def test_every_fitted_field_is_saved():
    listed_and_others = {
        saved.Options: (saved.OPTIONS, "merge partition"),
        TableSource: (saved.SOURCE, "points table left_out checksum"),
        NetworkSource: (saved.SOURCE, "graph weight left_out checksum"),
        saved.Column: (("", saved.COLUMN_FIELDS), ""),
        saved.CodedTable: (saved.TABLE, "columns preparation"),
        saved.Preparation: (saved.PREPARATION, "scales donors"),
        saved.Scales: (saved.SCALES, ""),
        saved.Donors: (saved.DONORS, ""),
        saved.site_types.CondensedSites: (
            saved.SITES,
            f"{saved.CONDENSED[1]} graph space n_neighbors jittered",
        ),
        saved.Graph: (saved.GRAPH, ""),
        saved.Space: (saved.SPACE, ""),
        saved.Hierarchy: (saved.HIERARCHY, "details"),
        saved.Model: (saved.MODEL, "source options sites hierarchy known_learnt"),
        saved.Clustering: (saved.CLUSTERING, "model row_labels sizes known start"),
        saved.Known: (saved.KNOWN, ""),
        saved.Start: (saved.START, ""),
    }
    for kind, ((_, listed), others) in listed_and_others.items():
        assert {field.name for field in fields(kind)} == {*listed.split(), *others.split()}


def test_loading_runs_no_stage_of_the_method(path, monkeypatch):
    result = gc.cluster(blobs(), noise=True)
    result.save(path)
    for stage in (Index, "nearest_others"), (MergeLoop, "run"), (pipeline, "cut"):
        monkeypatch.delattr(*stage)
    assert np.array_equal(gc.load(path).predict(blobs()), result.labels)


@pytest.mark.parametrize("count", [3, 20])
def test_a_users_own_strategy(count, reload):
    def heaviest(pairs):
        return pairs.cut_weight

    result = gc.cluster(blobs(), count, merge=heaviest)
    loaded = reload(reload(result))
    assert np.array_equal(loaded.predict(blobs()), result.labels)
    assert_well_formed(loaded.cut(5), 120, 5)
    with pytest.raises(ValueError, match="merge=heaviest"):
        loaded.cut(120)


def test_clusters_that_are_all_noise(reload):
    graph = twins()
    graph.add_nodes_from([20, 21])
    assert reload(gc.cluster(graph, noise=True)).labels.tolist() == [0] * 6 + [1] * 6 + [-1] * 2


VALUES = [
    1, "1", 2.5, (0, (1, "a")), frozenset({1, "b"}), b"\xff", 10**30, np.inf, "\ud800\x00é",
    date(2020, 1, 2), datetime(2020, 1, 2, 3), timedelta(1, 2, 3), Decimal("0.10"), UUID(int=5),
    pd.Timestamp("2021-01-01 00:00:00.000000001", tz="Asia/Tokyo"), 1 + 2j, Path("a/b"),
]  # fmt: skip


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_ids_and_attributes_keep_their_types(kind, reload):
    graph = nx.path_graph(VALUES, kind)
    graph.graph["title"] = {"$": "dict", 3: {4}, "v": [None, True]}
    graph.add_edge(1, 1, weight=np.float32(2), kinds=VALUES)
    graph.add_edge("1", 1, **({"key": ("k", 1)} if graph.is_multigraph() else {}))
    graph.nodes[2.5].update({"size": np.int8(3), 7: -np.inf})
    loaded = reload(gc.cluster(graph)).source.data
    assert type(loaded) is kind
    assert nx.utils.graphs_equal(loaded, graph)
    assert list(map(type, loaded)) == list(map(type, VALUES))


def test_other_objects_stay_distinct_under_their_text(reload):
    class Person:
        def __repr__(self):
            return "someone"

    loaded = reload(gc.cluster(nx.relabel_nodes(twins(), {n: Person() for n in range(12)}), 2))
    assert [list(map(str, group)) for group in loaded.communities] == [["someone"] * 6] * 2
    assert loaded.graph.number_of_edges() == 31


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 245, 2, name="row"),
        pd.Index([f"{i:03}" for i in range(120)], name="id"),
        pd.Index([0.5, *range(1, 120)], object),
        pd.MultiIndex.from_product([["a", "b"], range(60)], names=["site", None]),
        pd.date_range("2020", periods=120, freq="3D", tz="Europe/Paris"),
        pd.period_range("2020-01", periods=120, freq="M"),
        pd.timedelta_range("1s", periods=120),
        pd.interval_range(0, 120),
        pd.CategoricalIndex(range(120)),
    ],
    ids=lambda index: type(index).__name__,
)
def test_a_frames_index_is_kept(index, reload):
    result = gc.cluster(pd.DataFrame(blobs(), index))
    loaded = reload(result)
    assert loaded.communities == result.communities
    assert loaded.source.ids.names == index.names


def test_a_graph_that_changed_after_the_fit(reload):
    graph = twins()
    result = gc.cluster(graph, 2)
    graph.remove_node(0)
    graph.add_edge(1, "new")
    assert reload(result).communities == result.communities


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_format_version(version):
    result = gc.load(Path(__file__).with_name(f"version-{version}.gcl"))
    groups = [6, 7, 9, 10, 13, 15, 16, 18], [0, 1, 2, 4, 5, 8], [3, 11, 12, 14, 17]
    assert result.communities == [{f"p{row}" for row in group} for group in groups]
    assert result.metadata == {"note": "the nineteen points"}
    assert result.hierarchy[0].score == pytest.approx(0.2661, abs=5e-5)
    assert result.predict(pd.DataFrame({"y": [8, 2, 14], "x": [13, 3, 11]})).tolist() == [0, 1, 2]
    assert len(as_sets(result.cut(6).communities)) == 6


@pytest.mark.parametrize("name", ["points", "graph"])
def test_the_default_method_of_version_2(name, reload):
    """The files hold, as metadata, what the release that wrote them predicted."""
    saved = gc.load(Path(__file__).with_name(f"version-2-{name}.gcl"))
    for result in saved, reload(saved):
        assert result.labels.tolist() == result.metadata["labels"]
        assert result.hierarchy.scores.tolist() == result.metadata["scores"]
        assert len(result.splits) == result.n_clusters - 1
        assert result.cut(2).hierarchy is result.hierarchy
        assert_well_formed(result.cut(7), len(result.labels), 7)
        assert str(result.summary()).startswith(f"{len(result.labels)} ")
        if name == "points":
            assert result.predict(result.source.points + 0.5).tolist() == result.metadata["moved"]


def test_truncated_files(path):
    gc.cluster(twins()).save(path)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="result.gcl is (truncated|empty)"):
            gc.load(path)


def test_a_changed_byte_is_an_error_or_harmless(path):
    result = gc.cluster(twins())
    result.save(path)
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 29):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            gc.load(path).save(path)
        except ValueError as error:
            assert "result.gcl" in str(error)
            refused += 1
        else:
            assert path.read_bytes() == whole
    assert refused > 100


def rewrite(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    if isinstance(content, np.ndarray):
        np.save(buffer := io.BytesIO(), content)
        content = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for member, text in (members | {name: content}).items():
            archive.writestr(member, text)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("header.json", json.dumps({"format": "graphcluster result", "version": 9}), "9.*newer"),
        ("header.json", "{}", "not a saved"),
        ("values.json", "[]", "damaged"),
        ("labels.npy", np.array([Decimal(0)] * 120), "damaged.*pickle"),
        ("labels.npy", np.zeros(7, int), "damaged.*labels"),
        ("sites/of_row.npy", np.full(120, 120), "damaged.*of_row"),
        ("sites/points.npy", np.zeros((120, 1)), "damaged.*points"),
    ],
    ids=["newer", "foreign", "values", "objects", "length", "range", "columns"],
)
def test_edited_files(name, content, message, path):
    gc.cluster(blobs()).save(path)
    rewrite(path, name, content)
    with pytest.raises(ValueError, match=message):
        gc.load(path)


def test_wide_condensed_rows_get_their_labels_back_after_loading(reload, approximate_search):
    loaded = reload(gc.cluster(WIDE, 8))
    assert not loaded.model.sites.search.is_exact
    assert np.array_equal(loaded.predict(WIDE), loaded.labels)


def test_version_1_keeps_the_exact_search_that_labelled_its_rows(path, reload, monkeypatch):
    with monkeypatch.context() as patch:
        for module in condense, points:
            patch.setattr(module, "bucket_size", lambda sites: None)
        gc.cluster(WIDE, 8).save(path)
    with zipfile.ZipFile(path) as archive:
        values = json.loads(archive.read("values.json"))
    del values["sites/search_cell_size"], values["sites/space/columns"]
    rewrite(path, "values.json", json.dumps(values))
    rewrite(path, "header.json", json.dumps({"format": "graphcluster result", "version": 1}))
    loaded = gc.load(path)
    for result in loaded, reload(loaded):
        assert np.array_equal(result.predict(WIDE), loaded.labels)


def test_other_files(path):
    with pytest.raises(FileNotFoundError):
        gc.load(path)
    np.savez(arrays := io.BytesIO(), labels=[0])
    for content in b"x,y\n1,2\n", pickle.dumps([0]), arrays.getvalue():
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved graphcluster result"):
            gc.load(path)


def test_a_failed_save_leaves_the_old_file(path):
    class Unprintable:
        def __str__(self):
            raise RuntimeError("no text")

    result = gc.cluster(blobs())
    result.save(path)
    before, result.metadata["bad"] = path.read_bytes(), Unprintable()
    with pytest.raises(RuntimeError):
        result.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_graph_is_saved_loaded_and_written_without_networkx(reload, monkeypatch, tmp_path):
    result = gc.cluster(nx.les_miserables_graph())
    result.write_graphml(tmp_path / "before.graphml")
    monkeypatch.delattr(saved.ListedGraph, "to_networkx")
    loaded = reload(result)
    loaded.write_graphml(tmp_path / "after.graphml")
    assert (tmp_path / "after.graphml").read_text() == (tmp_path / "before.graphml").read_text()
    assert loaded.source.edges().weights.sum() == 820


def test_a_loaded_graph_is_clustered_by_its_own_weight(reload):
    graph = nx.Graph([(0, 1, {"calls": 2}), (1, 2, {"weight": 9}), (2, 3, {"calls": 5})])
    assert reload(gc.cluster(graph, weight="calls")).source.edges().weights.tolist() == [2, 1, 5]
