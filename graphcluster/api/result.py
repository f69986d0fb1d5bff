"""What users get from a fit: a clustering, and everything that can be done with it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.analysis.continuity import COMPARED_ROWS, Sample, labels_side_by_side
from graphcluster.analysis.validity import stability
from graphcluster.api.hints import About, AnnData, DaskCollection, Network, Points
from graphcluster.chameleon.hierarchy.matching import match
from graphcluster.data.inputs.dispatch import annotate, is_lazy
from graphcluster.data.inputs.new_rows import RowJob
from graphcluster.data.inputs.source import TableSource
from graphcluster.outputs.views.rows import cluster_links, id_sets, to_networkx
from graphcluster.outputs.views.traits import ColumnUse, cluster_sums, uses_in
from graphcluster.pipeline.options import check_count, is_integer
from graphcluster.pipeline.subsets import divide
from graphcluster.strategies.default.mixture import led_by
from graphcluster.support.arrays import Floats, Ints, Matrix, inverse, sample_rows
from graphcluster.support.atomic import StrPath
from graphcluster.support.runtime import using_threads
from graphcluster.support.text import counted, listing

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.axes import Axes

    from graphcluster.outputs.views.summary import Summary

PlotKind = Literal["clusters", "stages", "dendrogram", "scores"]
Panels: TypeAlias = "Axes | np.ndarray"


class Result(Clustering):
    """Clusters, numbered from the largest, and the hierarchy that they were cut from.

    Attributes:
        labels: the cluster of each row or node, in the input's order; -1 is noise. Like the
            other arrays of a result it is read-only, so edit a `copy()`.
        n_clusters: the number of clusters, noise aside.
        sizes: the number of rows with each label.
        names: the names that clusters were given, by `rename` or `known`.
        changes: after `matched_to` or `start`, the clusters that are new, gone, split or joined.
        metadata: a JSON-able dictionary of the caller's own, which `save` keeps.

    Example:
        >>> result = gc.cluster(nx.ring_of_cliques(4, 5))
        >>> result
        <Result: 20 nodes in 4 clusters of 5, 5, 5, 5>
        >>> {0, 1, 2, 3, 4} in result.communities
        True
        >>> result.cut(2).n_clusters
        2
    """

    def __repr__(self) -> str:
        sizes = self.sizes[self.sizes > 0].tolist()
        noise = len(self.source.ids) - sum(sizes)
        rows = counted(len(self.source.ids), self.source.noun)
        details = f" of {listing(sizes)}" * bool(sizes) + f"; {noise} noise" * (noise > 0)
        return f"<{type(self).__name__}: {rows} in {counted(len(sizes), 'cluster')}{details}>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @cached_property
    def communities(self) -> list[set[Hashable]]:
        """One set of the caller's ids for each cluster. Noise is in none."""
        return id_sets(self.source, self.labels)

    @cached_property
    def graph(self) -> nx.Graph:
        """The weighted, undirected graph, with `cluster` and `subcluster` on each node."""
        columns = {"cluster": self.labels, "subcluster": self.subclusters} | self.name_column
        return to_networkx(self.source, self.row_sites, **columns)

    @cached_property
    def cluster_graph(self) -> nx.Graph:
        """One node for each cluster, with its `size`; an edge's `weight` is the cut between two."""
        import networkx as nx

        network, sizes = nx.Graph(), enumerate(self.sizes.tolist())
        network.add_nodes_from((cluster, {"size": size}) for cluster, size in sizes if size)
        nx.set_node_attributes(network, self.names, "name")
        edges = zip(*(column.tolist() for column in cluster_links(self)), strict=True)
        network.add_weighted_edges_from(edges)
        return network

    @property
    def columns(self) -> pd.DataFrame:
        """How each column of a table was used, and its share in what sets the clusters apart."""
        if not isinstance(self.source, TableSource):
            raise AttributeError("columns needs a result fitted on a table")
        self.source.check_unchanged()
        import pandas as pd

        return pd.DataFrame(uses_in(self), columns=ColumnUse._fields).set_index("column")

    def split(self, cluster: int, n: int | None = None) -> Result:
        """Divide one cluster into `n` pieces. With no `n`, the count is chosen, and is at least 2.

        The largest piece keeps the cluster's number and name, and the others get new numbers.
        """
        self.source.check_unchanged()
        check_count("n", n)
        self._check_exist(cluster)
        own, options = np.flatnonzero(self.site_labels_with_noise == cluster), self.model.options
        if n == 1:
            raise ValueError("n=1 is not valid: a cluster is split into two or more")
        if (n or 2) > len(own) or (n or 2) * options.min_size > self.model.sites.masses[own].sum():
            raise ValueError(
                f"cluster {cluster} cannot be split into {n or 2}: it has "
                f"{counted(len(own), 'distinct point')}, and min_cluster_size is {options.min_size}"
            )
        with using_threads(options.n_jobs):
            pieces, labels = divide(self.model, own, n), self.site_labels.copy()
            pieces = inverse(np.argsort(-np.bincount(pieces, self.model.sites.masses[own])))[pieces]
            first_new, n_new = len(self.sizes), int(pieces.max())
            labels[labels >= first_new] += n_new  # groups that are all noise come last
            labels[own] = np.where(pieces > 0, first_new + pieces - 1, cluster)
            result = replace(self, site_labels=labels, unsplit=self.unedited_labels, pinned=None)
            slots, counts, _ = result._rows_by_slot()
            sizes = np.pad(counts[1:], (0, first_new))[: first_new + n_new].astype(np.int64)
            result = replace(result, sizes=sizes)
            if slots is None:
                return result
            is_moved = (self.labels == cluster) & (slots > first_new)
            return result.with_rows(np.where(is_moved, slots - 1, self.labels))

    def join(self, *clusters: int) -> Result:
        """Make two or more clusters one, with the lowest of their numbers.

        The other clusters keep their numbers, so the labels may then have gaps.
        """
        self._check_exist(*clusters)
        if len(set(clusters)) < 2:
            raise ValueError("join needs two or more different clusters, as in join(0, 3)")
        numbers = np.arange(len(self.sizes))
        numbers[list(clusters)] = min(clusters)
        edited = replace(self, unsplit=self.unedited_labels)
        return edited.renumbered(numbers, self.changes, len(self.sizes))

    def rename(self, names: Mapping[int, str]) -> Result:
        """Give clusters names, which the summary, the outputs and the saved file then use."""
        if not isinstance(names, Mapping):
            raise ValueError("rename needs a mapping from clusters to names, as in {0: 'regulars'}")
        self._check_exist(*names)
        given = {int(cluster): str(name) for cluster, name in names.items()}
        return replace(self, names=self.names | given)

    def _check_exist(self, *clusters: int) -> None:
        present = np.flatnonzero(self.sizes)
        if absent := [each for each in clusters if not is_integer(each) or each not in present]:
            raise ValueError(f"there is no cluster {absent[0]!r}, only {listing(present)}")

    def matched_to(self, earlier: Result) -> Result:
        """The same clusters, with the numbers of the `earlier` ones that they continue.

        Its `changes` say which are new, gone, split or joined. No number is ever used again.
        """
        if not isinstance(earlier, Result):
            raise ValueError(f"matched_to needs an earlier Result, not a {type(earlier).__name__}")
        labels, before, weights = labels_side_by_side(self, earlier, self._sample)
        present = np.flatnonzero(self.sizes)
        labels = np.where(labels < 0, -1, np.searchsorted(present, labels))
        found, changes = match(labels, before, weights, len(present), earlier.sizes)
        numbers = np.zeros(len(self.sizes), np.int64)
        numbers[present] = found
        return self.renumbered(numbers, changes, len(earlier.sizes), earlier.names)

    def _sample(self) -> Sample:
        self.source.check_unchanged()
        rows, weights = sample_rows(self.labels, COMPARED_ROWS), self.source.sample_weight
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        return self.point_source.as_given(rows), self.labels[rows], weights

    def stability(self, n_resamples: int = 5) -> Floats:
        """For each cluster, from 0 to 1, how well it comes back when the data is resampled.

        Each resample is a fit of 70% of the rows, or of 70% of a graph's edges. A cluster scores
        its overlap (the Jaccard index) with the most similar new cluster, corrected for chance.
        """
        check_count("n_resamples", n_resamples)
        with using_threads(self.model.options.n_jobs):
            return stability(self, n_resamples or 1)

    @overload
    def predict(self, points: DaskCollection) -> Any: ...
    @overload
    def predict(self, points: Points) -> Ints: ...
    def predict(self, points: Points | DaskCollection) -> Any:
        """Labels for new points, by the clustered points nearest to them; lazy for Dask input."""
        return self._run(self._job(), points)

    @overload
    def predict_strengths(self, points: DaskCollection) -> Any: ...
    @overload
    def predict_strengths(self, points: Points) -> Floats: ...
    def predict_strengths(self, points: Points | DaskCollection) -> Any:
        """How firmly each new point belongs, from 0 (unlike anything fitted, or noise) to 1."""
        job, strengths, has_noise = self._job(), self.row_strengths(), self.is_outlier is not None

        def work(rows: Matrix) -> Floats:
            return strengths.of(rows) * (job.work(rows) >= 0 if has_noise else 1)

        return self._run(replace(job, work=work, dtype=np.float64, discounts_gaps=True), points)

    def predict_memberships(self, points: Points) -> Matrix:
        """A sparse matrix of each new point's probability of belonging to each cluster."""
        if is_lazy(points):
            raise ValueError("predict_memberships does not work with Dask data: use predict")
        job = self._job()

        def work(rows: Matrix) -> Matrix:
            shares = self._row_memberships.of(rows)
            return led_by(shares, job.work(rows), np.zeros(rows.shape[0], bool))

        return self._run(replace(job, work=work), points)

    def _job(self) -> RowJob:
        fitted = self.point_source.without_rows()
        return RowJob(self.labeller().label_new, fitted, self.model.options.metric, np.int64)

    def _run(self, job: RowJob, rows: Any) -> Any:
        if is_lazy(rows):
            from graphcluster.pipeline.distributed.fit import predict_lazily

            return predict_lazily(job, rows)
        with using_threads(self.model.options.n_jobs):
            return job(rows)

    def _cluster_sums(self) -> Floats:
        self.source.check_unchanged()
        source = self.source
        return cluster_sums(source.data, self.labels, len(self.sizes), source.sample_weight)

    def annotate(self, graph: Network | AnnData, attribute: str = "cluster") -> None:
        """Write each cluster onto the caller's own NetworkX graph, igraph graph or AnnData."""
        annotate(graph, self.source.ids, self.labels, attribute)

    def summary(self, about: About | None = None) -> Summary:
        """Each cluster's name, size, separation, typical members, and what sets it apart.

        `about` is a table, or a list of texts, with a row for each that was clustered. The
        clusters are then described by it, and not by the clustered data.
        """
        self.source.check_unchanged()
        from graphcluster.outputs.views.summary import Summary

        return Summary(self, self._side_table(about))

    def _side_table(self, about: About | None) -> Any:
        if about is None:
            return None
        from graphcluster.outputs.views.about import side_table

        return side_table(about, self.source.ids)

    def plot(
        self, kind: PlotKind = "clusters", *, ax: Panels | None = None, path: StrPath | None = None
    ) -> Panels:
        """Draw the "clusters", "stages", "dendrogram" or "scores" with Matplotlib.

        Returns the Axes, or for "stages" an array of three; `ax` is of the same kind.
        """
        from graphcluster.outputs.views.plots import plot

        return plot(self, kind, ax, path)

    def write_html(self, path: StrPath, about: About | None = None) -> None:
        """Write a self-contained page for exploring the clusters. `about` is as for `summary`."""
        from graphcluster.outputs.writers.explorer import write_html

        write_html(self, path, self._side_table(about))

    def write_graphml(self, path: StrPath) -> None:
        """Write the graph, with clusters, positions and colours."""
        from graphcluster.outputs.writers.graphml import write_graphml

        write_graphml(self, path)

    def write_cluster_graph(self, path: StrPath) -> None:
        """Write `cluster_graph` as GraphML."""
        from graphcluster.outputs.writers.graphml import write_cluster_graph

        write_cluster_graph(self, path)

    def write_hierarchy(self, path: StrPath) -> None:
        """Write the hierarchy as Newick or JSON, by the extension."""
        from graphcluster.outputs.writers.trees import write_hierarchy

        write_hierarchy(self, path)

    def save(self, path: StrPath) -> None:
        """Write a file that `graphcluster.load` reads."""
        self.source.check_unchanged()
        from graphcluster.outputs.saved import save

        save(self, path)
