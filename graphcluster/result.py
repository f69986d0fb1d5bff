"""The result of a fit, at one number of clusters."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster import pipeline
from graphcluster.analysis.continuity import COMPARED_ROWS, as_given, labels_side_by_side
from graphcluster.analysis.matching import Changes, match
from graphcluster.analysis.stability import stability
from graphcluster.graph.csr import Graph
from graphcluster.hierarchy.cut import Cut, ranked_counts
from graphcluster.hierarchy.tree import Hierarchy
from graphcluster.inputs.annotate import annotate
from graphcluster.inputs.checks import check_points
from graphcluster.inputs.dispatch import as_new_rows, is_lazy
from graphcluster.inputs.source import Source
from graphcluster.options import check_cluster_count, check_count, is_integer
from graphcluster.pipeline.hot_spots import hot_spots
from graphcluster.pipeline.subsets import divide
from graphcluster.refine import membership
from graphcluster.refine.rows import RowLabeller, RowStrengths
from graphcluster.sites.sites import CondensedSites, PointSites, Sites
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix, compact, inverse, members
from graphcluster.support.atomic import StrPath
from graphcluster.support.phrases import counted, listing
from graphcluster.support.runtime import using_threads
from graphcluster.views.columns import ColumnUse, column_uses
from graphcluster.views.network import row_graph, to_networkx, unique_ids
from graphcluster.views.profiles import sample_rows

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from graphcluster.views.summary import Summary

_ALTERNATIVES = 5


class Result:
    """Clusters, numbered from the largest, and the hierarchy that they were cut from.

    Attributes:
        labels: the cluster of each row or node, in the input's order; -1 is noise.
        n_clusters: the number of clusters, noise aside.
        changes: after `matched_to`, the clusters that are new, gone, split or joined.
        metadata: a JSON-able dictionary of the caller's own, which `save` keeps.
    """

    def __init__(
        self,
        model: pipeline.Model,
        cut: Cut,
        is_outlier: Mask | None = None,
        unsplit: Ints | None = None,
    ) -> None:
        """`unsplit` has each site's cluster before any `split`."""
        self.model, self.metadata = model, dict[str, Any]()
        self.splits, self.site_labels, self._is_outlier = *cut, is_outlier
        self._unsplit = unsplit
        self.changes: Changes | None = None
        self._label_rows()

    def _label_rows(self) -> None:
        sites, weights = self.model.sites, self.source.sample_weight
        if isinstance(sites, CondensedSites):
            labels = self._labeller().label_fitted(self.source.points, sites)
        else:
            labels = self._labels_with_noise()[sites.of_row]
            if len(rows := self._weightless_rows) and self.source.points is not None:
                labels[rows] = self._labeller().label_new(self.source.points[rows])
        labels += 1  # in place, as there may be many millions
        numbers = self._number_by_size(np.bincount(labels, weights, self.site_labels.max() + 2))
        self.labels: Ints = numbers.take(labels, out=labels, mode="clip")

    @property
    def _weightless_rows(self) -> Ints:
        weights = self.source.sample_weight
        return np.flatnonzero([] if weights is None else weights == 0)

    def _labels_with_noise(self) -> Ints:
        """For each site."""
        if self._is_outlier is None:
            return self.site_labels
        return np.where(self._is_outlier, -1, self.site_labels)

    def _number_by_size(self, counts: Ints) -> Ints:
        """Put the largest cluster first, and break ties by their first sites.

        Takes the count of each old label from -1 up, and returns its new number.
        """
        first_sites, sizes = np.unique(self.site_labels, return_index=True)[1], counts[1:]
        numbers = inverse(np.lexsort((first_sites, -sizes)))
        self.n_clusters, self.site_labels = int(np.count_nonzero(sizes)), numbers[self.site_labels]
        self._n_numbers = self.n_clusters  # more, once clusters are gone
        return np.append(-1, numbers)

    @classmethod
    def at(cls, model: pipeline.Model, n_clusters: int | None) -> Result:
        """Cut a model at `n_clusters`, or at its best level."""
        n_distinct = model.sites.graph.n_nodes
        if n_clusters is not None and n_clusters > n_distinct:
            warnings.warn(
                f"n_clusters={n_clusters}, but the data has only {n_distinct} distinct "
                f"row{'s' * (n_distinct > 1)}: returning that many clusters",
                stacklevel=3,
            )
            n_clusters = n_distinct
        cut = pipeline.cut(model, n_clusters)
        if model.options.finds_hot_spots:
            return cls(model, *hot_spots(model, cut, n_clusters))
        return cls(model, cut, pipeline.find_outliers(model, cut.labels, n_clusters))

    def __repr__(self) -> str:
        sizes = self.sizes[self.sizes > 0].tolist()
        noise = len(self.source.ids) - sum(sizes)
        whole = counted(sum(sizes) + noise, "row" if self.source.network is None else "node")
        shown = " of " * bool(sizes) + ", ".join(map(str, sizes[:8])) + ", ..." * (len(sizes) > 8)
        left_out = f"; {noise} noise" * (noise > 0)
        return (
            f"<{type(self).__name__}: {whole} in {counted(len(sizes), 'cluster')}{shown}{left_out}>"
        )

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def source(self) -> Source:
        """The data that was clustered, with its ids and column names."""
        return self.model.source

    @property
    def hierarchy(self) -> Hierarchy:
        """Every merge of sub-clusters, with its score."""
        return self.model.hierarchy

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows with each label."""
        return np.bincount(self.labels + 1, minlength=self._n_numbers + 1)[1:]

    @cached_property
    def subclusters(self) -> Ints:
        """Each row's label after partitioning: a leaf of `hierarchy`."""
        return self.model.parts[self.model.sites.of_row]

    @cached_property
    def communities(self) -> list[set[Any]]:
        """One set of the caller's ids for each cluster. Noise is in none."""
        ids = unique_ids(self.source)
        groups = members(self.labels + 1)[1:]
        return [{ids[row] for row in group.tolist()} for group in groups if len(group)]

    @cached_property
    def modularity(self) -> float:
        """Weighted modularity Q on `graph`; each noise row counts as a cluster of its own.

        Exact M-Chameleon has no neighbour graph, so it reports Q on its complete graph.
        """
        exact = self.model.own_modularity(self.n_clusters)
        if exact is not None and self._unsplit is None:
            return exact
        return self.row_graph.modularity(self.labels)

    @cached_property
    def strengths(self) -> Floats:
        """How firmly each row belongs to its cluster, from 0 to 1. Noise has 0."""
        sites = self.model.sites
        strengths = membership.strengths(sites, self.site_labels)[sites.of_row]
        return np.where(self.labels < 0, 0, strengths)

    @property
    def alternatives(self) -> list[int]:
        """Other cluster counts worth a `cut(n)`, the most promising first."""
        most = self.source.n_rows // self.model.options.min_size
        counts = [n for n in ranked_counts(self.hierarchy) if n != self.n_clusters and n <= most]
        return counts[:_ALTERNATIVES]

    def cut(self, n_clusters: int) -> Result:
        """The result that fitting with `n_clusters` gives, from the hierarchy already built."""
        self.source.check_unchanged()
        options = self.model.options
        count = check_cluster_count(n_clusters, self.source.n_rows, options.min_size)
        with using_threads(options.n_jobs):
            result = self.at(self._model_for(count), count)
        result.metadata = dict(self.metadata)
        return result

    def _model_for(self, n_clusters: int | None) -> pipeline.Model:
        model = self.model
        if not pipeline.suits(self.source, n_clusters):
            return pipeline.first_model(self.source, model.options, n_clusters)
        return pipeline.model_for(self.source, model.options, model.space, n_clusters, model)

    def split(self, cluster: int, n: int | None = None) -> Result:
        """Divide one cluster into `n`, or into as many as it shows and at least two.

        The other clusters keep their members. All are numbered afresh from the largest, unless
        the numbers came from `matched_to`.
        """
        self.source.check_unchanged()
        check_count("n", n)
        if not is_integer(cluster) or not 0 <= cluster < len(self.sizes) or not self.sizes[cluster]:
            raise ValueError(
                f"there is no cluster {cluster!r}, only {listing(np.flatnonzero(self.sizes))}"
            )
        own, options = np.flatnonzero(self._labels_with_noise() == cluster), self.model.options
        if n == 1:
            raise ValueError("n=1 is not valid: a cluster is split into two or more")
        if (n or 2) > len(own) or (n or 2) * options.min_size > self.model.sites.masses[own].sum():
            raise ValueError(
                f"cluster {cluster} cannot be split into {n or 2}: it has "
                f"{counted(len(own), 'distinct point')}, and min_cluster_size is {options.min_size}"
            )
        with using_threads(options.n_jobs):
            pieces, labels = divide(self.model, own, n), self.site_labels.copy()
            labels[own] = np.where(pieces > 0, labels.max() + pieces, cluster)
            unsplit = self.site_labels if self._unsplit is None else self._unsplit
            result = type(self)(
                self.model, Cut(self.splits, compact(labels)), self._is_outlier, unsplit
            )
        result.metadata = dict(self.metadata)
        if self.changes is None:
            return result
        ends = result._labels_with_noise(), self._labels_with_noise(), self.model.sites.masses
        return result._renumbered(*match(*ends, result.n_clusters, self.sizes), self._n_numbers)

    def matched_to(self, earlier: Result) -> Result:
        """The same clusters, with the numbers of the `earlier` ones that they continue.

        Its `changes` say which are new, gone, split or joined. New ones get numbers that were
        never used, and those of clusters that are gone stay free.
        """
        if not isinstance(earlier, Result):
            raise ValueError(f"matched_to needs an earlier Result, not a {type(earlier).__name__}")
        labels, before, weights = labels_side_by_side(self, earlier)
        present = np.flatnonzero(self.sizes)
        labels = np.where(labels < 0, -1, np.searchsorted(present, labels))
        found, changes = match(labels, before, weights, len(present), earlier.sizes)
        numbers = np.zeros(len(self.sizes), np.int64)
        numbers[present] = found
        return self._renumbered(numbers, changes, len(earlier.sizes))

    def _some_rows(self) -> tuple[Any, Ints, Floats]:
        """In the caller's terms, with their labels and weights."""
        self.source.check_unchanged()
        rows, weights = sample_rows(self.labels, COMPARED_ROWS), self.source.sample_weight
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        return as_given(self.source, rows), self.labels[rows], weights

    def _renumbered(self, numbers: Ints, changes: Changes, n_earlier: int) -> Result:
        result = type(self).__new__(type(self))
        result.model, result.splits, result.metadata = self.model, self.splits, dict(self.metadata)
        result._is_outlier, result._unsplit = self._is_outlier, self._unsplit
        result.n_clusters, result.changes = self.n_clusters, changes
        result._n_numbers = max(n_earlier, int(numbers.max(initial=-1)) + 1)
        # Groups that are all noise come after the clusters.
        noise = result._n_numbers + np.arange(max(0, self.site_labels.max() + 1 - len(numbers)))
        result.site_labels = np.append(numbers, noise)[self.site_labels]
        result._take_rows_from(self, numbers)
        return result

    def _take_rows_from(self, other: Result, numbers: Ints) -> None:
        self.labels = np.append(numbers, -1)[other.labels]

    def stability(self, n_resamples: int = 5) -> Floats:
        """For each cluster, from 0 to 1, how well it comes back when the data is resampled.

        Each resample is a fit of 60% of the rows, or of a graph with 80% of its edges. A cluster
        scores its Jaccard index with the best match among the groups that have real borders,
        scaled so that 0 is no better than matching all the data.
        """
        check_count("n_resamples", n_resamples)
        with using_threads(self.model.options.n_jobs):
            found = stability(
                self.model, self.site_labels, self._labels_with_noise() >= 0, n_resamples or 1
            )
        return np.pad(found, (0, len(self.sizes)))[: len(self.sizes)]

    def predict(self, points: Any) -> Any:
        """Labels for new points, by the clustered points nearest to them; lazy for Dask input."""
        return self._for_new_rows(points, lambda: self._labeller().label_new, np.int64)

    def predict_strengths(self, points: Any) -> Any:
        """How firmly each new point belongs, from 0 (unlike anything fitted, or noise) to 1."""

        def work() -> Callable[[Matrix], Floats]:
            if self._is_outlier is None:
                return self._strengths().of
            return partial(_unless_noise, self._strengths(), self._labeller())

        return self._for_new_rows(points, work, np.float64)

    def _for_new_rows(
        self, rows: Any, work: Callable[[], Callable[[Matrix], Any]], dtype: Any
    ) -> Any:
        if self.source.points is None:
            raise ValueError("predict needs a result fitted on points, not on a graph or a matrix")
        if is_lazy(rows):
            from graphcluster.distributed.result import predict_lazily

            return predict_lazily(self, rows, work(), dtype)
        with using_threads(self.model.options.n_jobs):
            return work()(self._as_points(rows))

    def _as_points(self, rows: Any) -> Matrix:
        points = as_new_rows(rows, self.source)
        check_points(points, self.model.options.metric, self.source.point_names)
        return points

    def _labeller(self) -> RowLabeller:
        assert isinstance(self.model.sites, PointSites)
        options, groups = self.model.options, self._unsplit
        votes = self.model.refine and options.min_size == 1 and not options.finds_hot_spots
        groups = self.site_labels if groups is None else groups
        return RowLabeller(
            self.model.sites, self.site_labels, self._is_outlier, groups if votes else None
        )

    def _strengths(self) -> RowStrengths:
        assert isinstance(sites := self.model.sites, PointSites)
        return RowStrengths(sites, self.site_labels, membership.strengths(sites, self.site_labels))

    @cached_property
    def _row_sites(self) -> Sites:
        """Sites for every distinct row, which the fit did not need if it was condensed."""
        self.source.check_unchanged()
        if not isinstance(self.model.sites, CondensedSites) and not len(self._weightless_rows):
            return self.model.sites
        with using_threads(self.model.options.n_jobs):
            source = replace(self.source, sample_weight=None)
            return pipeline.make_sites(source, self.model.options, self.model.space)

    @cached_property
    def row_graph(self) -> Graph:
        """The weighted graph as CSR arrays over the rows, in the input's order."""
        return row_graph(self._row_sites)

    @cached_property
    def graph(self) -> nx.Graph:
        """The weighted, undirected graph, with `cluster` and `subcluster` on each node."""
        columns = {"cluster": self.labels, "subcluster": self.subclusters}
        return to_networkx(self.source, self._row_sites, **columns)

    @cached_property
    def cluster_graph(self) -> nx.Graph:
        """One node for each cluster, with its `size`; an edge's `weight` is the cut between two."""
        import networkx as nx

        network = nx.Graph()
        sizes = self.sizes.tolist()
        network.add_nodes_from(
            (cluster, {"size": size}) for cluster, size in enumerate(sizes) if size
        )
        edges = (column.tolist() for column in self.row_graph.contract(self.labels + 1).edges())
        network.add_weighted_edges_from(
            (tail - 1, head - 1, weight) for tail, head, weight in zip(*edges, strict=True) if tail
        )
        return network

    @property
    def columns(self) -> pd.DataFrame:
        """How each column of a table was used, and its share in what sets the clusters apart."""
        from graphcluster.views.columns import as_frame

        if self.source.table is None:
            raise AttributeError("columns needs a result fitted on a table")
        return as_frame(self.column_uses)

    @cached_property
    def column_uses(self) -> list[ColumnUse]:
        """The rows of `columns`, or none if the data was no table."""
        self.source.check_unchanged()
        if (table := self.source.table) is None:
            return []
        options = self.model.options
        return column_uses(
            table, self._table_labels(), options.metric, pipeline.scaling(self.source, options)
        )

    def _cluster_means(self) -> Floats:
        """Of the rows' own values; NaN where a cluster has none."""
        self.source.check_unchanged()
        from graphcluster.views.traits import cluster_sums

        source = self.source
        sums, counts = cluster_sums(
            source.values, self.labels, len(self.sizes), source.sample_weight
        )
        return sums / np.where(counts > 0, counts, np.nan)

    def _table_labels(self) -> Ints:
        return self.labels

    def annotate(self, graph: Any, attribute: str = "cluster") -> None:
        """Write each cluster onto the caller's own NetworkX graph, igraph graph or AnnData."""
        annotate(graph, self.source.ids, self.labels, attribute)

    def summary(self, about: Any = None) -> Summary:
        """Each cluster's name, size, separation, typical members, and what sets it apart.

        `about` is a table, or a list of texts, with a row for each that was clustered. The
        clusters are then described by it, and not by the clustered data.
        """
        self.source.check_unchanged()
        from graphcluster.views.summary import Summary

        return Summary(self, self._side_table(about))

    def _side_table(self, about: Any) -> pd.DataFrame | None:
        if about is None:
            return None
        from graphcluster.views.about import side_table

        return side_table(about, self.source.ids)

    def plot(self, kind: str = "clusters", *, ax: Any = None, path: StrPath | None = None) -> Any:
        """Draw the "clusters", "stages", "dendrogram" or "scores" with Matplotlib."""
        self.source.check_unchanged()
        from graphcluster.views.plots import plot

        return plot(self, kind, ax=ax, path=path)

    def write_html(self, path: StrPath, about: Any = None) -> None:
        """Write a self-contained page for exploring the clusters. `about` is as for `summary`."""
        self.source.check_unchanged()
        from graphcluster.writers.explorer import write_html

        write_html(self, path, self._side_table(about))

    def write_graphml(self, path: StrPath) -> None:
        """Write the graph, with clusters, positions and colours."""
        self.source.check_unchanged()
        from graphcluster.writers.graphml import write_graphml

        write_graphml(self, path)

    def write_cluster_graph(self, path: StrPath) -> None:
        """Write `cluster_graph` as GraphML."""
        self.source.check_unchanged()
        from graphcluster.writers.graphml import write_cluster_graph

        write_cluster_graph(self, path)

    def write_hierarchy(self, path: StrPath) -> None:
        """Write the hierarchy as Newick or JSON, by the extension."""
        from graphcluster.writers.trees import write_hierarchy

        write_hierarchy(self, path)

    def save(self, path: StrPath) -> None:
        """Write a file that `graphcluster.load` reads."""
        self.source.check_unchanged()
        from graphcluster.saved import save

        save(self, path)


def _unless_noise(strengths: RowStrengths, labeller: RowLabeller, rows: Matrix) -> Floats:
    return strengths.of(rows) * (labeller.label_new(rows) >= 0)
