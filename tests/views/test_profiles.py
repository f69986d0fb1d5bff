"""Clusters in the user's terms."""

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mixed import customers, topics
from scipy import sparse

import graphcluster as gc


def test_a_table_names_its_clusters_by_columns():
    summary = gc.cluster(customers()[0]).summary()
    assert len(set(summary.names.values())) == 3
    assert "high income" in summary[1].name
    assert "plan = senior" in summary[2].description


def test_embeddings_are_named_by_a_member_and_not_by_a_column():
    summary = gc.cluster(topics()[0], metric="cosine").summary()
    assert summary[0].name == f"like row {summary[0].typical[0]}"
    assert "column" not in str(summary)


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, lambda texts: pd.DataFrame({"t": texts})]
)
def test_texts_give_telling_words_and_typical_texts(form):
    vectors, texts, _ = topics()
    result = gc.cluster(vectors, metric="cosine")
    summary = result.summary(about=form(texts))
    assert [set(about.words) for about in summary] == [
        {"card", "fee", "refund"}, {"flight", "seat", "luggage"}, {"pizza", "sauce", "oven"},
    ]  # fmt: skip
    assert summary[1].texts == [texts[row] for row in summary[1].typical]
    assert "flight" in summary[1].name
    assert summary[1].texts[0] in str(summary)


def test_a_side_table_is_matched_by_label():
    table, segments = customers()
    result = gc.cluster(table[["age"]], 3)
    side = table[["income", "colour", "customer_id"]].assign(label=segments)[::-1]
    about = result.summary(about=side)[1]
    assert {trait.column for trait in about.traits} == {"income", "label = 1"}
    means = {trait.column: trait.mean for trait in about.traits}
    assert means["income"] == pytest.approx(table["income"][result.labels == 1].mean())
    with pytest.raises(ValueError, match="about has no value for 899"):
        result.summary(about=side[1:])
    with pytest.raises(ValueError, match="about has 2 rows, but 900"):
        result.summary(about=["a", "b"])


def test_a_graph_is_described_by_attributes_and_central_members():
    club = gc.cluster(nx.karate_club_graph(), 2).summary()
    assert sorted(club.names.values()) == ["club = Mr. Hi", "club = Officer"]
    assert "around Valjean" in gc.cluster(nx.les_miserables_graph()).summary().names.values()


@pytest.mark.parametrize("form", ["table", "degrees", "radians"])
def test_coordinates_give_a_place(form):
    centres = np.repeat([[48.85, 2.35], [-17.0, 179.999]], [300, 200], axis=0)
    degrees = np.random.default_rng(0).normal(centres, 0.1)
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    if form == "table":
        result = gc.cluster(pd.DataFrame(degrees, columns=["lat", "lon"]))
    else:
        result = gc.cluster(
            np.radians(degrees) if form == "radians" else degrees, metric="haversine"
        )
    paris, fiji = result.summary()
    assert paris.name in ("48.8°N 2.3°E", "48.8°N 2.4°E", "48.9°N 2.3°E", "48.9°N 2.4°E")
    assert fiji.name.startswith("17.0°S 180.0°")
    assert float(fiji.description.split()[-2]) == pytest.approx(0.1 * 111 * 2.1, rel=0.15)


def two_groups(size=200):
    group = np.repeat([0, 1], [size + 10, size])
    return gc.cluster(np.random.default_rng(0).normal(20 * group[:, None], 1, (len(group), 2)), 2)


@pytest.mark.parametrize("value", ["fraud", 5000.5, 1, True, pd.Timestamp("2001-01-01")])
def test_one_filled_cell_says_nothing_of_its_cluster(value):
    other = {str: "late", float: 2.5, int: 0, bool: False}.get(type(value), pd.Timestamp("2020"))
    cells = pd.Series([other] * 20 + [None] * 389 + [value])
    assert not any(each.traits for each in two_groups().summary(about={"complaint": cells}))


def test_a_minority_does_not_name_a_cluster_without_its_share():
    about = {"complaint": [None] * 350 + ["fraud"] * 60}
    rare = two_groups().summary(about=about)[1]
    assert rare.name == "complaint = fraud (30%)"
    assert rare.description == "complaint = fraud (30% vs 15% overall)"


