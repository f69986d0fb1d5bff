"""Chameleon and M-Chameleon as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from graphcluster.api import hints
from graphcluster.api.functions import cluster, mchameleon
from graphcluster.api.result import Result
from graphcluster.data.inputs import dispatch
from graphcluster.data.inputs.arrays import as_matrix
from graphcluster.data.inputs.new_rows import as_new_rows
from graphcluster.data.inputs.source import MATRIX_METRICS, NetworkSource, PointSource, TableSource
from graphcluster.data.tables.columns import NUMERIC_KINDS
from graphcluster.graph.csr import Graph
from graphcluster.graph.neighbors.search import nearest_others
from graphcluster.pipeline.options import make_seed
from graphcluster.support.arrays import Floats, Ints, Matrix
from graphcluster.support.runtime import using_threads

_SCORE_NEIGHBORS = 10


class _Clusterer(ClusterMixin, BaseEstimator):
    """Shows a `Result` as scikit-learn's fitted attributes."""

    n_jobs: int | None

    def _keep(self, X: Any, result: Result) -> Self:
        for stale in "n_features_in_", "feature_names_in_":
            self.__dict__.pop(stale, None)
        if not isinstance(result.source, NetworkSource) and not dispatch.is_anndata(X):
            self._check_columns(X, reset=True)
        self.result_, self.n_clusters_ = result, result.n_clusters
        self.labels_ = result.labels.copy()  # as in scikit-learn, the caller may change them
        return self

    def _check_columns(self, X: Any, reset: bool) -> None:
        if dispatch.is_lazy(X):  # a stand-in with no rows, so that nothing is computed
            X = X._meta if dispatch.is_table(X) else np.empty((0, X.shape[-1]))
        validate_data(self, X, skip_check_array=True, reset=reset)

    @property
    def _result(self) -> Result:
        check_is_fitted(self)
        return self.result_

    @property
    def probabilities_(self) -> Floats:
        return self._result.strengths

    @property
    def memberships_(self) -> Matrix:
        return self._result.memberships

    @property
    def cluster_centers_(self) -> Floats:
        source = self._result.source
        if not isinstance(source, PointSource):
            raise AttributeError("cluster_centers_ needs points, not a graph or a matrix")
        sums, counts = self.result_._cluster_sums()
        means = sums / np.where(counts > 0, counts, np.nan)
        if not isinstance(source, TableSource):
            return means
        centres = np.full((len(means), len(source.table.columns)), np.nan)
        centres[:, [column.is_used for column in source.table.columns]] = means
        centres[:, [column.kind not in NUMERIC_KINDS for column in source.table.columns]] = np.nan
        return centres

    def predict(self, X: hints.Points) -> Ints:
        """Labels for new points, by the clustered points nearest to them."""
        if isinstance(self._result.source, PointSource) and not dispatch.is_anndata(X):
            self._check_columns(X := _checked(X), reset=False)
        return self.result_.predict(X)

    def predict_memberships(self, X: hints.Points) -> Matrix:
        """A sparse matrix of each point's probability of belonging to each cluster."""
        return self._result.predict_memberships(X)

    def score(self, X: hints.Points, y: None = None) -> float:
        """Modularity of the predicted labels on the 10-nearest-neighbour graph of X.

        Larger is better. The graph is unweighted and does not depend on the strategy or on
        `n_neighbors`, so the scores of different settings can be compared.
        """
        if dispatch.is_lazy(X):
            raise ValueError("score needs every row at once: pass a sample of the Dask data")
        labels = self.predict(X := dispatch.in_pandas(X))
        space = self.result_.model.space
        assert space is not None
        points = space.embed(as_new_rows(X, self.result_.point_source))
        with using_threads(self.n_jobs):
            neighbors = nearest_others(points, _SCORE_NEIGHBORS, space.manhattan).indices
        tails, places = np.nonzero(neighbors >= 0)
        heads, ones = neighbors[tails, places], np.ones(len(tails))
        return Graph.from_edges(len(labels), tails, heads, ones, add=False).modularity(labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        is_matrix = getattr(self, "metric", None) in MATRIX_METRICS
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_matrix
        return tags


def _checked(X: Any) -> Any:
    """Refuse a malformed array with scikit-learn's message, or ours if that names the cell."""
    is_graph = dispatch.is_networkx(X) or dispatch.is_igraph(X)
    if is_graph or dispatch.is_table(X) or dispatch.is_anndata(X) or dispatch.is_lazy(X):
        return dispatch.in_pandas(X)
    try:
        check_array(X, accept_sparse=["csr", "csc", "coo"], ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        if "convert string" in str(error):
            as_matrix(X)
        raise
    return X


@dataclass(eq=False, repr=False)
class Chameleon(_Clusterer):
    """Chameleon clustering of points, a table or a graph.

    The parameters are those of `graphcluster.cluster`, with `random_state` for its `seed`.

    Attributes:
        labels_: each row's cluster, numbered from the largest. With `noise=True`, outliers have -1.
        n_clusters_: the number of clusters, noise aside.
        probabilities_: how firmly each row belongs to its cluster, from 0 to 1. Noise has 0.
        memberships_: a sparse matrix of each row's probability of belonging to each cluster.
        cluster_centers_: the mean of each cluster's rows, and NaN for a column that is not
            clustered as a number. `predict` does not use them.
        result_: the whole `Result`, with its hierarchy, cuts and outputs.

    Example:
        >>> Chameleon(2).fit_predict([[0], [1], [2], [50], [51]]).tolist()
        [0, 0, 0, 1, 1]
    """

    n_clusters: int | tuple[int, int] | None = None
    _: KW_ONLY
    merge: hints.Merge = "auto"
    partition: hints.Partition = "metis"
    metric: hints.Metric = "euclidean"
    n_neighbors: int | None = None
    weight: str | None = "weight"
    standardize: hints.Scaling = "auto"
    column_weights: Mapping[Any, float] | None = None
    features: hints.Features | None = None
    min_cluster_size: int | None = None
    noise: bool | float = False
    random_state: hints.Seed = 0
    n_jobs: int | None = None
    progress: bool | None = None

    def fit(
        self,
        X: hints.Data,
        y: None = None,
        sample_weight: hints.Weights | None = None,
        known: Any = None,
        start: Any = None,
    ) -> Self:
        """Cluster the rows or nodes of X; `y` is ignored.

        The rest is as in `graphcluster.cluster`, but `start` may also be a fitted estimator.
        """
        X = _checked(X)
        keywords = self.get_params(deep=False)
        try:
            seed = make_seed(keywords.pop("random_state"))
        except ValueError as error:
            raise ValueError(str(error).replace("seed=", "random_state=", 1)) from None
        keywords |= {"known": known, "start": getattr(start, "result_", start)}
        return self._keep(X, cluster(X, seed=seed, sample_weight=sample_weight, **keywords))


@dataclass(eq=False, repr=False, kw_only=True)
class MChameleon(_Clusterer):
    """Exact M-Chameleon: structural equivalence on the complete graph of z-scored points.

    The method chooses the number of clusters; `result_.cut(k)` gives any other. Memory is quadratic
    in the number of points, which may be 20,000 at most. For more, use
    `Chameleon(merge="structural")`.

    Args:
        stop: "max" stops merging at the highest modularity, and "first-drop" before it first falls.
        n_jobs: threads; None or -1 is every core.

    Attributes:
        modularity_: weighted modularity Q on the complete graph. The others are as in `Chameleon`.

    Example:
        >>> MChameleon().fit_predict([[0], [1], [2], [50], [51]]).tolist()
        [0, 0, 0, 1, 1]
    """

    stop: Literal["max", "first-drop"] = "max"
    n_jobs: int | None = None

    def fit(self, X: hints.Points, y: None = None) -> Self:
        """Cluster the rows of X."""
        X = _checked(X)
        return self._keep(X, mchameleon(X, stop=self.stop, n_jobs=self.n_jobs))

    @property
    def modularity_(self) -> float:
        return self._result.modularity
