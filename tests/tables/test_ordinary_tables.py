"""Grades, bands and codes for no answer are understood. Nothing to cluster by is an error."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import graphcluster as gc

N = 300
GROUPS = np.arange(N) % 3
rng = np.random.default_rng(0)
BASE = pd.DataFrame({"width": rng.normal(9 * GROUPS), "depth": rng.normal(9 * GROUPS)})
TEXTS = [f"Review number {row} was kind" for row in range(N)]


def column_of(values, name="extra", **options):
    return gc.cluster(BASE.assign(**{name: values}), **options).source.table.columns[-1]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ([9, 10, 11, 12], "other"),
        ([1, 1, 1, "2-10"], "11-100"),
        ([1, 2, 3, 4, 5, 6], "7+"),
        ([*range(2, 11), *"JQKA"], "Joker"),
        ([*range(28, 46), "S", "M"], "XL"),
        ([1.0, 1.3, 1.7, 2.0, "failed"], "absent"),
    ],
)
@pytest.mark.parametrize("kind", [object, str])
def test_numbers_among_words_are_a_category(common, rare, kind):
    column = column_of(pd.Series([rare, *(common * N)[1:N]]).astype(kind))
    assert (column.kind, len(column.levels)) == ("category", len({*common, rare}))


@pytest.mark.parametrize(
    "values", [rng.normal(size=N), rng.integers(18, 40, N), rng.integers(8, size=N) / 4]
)
def test_a_typo_among_measurements_names_the_remedy(values):
    with pytest.raises(ValueError, match="row 0, column 'extra' holds '2o'.*correct.*category"):
        column_of(["2o", *values[1:]])


@pytest.mark.parametrize("text", ["", "NA", "n/a", "n.a.", "NULL", "None", "?", "#N/A"])
def test_the_same_texts_are_empty_in_every_kind_of_column(text):
    table = BASE.assign(plan=np.array(list("abc"))[GROUPS], day=[f"202{g}-01-13" for g in GROUPS])
    table = table.astype(object)
    table.iloc[5] = text
    assert gc.cluster(table).columns["empty"].tolist() == [1] * 4


@pytest.mark.parametrize("codes", [[99], [-9], [98, 99], [-99, 999]])
def test_codes_for_no_answer(codes, tmp_path):
    rng = np.random.default_rng(1)
    means = np.array([[1.5] * 4 + [4.5] * 4, [4.5] * 8, [4.5, 1.5] * 4])[GROUPS]
    clean = pd.DataFrame(rng.normal(means, 0.5).round().clip(1, 5)).add_prefix("q")
    is_gap = rng.random(clean.shape) < 0.05
    table = clean.mask(is_gap, rng.choice(codes, clean.shape)).astype(int)
    result = gc.cluster(table, 3)
    assert ari(GROUPS, result.labels) > 0.95
    assert np.array_equal(result.labels, gc.cluster(clean.mask(is_gap), 3).labels)
    assert result.columns["empty"].tolist() == is_gap.sum(axis=0).tolist()
    assert f"; {', '.join(map(str, codes))} taken as empty" in result.columns["use"]["q0"]
    result.save(tmp_path / "m.gcl")
    loaded = gc.load(tmp_path / "m.gcl")
    assert loaded.source.table.columns[0].empty_codes == tuple(codes)
    assert np.array_equal(loaded.predict(table[is_gap[:, 0]]), result.labels[is_gap[:, 0]])


@pytest.mark.parametrize(
    ("name", "values", "code", "is_empty"),
    [
        ("age", rng.integers(18, 90, N), 999, True),
        ("celsius", rng.normal(5, 9, N), -9999, True),
        ("age", rng.integers(18, 90, N), 99, False),
        ("percent", rng.integers(0, 60, N), 99, False),
        ("fee", rng.choice([5, 10, 20], N), 99, False),
        ("price", rng.integers(1, 4, N), 99, False),
        ("change", rng.integers(-5, 6, N), -9, False),
        ("answer", np.where(GROUPS, 99, rng.integers(1, 6, N)), 99, False),
    ],
)
def test_a_code_must_be_rare_and_far_from_the_scale(name, values, code, is_empty):
    values = np.where(np.arange(N) % 20, values, code)
    assert column_of(values, name).empty_codes == (code,) * is_empty
    assert column_of(values, name, metric="cosine").empty_codes == ()


@pytest.mark.parametrize(
    "data",
    [
        TEXTS,
        pd.Series(TEXTS),
        pd.DataFrame({"review": TEXTS}),
        pd.DataFrame({"review": pd.Categorical(TEXTS)}),
        pd.DataFrame({"id": range(N), "review": TEXTS}),
        pd.DataFrame({"review": TEXTS, "language": "en"}),
    ],
)
def test_texts_must_be_embedded(data):
    with pytest.raises(ValueError, match="embed texts first"):
        gc.cluster(data)


@pytest.mark.parametrize("shape", ["POINT ({} 1)".format, lambda x: {"coordinates": [x, 1]}])
def test_geometries_must_become_coordinates(shape):
    with pytest.raises(ValueError, match="geometries into columns of latitude and longitude"):
        gc.cluster(pd.DataFrame({"geometry": list(map(shape, range(N)))}))


def test_a_level_is_found_however_its_number_is_spelled():
    table = BASE.assign(floor=pd.Categorical(np.array(["01", "02", "2.50"])[GROUPS]))
    result, new = gc.cluster(table), table.assign(floor=np.array([1, 2, 2.5])[GROUPS])
    assert np.array_equal(result.predict_strengths(new), result.predict_strengths(table))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_infinite_grade_raises_no_warning():
    grades = np.resize(["1", "2", "3", "inf"], len(BASE))
    assert gc.cluster(BASE.assign(grade=grades)).source.used[-1].kind == "category"
