"""A bad argument is a ValueError that names the parameter, the value and the choices."""

import re

import numpy as np
import pandas as pd
import pytest
from samples import blobs, twins

import graphcluster as gc
from graphcluster import strategies
from graphcluster.support.extras import require

NOT_COUNTS = [0, -1, 2.5, "3", True, [3], np.nan]
BAD = {
    "n_clusters": (NOT_COUNTS, "whole number"),
    "n_neighbors": (NOT_COUNTS, "whole number"),
    "min_cluster_size": (NOT_COUNTS, "whole number"),
    "merge": (["ward", "RIRC", None, 3, ["rirc"]], "'rirc'"),
    "partition": (["kmeans", None, 3], "'metis'"),
    "metric": (["l2", None, len, ["cosine"]], "'cosine'"),
    "standardize": (["yes", None, 2], "True"),
    "noise": (["no", None, 1.5], "True"),
    "progress": (["yes", 2], "True"),
    "seed": (["0", 0.5, [1]], "integer"),
    "n_jobs": ([0, 1.5, "all", True], "-1"),
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name, (values, _) in BAD.items() for value in values]
)
def test_keywords_of_cluster(name, value):
    with pytest.raises(ValueError, match=f"{name}={re.escape(repr(value))}.*{BAD[name][1]}"):
        gc.cluster(blobs(), **{name: value})


@pytest.mark.parametrize("value", NOT_COUNTS)
def test_counts_elsewhere(value):
    with pytest.raises(ValueError, match="n_clusters="):
        gc.cluster(blobs()).cut(value)
    with pytest.raises(ValueError, match="max_size="):
        gc.partition(twins(), value)
    with pytest.raises(ValueError, match="n_neighbors="):
        gc.knn_graph(blobs(), value)


@pytest.mark.parametrize("weight", [["weight"], lambda u, v, data: 1])
def test_a_weight_that_is_no_attribute_name(weight):
    with pytest.raises(ValueError, match="weight="):
        gc.cluster(twins(), weight=weight)


@pytest.mark.parametrize("kind", [np.int64, np.int8, np.uint8, np.uint64])
def test_numpy_integers_are_counts(kind):
    names = "n_clusters", "n_neighbors", "min_cluster_size", "seed", "n_jobs"
    points = np.vstack([blobs(), blobs() + 0.01, blobs() + 0.02])
    for count in 3, 100:
        options = dict(zip(names, (count, 100, 3, 1, 2), strict=True))
        result = gc.cluster(points, **{name: kind(value) for name, value in options.items()})
        assert np.array_equal(result.labels, gc.cluster(points, **options).labels)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "2", None])
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (strategies.RIRC, "alpha"),
        (strategies.Threshold, "ri"),
        (strategies.Threshold, "rc"),
        (strategies.Chameleon2, "alpha"),
        (strategies.Chameleon2, "beta"),
        (strategies.NearestPairs, "min_score"),
        (strategies.NearestPairs, "alpha"),
        (strategies.StructuralEquivalence, "stop"),
    ],
)
def test_parameters_of_strategies(kind, name, value):
    with pytest.raises(ValueError, match=f"{name}={value!r}"):
        kind(**{name: value})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2, 3], {}, "reshape"),
        (np.zeros((2, 2, 2)), {}, "2-D"),
        (None, {}, "2-D"),
        ([[1, 2], [3]], {}, "every row"),
        (np.zeros((3, 0)), {}, "0 columns"),
        ([["1", "a"]], {}, "row 0, column 1"),
        ([[1, 10**400]], {}, "row 0, column 1"),
        (np.ones((2, 2), complex), {}, "real numbers"),
        (
            pd.DataFrame({"x": [1, 2], "day": pd.date_range("2020", periods=2)}),
            {"standardize": False},
            "'day'",
        ),
        ("points.csv", {}, "read_graph"),
        (blobs(), {"metric": "precomputed"}, "square"),
        (blobs(), {"metric": "adjacency"}, "square"),
        (np.ones((3, 3)), {"metric": "haversine"}, "latitude"),
        ([[120, 30], [0, 0]], {"metric": "haversine"}, "row 0, column 0"),
        (blobs(), {"metric": "haversine", "standardize": True}, "standardize"),
        (blobs(), {"merge": strategies.RIRC}, r"RIRC\(\)"),
        (blobs(), {"partition": [0, 1]}, "120 rows"),
        (blobs(), {"partition": np.full(120, np.nan)}, "NaN"),
        (blobs(), {"min_cluster_size": 121}, "120 rows"),
        (twins(), {"merge": "nearest-pairs"}, "needs points"),
        (twins(), {"partition": [set(range(11))]}, "leaves out 11"),
        (twins(), {"partition": [set(range(12)), {3}]}, "3 in two parts"),
        (twins(), {"partition": [set(range(13))]}, "12, which is not"),
    ],
)
def test_data_that_does_not_suit(data, options, message):
    with pytest.raises(ValueError, match=message):
        gc.cluster(data, **options)


def test_a_repeated_index_has_labels_but_no_communities():
    result = gc.cluster(pd.DataFrame(blobs(), [0] * 120), 3)
    assert len(result.labels) == 120
    with pytest.raises(ValueError, match="reset_index"):
        _ = result.communities


def test_a_missing_extra_says_what_to_install():
    with pytest.raises(ImportError, match=r"\[plot\]"):
        require("graphcluster_absent_module", "plot")
