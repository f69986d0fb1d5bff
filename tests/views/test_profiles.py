"""Clusters in the user's terms."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mixed import customers, topics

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
