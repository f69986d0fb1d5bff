"""k-means as a scikit-learn estimator."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from graphcluster.api.arguments import Table, Weights
from graphcluster.api.kmeans.assignment import Assignment
from graphcluster.api.kmeans.distances import safe_exponent, scaled, to_all_centres
from graphcluster.api.kmeans.lloyd import lloyd
from graphcluster.api.kmeans.starts import STARTS, distinct_with_weights
from graphcluster.data.inputs.arrays import largest_magnitude
from graphcluster.data.inputs.dispatch import as_source, in_pandas, is_table
from graphcluster.data.inputs.labelled import checked_weights
from graphcluster.data.inputs.new_rows import as_new_rows
from graphcluster.data.inputs.source import TableSource
from graphcluster.data.tables.frames import as_frame
from graphcluster.pipeline.options import is_integer
from graphcluster.support.runtime import using_threads

Record = TypeVar("Record")

# Finiteness is left to `largest_magnitude`, whose message names the row and the column.
_TABLE = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}


@dataclass(eq=False, repr=False)
class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Lloyd's k-means.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters. With fewer distinct rows, that many are returned with a warning.
    init : str or array of shape (n_clusters, n_features), default="k-means++"
        The first centres, or how to choose them: "k-means++", "random", "farthest",
        "hierarchical" (the means of Ward's clusters) or "hierarchical-points" (the points
        nearest to those means).
    n_init : int, default=1
        How many starts to try. The run with the lowest inertia is kept.
    max_iter : int, default=300
        The most iterations of one run.
    tol : float, default=1e-4
        Stop when the centres' squared steps add up to at most `tol` times the mean variance of
        the columns. With 0, stop when no label changes.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the start. None gives another start on each fit.
    n_jobs : int or None, default=None
        Threads: None or -1 is every core. The result does not depend on it.
    keep_history : bool, default=False
        Whether to record the centres of every iteration.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
    cluster_centers_ : array of shape (n_clusters, n_features)
    inertia_ : float
        The sum of squared distances from the points to their centres.
    n_iter_ : int
    history_ : array of shape (n_iter_ + 1, n_clusters, n_features) or None
        The start, then the centres after each iteration.

    Examples
    --------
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

    def fit(
        self, X: ArrayLike | Table, y: None = None, sample_weight: Weights | None = None
    ) -> Self:
        """Cluster the rows of X. A row of weight w counts as w identical rows.

        A table with categories or dates is first prepared as by `graphcluster.cluster`, and the
        centres are then in the prepared coordinates.
        """
        self._check_parameters()
        X = in_pandas(X)
        weights = self._prepare(X, sample_weight)
        rows = self._points(X, reset=True)
        largest = largest_magnitude(rows)
        if weights is None and sample_weight is not None:
            weights = _row_weights(sample_weight, X, len(rows))
        points = rows
        if weights is not None and not weights.all():
            points, weights = rows[weights > 0], weights[weights > 0]
        if self.n_clusters > max(len(rows), 0 if weights is None else weights.sum()):
            raise ValueError(
                f"n_clusters={self.n_clusters} exceeds the number of rows (n_samples={len(rows)})"
            )
        with using_threads(self.n_jobs):
            if isinstance(self.init, str):
                exponent = safe_exponent(largest)
                points, rng = scaled(points, exponent), self._generator()
                choose, distinct = STARTS[self.init], distinct_with_weights(points, weights)
                starts = [choose(*distinct, self.n_clusters, rng) for _ in range(self.n_init)]
            else:
                given = self._given_centres(points.shape[1])
                exponent = safe_exponent(max(largest, largest_magnitude(given, name="init")))
                points, starts = scaled(points, exponent), [scaled(given, exponent)]
            runs = (
                lloyd(points, s, self.max_iter, self.tol, self.keep_history, weights)
                for s in starts
            )
            best = min(runs, key=lambda run: run.inertia)

        self.cluster_centers_ = scaled(best.centres, -exponent)
        self.labels_ = best.labels if len(points) == len(rows) else self.predict(X)
        self.inertia_ = _unscaled_inertia(best.inertia, exponent)
        self.n_iter_ = best.iterations
        self.history_ = None if best.history is None else scaled(best.history, -exponent)
        self._n_features_out = found = len(best.centres)
        if found < self.n_clusters:
            warnings.warn(
                f"n_clusters={self.n_clusters} exceeds the number of distinct rows; "
                f"returning {found}",
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike | Table) -> np.ndarray:
        """The nearest centre of each row."""
        points, centres, _ = self._beside_centres(X)
        with using_threads(self.n_jobs):
            return Assignment(points, centres).labels

    def transform(self, X: ArrayLike | Table) -> np.ndarray:
        """The distance from each row to each centre."""
        points, centres, exponent = self._beside_centres(X)
        with using_threads(self.n_jobs):
            return scaled(np.sqrt(to_all_centres(points, centres).T), -exponent)

    def score(
        self, X: ArrayLike | Table, y: None = None, sample_weight: Weights | None = None
    ) -> float:
        """Minus the sum of squared distances from the rows to their nearest centres."""
        points, centres, exponent = self._beside_centres(X)
        with using_threads(self.n_jobs):
            squares = Assignment(points, centres).squared_distances()
        if sample_weight is not None:
            squares = squares * _row_weights(sample_weight, X, len(points))
        return -_unscaled_inertia(squares.sum(), exponent)

    def group(self, records: Iterable[Record], by: str | Sequence[str]) -> list[list[Record]]:
        """Fit on the named attributes of dicts or objects, and return the records in groups.

        Group i belongs to `cluster_centers_[i]` and keeps the records' order.
        """
        records = list(records)
        self.fit(attribute_table(records, [by] if isinstance(by, str) else by))
        groups: list[list[Record]] = [[] for _ in self.cluster_centers_]
        for record, label in zip(records, self.labels_, strict=True):
            groups[label].append(record)
        return groups

    def _beside_centres(self, X: ArrayLike | Table) -> tuple[np.ndarray, np.ndarray, int]:
        """New points and the centres in one precision and scale, and that scale's exponent."""
        check_is_fitted(self, "cluster_centers_")
        points, centres = self._points(X, reset=False), self.cluster_centers_
        points = points.astype(np.result_type(points, centres), copy=False)
        exponent = safe_exponent(max(largest_magnitude(points), np.abs(centres).max()))
        return scaled(points, exponent), scaled(centres, exponent), exponent

    def _prepare(self, X: Any, sample_weight: Any) -> np.ndarray | None:
        """Learn a mixed table's preparation. Returns its sample weights, if it has both."""
        self._fitted: TableSource | None = None
        if not is_table(X) or all(dtype.kind in "biuf" for dtype in as_frame(X).dtypes):
            return None
        source = as_source(X, "euclidean", sample_weight=sample_weight)
        if not isinstance(source, TableSource):
            raise ValueError("k-means needs points, but got a table of edges")
        table = source.table.weighted()
        table = table.plain("euclidean") if table.needs_every_column(self.n_clusters) else table
        self._fitted = replace(source, table=table).without_rows()
        return source.sample_weight

    def _points(self, X: Any, reset: bool) -> np.ndarray:
        X = in_pandas(X)
        if (fitted := getattr(self, "_fitted", None)) is None:
            return validate_data(self, X, reset=reset, **_TABLE)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return np.ascontiguousarray(as_new_rows(X, fitted))

    def _given_centres(self, n_columns: int) -> np.ndarray:
        shape = (self.n_clusters, n_columns)
        if np.shape(self.init) != shape:
            raise ValueError(
                f"init has shape {np.shape(self.init)}; n_clusters and the columns of X "
                f"call for {shape}"
            )
        return check_array(self.init, **_TABLE)

    def _generator(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        try:
            return np.random.default_rng(seed)
        except (TypeError, ValueError) as error:
            expected = "a non-negative integer, a NumPy generator or None"
            raise ValueError(f"random_state must be {expected}, not {seed!r}") from error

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


def _unscaled_inertia(inertia: float, exponent: int) -> float:
    with np.errstate(over="ignore"):
        return float(np.ldexp(inertia, -2 * exponent))


def attribute_table(records: Sequence[Any], names: Sequence[str]) -> np.ndarray:
    """One row for each record and one column for each name."""
    if len(names) == 0:
        raise ValueError("by is empty; name at least one attribute")
    rows = [[_number(record, name, i) for name in names] for i, record in enumerate(records)]
    return np.array(rows).reshape(len(records), len(names))


def _number(record: Any, name: str, position: int) -> float:
    try:
        value = record[name] if isinstance(record, Mapping) else getattr(record, name)
    except (KeyError, AttributeError) as error:
        raise ValueError(f"record {position} has no attribute {name!r}") from error
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"record {position} has {name}={value!r}, which is not a finite number")
    return number