def test_a_flag_is_a_share_and_a_mean_has_the_overall_one_beside_it():
    about = {"repeat": [0] * 260 + [1] * 150, "assets": [100.5] * 210 + [305.5] * 200}
    assert two_groups().summary(about=about)[1].description == (
        "high assets (305.5 vs 200.5 overall), repeat = 1 (75% vs 37% overall)"
    )


def test_figures_have_the_digits_that_show_their_gap():
    summary = two_groups().summary(about={"level": [1000.001] * 210 + [1000.003] * 200})
    assert summary[1].description == "high level (1000.003 vs 1000.002 overall)"


def test_segments_of_one_town_are_not_named_by_their_place():
    table = customers()[0]
    town = np.random.default_rng(0).normal([42.03, -93.64], 0.02, (len(table), 2))
    town[:, 0] += table["age"] / 5000
    summary = gc.cluster(table.assign(lat=town[:, 0], lon=town[:, 1]), 3).summary()
    assert "°" not in str(summary)
    assert len(set(summary.names.values())) == 3


def test_a_name_has_the_trait_that_its_look_alike_lacks():
    group = np.repeat(np.arange(6), np.arange(66, 60, -1))
    result = gc.cluster(np.random.default_rng(0).normal(30 * group[:, None], 1, (381, 2)), 6)
    about = dict.fromkeys(("rooms", "floors", "area"), 1.5 * (group < 2))
    about["garden"] = np.array([3.0, -3, 6, -6, 0, 0])[group]
    names = result.summary(about=about).names
    assert (names[0], names[1]) == ("high rooms, high garden", "high rooms, low garden")


def test_steps_along_one_column_are_told_apart_by_their_means():
    ages = np.repeat([10.0, 20, 70, 80], [43, 42, 41, 40]) + np.linspace(0, 0.01, 166)
    names = gc.cluster(pd.DataFrame({"age": ages}), 4).summary().names
    assert [names[0], names[1][:11]] == ["low age (10)", "low age (20"]


def test_pieces_of_contractions_are_no_topic():
    texts = ["It didn't arrive, we've waited; does it? Won’t, doesnt"] * 210 + ["A new card"] * 200
    summary = two_groups().summary(about=[f"{text} {n}" for n, text in enumerate(texts)])
    assert summary[0].words == ["arrive", "waited"]


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_an_anndata_gives_marker_genes(store, tmp_path):
    rng, kind = np.random.default_rng(0), np.repeat([0, 1, 2], [120, 100, 80])
    counts = rng.poisson(0.3, (300, 60)).astype(np.float32)
    counts[np.arange(300), 10 + kind] += 4
    cells = anndata.AnnData(store(counts), obsm={"X_pca": rng.normal(9 * np.eye(30)[kind])})
    cells.var_names = [f"G{gene}" for gene in range(60)]
    result = gc.cluster(cells[20:])
    summary = result.summary(about=cells[::-1])
    for cluster in summary:
        rows = 20 + np.flatnonzero(result.labels == cluster.cluster)
        gene = 10 + kind[rows[0]]
        assert cluster.name.split(", ")[0] == cluster.words[0] == f"G{gene}"
        expected = counts[rows, gene].mean(), counts[20:, gene].mean()
        assert cluster.traits[0][1:3] == pytest.approx(expected)
    result.write_html(tmp_path / "page.html", about=cells)
    assert "high G10" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="no X to find marker genes"):
        result.summary(about=anndata.AnnData(obs=cells.obs))


def test_a_sample_that_favours_a_small_cluster_does_not_bend_the_overall_mean(monkeypatch):
    monkeypatch.setattr("graphcluster.outputs.views.profiles.MOST_ROWS", 200)
    group = np.repeat([0, 1], [1950, 50])
    result = gc.cluster(np.random.default_rng(0).normal(50 * group[:, None], 1, (2000, 2)), 2)
    assert result.summary(about={"cost": 1000.0 * group})[1].traits[0].overall == pytest.approx(25)
