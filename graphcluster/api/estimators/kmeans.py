"""k-means as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn import base
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from graphcluster.api.hints import Points, Weights
from graphcluster.api.kmeans import STARTS, Assignment, lloyd
from graphcluster.api.kmeans.distances import safe_exponent, scaled, to_all_centres
from graphcluster.data.inputs.arrays import checked_weights, largest_magnitude
from graphcluster.data.inputs.dispatch import as_source, in_pandas, is_anndata, is_table
from graphcluster.data.inputs.new_rows import as_new_rows
from graphcluster.data.inputs.ordering import distinct_rows
from graphcluster.data.inputs.source import PointSource, TableSource
from graphcluster.data.tables.frames import as_frame
from graphcluster.pipeline.options import is_integer
from graphcluster.support.arrays import is_sparse, members
from graphcluster.support.runtime import using_threads

Record = TypeVar("Record")

# Finiteness is left to `largest_magnitude`, whose message names the row and the column.
_TABLE = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}


@dataclass(eq=False, repr=False)
class KMeans(
    base.ClassNamePrefixFeaturesOutMixin,
    base.TransformerMixin,
    base.ClusterMixin,
    base.BaseEstimator,
):
    """Lloyd's k-means.

    Args:
        n_clusters: the number of clusters. With fewer distinct rows, that many are returned with
            a warning.
        init: an array of the first centres, or how to choose them: "k-means++", "random",
            "farthest", "hierarchical" (the means of Ward's clusters) or "hierarchical-points"
            (the points nearest to those means).
        n_init: how many starts to try. The run with the lowest inertia is kept.
        max_iter: the most iterations of one run.
        tol: stop when the centres' squared steps add up to at most `tol` times the mean variance
            of the columns. With 0, stop when no label changes.
        random_state: seeds the start. None gives another start on each fit.
        n_jobs: threads; None or -1 is every core. The result does not depend on it.
        keep_history: record the centres of every iteration.

    Attributes:
        labels_, cluster_centers_, n_iter_: as in scikit-learn's KMeans.
        inertia_: the sum of squared distances from the points to their centres.
        history_: the start, then the centres after each iteration; None without `keep_history`.

    Example:
        >>> KMeans(2, init=[[0], [1]]).fit([[0], [1], [8], [9]]).cluster_centers_.tolist()
        [[0.5], [8.5]]
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: str | ArrayLike = "k-means++"
    n_init: int = 1
    max_iter: int = 300
    tol: float = 1e-4
    random_state: int | np.random.Generator | np.random.RandomState | None = 0
    n_jobs: int | None = None
    keep_history: bool = False

    def fit(self, X: Points, y: None = None, sample_weight: Weights | None = None) -> Self:
        """Cluster the rows of X. A row of weight w counts as w identical rows.

        A table with categories or dates is first prepared as by `graphcluster.cluster`, and the
        centres are then in the prepared coordinates. Of an AnnData, `obsm["X_pca"]` is used.
        """
        self._check_parameters()
        weights = self._prepare(X := in_pandas(X), sample_weight)
        points = rows = self._points(X, reset=True)
        largest = largest_magnitude(rows)
        if weights is None and sample_weight is not None:
            weights = _row_weights(sample_weight, X, len(rows))
        if weights is not None and not weights.all():
            points, weights = rows[weights > 0], weights[weights > 0]
        if self.n_clusters > max(len(rows), 0 if weights is None else weights.sum()):
            raise ValueError(
                f"n_clusters={self.n_clusters} exceeds the number of rows (n_samples={len(rows)})"
            )
        with using_threads(self.n_jobs):
            points, starts, exponent = self._starts(points, weights, largest)
            limits = self.max_iter, self.tol, self.keep_history
            runs = (lloyd(points, weights, start, *limits) for start in starts)
            inertia, labels, self.n_iter_, history = min(runs, key=lambda run: run[0])

        self.cluster_centers_ = scaled(history[-1], -exponent)
        self.labels_ = labels if len(points) == len(rows) else self.predict(X)
        self.inertia_ = float(scaled(inertia, -2 * exponent))
        self.history_ = scaled(np.stack(history), -exponent) if self.keep_history else None
        self._n_features_out = found = len(self.cluster_centers_)
        if found < self.n_clusters:
            excess = f"n_clusters={self.n_clusters} exceeds the number of distinct rows"
            warnings.warn(f"{excess}; returning {found}", stacklevel=2)
        return self

    def predict(self, X: Points) -> np.ndarray:
        """The nearest centre of each row."""
        points, centres, _ = self._beside_centres(X)
        with using_threads(self.n_jobs):
            return Assignment(points, centres).labels

    def transform(self, X: Points) -> np.ndarray:
        """The distance from each row to each centre."""
        points, centres, exponent = self._beside_centres(X)
        with using_threads(self.n_jobs):
            return scaled(np.sqrt(to_all_centres(points, centres).T), -exponent)

    def score(self, X: Points, y: None = None, sample_weight: Weights | None = None) -> float:
        """Minus the sum of squared distances from the rows to their nearest centres."""
        points, centres, exponent = self._beside_centres(X)
        with using_threads(self.n_jobs):
            squares = Assignment(points, centres).squared_distances()
        if sample_weight is not None:
            squares = squares * _row_weights(sample_weight, X, len(points))
        return -float(scaled(squares.sum(), -2 * exponent))

    def group(self, records: Iterable[Record], by: str | Sequence[str]) -> list[list[Record]]:
        """Fit on the named attributes of dicts or objects, and return the records in groups.

        Group i belongs to `cluster_centers_[i]` and keeps the records' order.
        """
        records, names = list(records), [by] if isinstance(by, str) else by
        if len(names) == 0:
            raise ValueError("by is empty; name at least one attribute")
        rows = [[_number(record, name, i) for name in names] for i, record in enumerate(records)]
        labels = self.fit_predict(np.reshape(rows, (len(records), len(names))))
        return [[records[row] for row in group] for group in members(labels)]

    def _beside_centres(self, X: Points) -> tuple[np.ndarray, np.ndarray, int]:
        """New points and the centres in one precision and scale, and that scale's exponent."""
        check_is_fitted(self, "cluster_centers_")
        points, centres = self._points(X, reset=False), self.cluster_centers_
        points = points.astype(np.result_type(points, centres), copy=False)
        exponent = safe_exponent(max(largest_magnitude(points), np.abs(centres).max()))
        return scaled(points, exponent), scaled(centres, exponent), exponent

    def _prepare(self, X: Any, sample_weight: Any) -> np.ndarray | None:
        """Learn how to make points of a mixed table or an AnnData, and return its rows' weights."""
        self._fitted: PointSource | None = None
        is_mixed = is_table(X) and any(dtype.kind not in "biuf" for dtype in as_frame(X).dtypes)
        if not is_mixed and not is_anndata(X):
            return None
        source = as_source(X, "euclidean", sample_weight=sample_weight)
        if not isinstance(source, PointSource):
            raise ValueError("k-means needs points, but got a table of edges")
        if is_sparse(source.points):
            raise ValueError("k-means needs dense points: run scanpy's pca, or pass X.toarray()")
        if isinstance(source, TableSource):
            table = source.table.weighted()
            table = table.plain("euclidean") if table.needs_every_column(self.n_clusters) else table
            source = replace(source, table=table)
        self._fitted = source.without_rows()
        return source.sample_weight

    def _points(self, X: Any, reset: bool) -> np.ndarray:
        X = in_pandas(X)
        if isinstance(self._fitted, TableSource):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return np.ascontiguousarray(as_new_rows(X, self._fitted))
        if self._fitted or is_anndata(X):
            X = as_new_rows(X, self._fitted or PointSource((), self.cluster_centers_))
        return validate_data(self, X, reset=reset, **_TABLE)

    def _starts(self, points: Any, weights: Any, largest: float) -> tuple[Any, list[Any], int]:
        """The points and each run's first centres in a safe scale, and that scale's exponent."""
        if not isinstance(self.init, str):
            if np.shape(self.init) != (shape := (self.n_clusters, points.shape[1])):
                raise ValueError(f"init has shape {np.shape(self.init)}, but needs {shape}")
            given = check_array(self.init, **_TABLE)
            exponent = safe_exponent(max(largest, largest_magnitude(given, name="init")))
            return scaled(points, exponent), [scaled(given, exponent)], exponent
        seed, points = self.random_state, scaled(points, exponent := safe_exponent(largest))
        seed = seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed
        try:
            rng = np.random.default_rng(seed)
        except (TypeError, ValueError) as error:
            expected = "a non-negative integer, a NumPy generator or None"
            raise ValueError(f"random_state must be {expected}, not {seed!r}") from error
        firsts, places = distinct_rows(points)  # so that the rows' order and repeats do not matter
        choice = points[firsts], np.bincount(places, weights).astype(float), self.n_clusters, rng
        return points, [STARTS[self.init](*choice) for _ in range(self.n_init)], exponent

    def _check_parameters(self) -> None:
        def require(name: str, valid: Any, expected: str) -> None:
            if not valid:
                raise ValueError(f"{name} must be {expected}, not {getattr(self, name)!r}")

        for name in ("n_clusters", "n_init", "max_iter"):
            value = getattr(self, name)
            require(name, is_integer(value) and value >= 1, "a positive integer")
        require("tol", isinstance(self.tol, Real) and 0 <= self.tol < np.inf, "a number, 0 or more")
        jobs = self.n_jobs
        require("n_jobs", jobs is None or (is_integer(jobs) and jobs), "None or a nonzero integer")
        require("keep_history", isinstance(self.keep_history, bool | np.bool_), "True or False")
        known = self.init in STARTS if isinstance(self.init, str) else np.iterable(self.init)
        require("init", known, f"{', '.join(map(repr, STARTS))} or an array of centres")


def _row_weights(sample_weight: Any, X: Any, n_rows: int) -> np.ndarray:
    return checked_weights(sample_weight, X.index if hasattr(X, "iloc") else range(n_rows))


def _number(record: Any, name: str, position: int) -> float:
    try:
        value = record[name] if isinstance(record, Mapping) else getattr(record, name)
    except (KeyError, AttributeError) as error:
        raise ValueError(f"record {position} has no attribute {name!r}") from error
    with suppress(TypeError, ValueError, OverflowError):
        if np.isfinite(number := float(value)):
            return number
    raise ValueError(f"record {position} has {name}={value!r}, which is not a finite number")
