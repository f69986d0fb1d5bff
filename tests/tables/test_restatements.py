"""Columns that say the same thing twice, values spelled anew, and rows with little in them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphcluster as gc


def people(n=1000, seed=0):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=n)
    sizes = {"height": rng.normal(160 + 32 * groups, 4), "mass": rng.normal(55 + 40 * groups, 5)}
    return pd.DataFrame(sizes), groups, rng


def with_gaps(table, rng, share=0.1):
    return table.mask(rng.random(table.shape) < share)


@pytest.mark.parametrize("kind", ["flags", "numbers", "kept too", "nested", "nested with gaps"])
def test_columns_that_restate_each_other_make_no_clusters(kind):
    table, groups, rng = people()
    cities = rng.integers(9, size=len(table))
    places = pd.DataFrame({"city": cities, "country": cities // 3}).map("place {}".format)
    more = {
        "flags": pd.get_dummies(places[["country"]]),
        "numbers": pd.get_dummies(places[["city"]], dtype=int, drop_first=True),
        "kept too": places[["country"]].join(pd.get_dummies(places[["country"]])),
        "nested": places,
        "nested with gaps": with_gaps(places, rng),
    }[kind]
    for count in None, 2:
        assert adjusted_rand_score(groups, gc.cluster(table.join(more), count).labels) > 0.99


@pytest.mark.parametrize("encode", [pd.DataFrame.copy, pd.get_dummies])
def test_two_categories_that_agree_are_groups_if_nothing_else_is(encode):
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=300)
    names = np.array([["red", "green", "blue"], ["oak", "elm", "ash"]])[:, groups]
    table = pd.DataFrame({"colour": names[0], "tree": names[1], "noise": rng.normal(size=300)})
    assert adjusted_rand_score(groups, gc.cluster(encode(table)).labels) == 1


def test_another_spelling_is_no_new_value():
    _, groups, rng = people()
    flags = pd.DataFrame({name: (groups + (rng.random(1000) < 0.03)) % 2 > 0 for name in "abcdef"})
    result = gc.cluster(flags, 2)
    for same in flags.astype(int), flags.astype(float), flags.astype(int).astype(str):
        assert np.array_equal(result.predict(same), result.labels)
    words = flags.map({True: "Yes", False: "No"}.get)
    result = gc.cluster(words, 2)
    assert np.array_equal(result.predict(words.map(str.upper)), result.labels)


def test_a_row_with_nothing_known_has_no_strength():
    table, groups, _ = people()
    result = gc.cluster(table.assign(kind=np.array(["small", "large"])[groups]))
    new = pd.DataFrame({"height": [160, None], "mass": [55, None], "kind": [None, "unheard of"]})
    known, unknown = result.predict_strengths(new)
    assert known > 0.5
    assert unknown == 0


def test_weights_equal_repeats_with_empty_cells():
    table, _, rng = people(500)
    table, weights = with_gaps(table, rng), rng.integers(1, 5, 500)
    weighted = gc.cluster(table, 5, sample_weight=weights).labels.repeat(weights)
    repeated = gc.cluster(table.loc[table.index.repeat(weights)], 5).labels
    assert adjusted_rand_score(weighted, repeated) == 1
