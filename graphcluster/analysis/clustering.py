"""A model cut into clusters: the value that analyses, views, writers and saved files work on."""

import warnings
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from graphcluster import pipeline
from graphcluster.chameleon.hierarchy.cut import Cut, best_count, ranked_counts
from graphcluster.chameleon.hierarchy.matching import Changes, match
from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.refine import membership
from graphcluster.chameleon.refine.rows import RowLabeller, RowStrengths
from graphcluster.chameleon.sites.sites import CondensedSites, PointSites, Sites
from graphcluster.data.inputs.guidance import Known, Start
from graphcluster.data.inputs.source import PointSource, Source, read_only
from graphcluster.graph.csr import Graph
from graphcluster.pipeline.options import check_cluster_count, check_range
from graphcluster.pipeline.subsets import hot_spots
from graphcluster.strategies.default.mixture import RowMemberships, edge_shares, led_by
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix, inverse, is_sparse, majority
from graphcluster.support.runtime import using_threads
from graphcluster.support.text import counted

_ALTERNATIVES = 5


@dataclass(eq=False, repr=False)
class Clustering:
    """The cluster of each site and of each row, and the model that they were cut from."""

    model: pipeline.Model
    splits: Ints  # the merges that were undone
    site_labels: Ints  # an outlier has the cluster that it lies nearest to
    is_outlier: Mask | None = None  # for each site, if noise was asked for
    unsplit: Ints | None = None  # each site's cluster before any `split` or `join`
    row_labels: Ints | None = None  # None for Dask data, whose rows are never held
    sizes: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # rows with each label
    changes: Changes | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)  # those that the caller gave
    known: Known | None = None
    start: Start | None = None
    pinned: Ints | None = None  # rows whose labels were given, and are not those of their sites

    def __post_init__(self) -> None:
        self.row_labels, self.sizes = read_only(self.row_labels), read_only(self.sizes)
        self.metadata, self.names = copy(self.metadata), dict(self.names)  # shared with no other

    @classmethod
    def at(
        cls, model: pipeline.Model, n_clusters: int | None, known: Known | None, start: Start | None
    ) -> Self:
        """Cut a model at `n_clusters`, or at its best level."""
        n_distinct = model.sites.graph.n_nodes
        if n_clusters is not None and n_clusters > n_distinct:
            fewer = f"but the data has only {counted(n_distinct, 'distinct row')}"
            message = f"n_clusters={n_clusters}, {fewer}: returning that many clusters"
            warnings.warn(message, stacklevel=3)
            n_clusters = n_distinct
        cut = pipeline.cut(model, n_clusters)
        if not known and not start:
            if model.options.finds_hot_spots:
                return cls.of(model, *hot_spots(model, cut, n_clusters))
            return cls.of(model, cut, pipeline.find_outliers(model, cut.labels, n_clusters))
        labels, given = pipeline.steer(model, cut.labels, n_clusters, known, start)
        is_outlier = pipeline.find_outliers(model, labels, n_clusters or labels.max() + 1)
        result = cls.of(model, Cut(cut.splits, labels), is_outlier)
        numbers = majority(labels, result.site_labels)
        result = result.with_rows(np.where(given < 0, result.labels, numbers[given]))
        if start:
            before, weights = np.where(start.is_new, -1, start.clusters), np.ones(len(given))
            found = match(result.labels, before, weights, len(result.sizes), start.sizes)
            result = result.renumbered(*found, len(start.sizes), start.names)
        else:
            result = result.renumbered(inverse(np.argsort(-result.sizes, kind="stable")), None, 0)
        if known:
            clusters = majority(known.classes, result.labels[known.rows]).tolist()
            kept = {c: name for c, name in result.names.items() if name not in known.labels}
            result.names = kept | dict(zip(clusters, known.labels, strict=True))
        return replace(result, known=known, start=start)

    def with_rows(self, labels: Ints) -> Self:
        """A copy with these row labels. A row whose label differs from its site's is pinned."""
        slots = replace(self, pinned=None)._rows_by_slot()[0]
        assert slots is not None
        pinned = np.flatnonzero(labels != slots - 1)
        result = replace(self, row_labels=labels, pinned=pinned if len(pinned) else None)
        if len(pinned) and isinstance(self.model.sites, CondensedSites):  # with their copies
            labels = result.labeller().label_fitted(self.source.located, self.model.sites)
        sizes = np.bincount(labels + 1, minlength=len(self.sizes) + 1)[1:]
        return replace(result, row_labels=labels, sizes=sizes)

    @classmethod
    def of(cls, model: pipeline.Model, cut: Cut, is_outlier: Mask | None) -> Self:
        """Label the rows, and number the clusters from the largest; ties go by the first site."""
        slots, counts, weights = cls(model, *cut, is_outlier)._rows_by_slot()
        order = np.lexsort((np.unique(cut.labels, return_index=True)[1], -weights[1:]))
        numbers = inverse(order)
        if slots is not None:  # in place, as there may be many millions
            np.append(-1, numbers).take(slots, out=slots, mode="clip")
        sizes = np.trim_zeros(counts[1:][order], "b").astype(np.int64)
        return cls(model, cut.splits, numbers[cut.labels], is_outlier, None, slots, sizes)

    def _rows_by_slot(self) -> tuple[Ints | None, np.ndarray, np.ndarray]:
        """Each row's slot, which is its label + 1; then the rows and the weight in each slot."""
        sites, source = self.model.sites, self.source
        if isinstance(sites, CondensedSites):
            slots = self.labeller().label_fitted(source.located, sites)
        else:
            slots = self.site_labels_with_noise[sites.of_row]
            if len(rows := self._weightless_rows) and isinstance(source, PointSource):
                slots[rows] = self.labeller().label_new(source.points[rows])
        slots += 1
        counts = np.bincount(slots, minlength=self.site_labels.max() + 2)
        if source.sample_weight is None:
            return slots, counts, counts
        return slots, counts, np.bincount(slots, source.sample_weight, len(counts))

    def renumbered(
        self, numbers: Ints, changes: Changes | None, n_earlier: int, names: Any = None
    ) -> Self:
        """A copy in which cluster c is `numbers[c]`. Numbers below `n_earlier` stay reserved.

        A cluster keeps its own name, or else takes that of its new number from `names`.
        """
        own = {int(numbers[c]): name for c, name in sorted(self.names.items(), reverse=True)}
        taken = set(numbers[self.sizes > 0].tolist())
        n_numbers = max(n_earlier, int(numbers.max(initial=-1)) + 1)
        # Groups that are all noise come after the clusters.
        noise = n_numbers + np.arange(max(0, self.site_labels.max() + 1 - len(numbers)))
        rows = self.row_labels
        return replace(
            self,
            site_labels=np.append(numbers, noise)[self.site_labels],
            row_labels=None if rows is None else np.append(numbers, -1)[rows],
            sizes=np.bincount(numbers, self.sizes, n_numbers).astype(np.int64),
            changes=changes,
            names={c: name for c, name in {**(names or {}), **own}.items() if c in taken},
        )

    def cut(self, n_clusters: int | tuple[int, int]) -> Self:
        """The result that fitting with `n_clusters` gives, from the hierarchy already built."""
        self.source.check_unchanged()
        options, counts = self.model.options, check_range(n_clusters)
        count = None if counts else n_clusters
        count = check_cluster_count(count, self.source.n_rows, options.min_size)
        with using_threads(options.n_jobs):
            result = self.at(self._model_for(count), count, self.known, self.start)
        return replace(result.within(counts), metadata=self.metadata)

    def within(self, counts: tuple[int, int] | None) -> Self:
        """This result if its count is in the range `counts`, or else the best cut that is."""
        if counts is None or counts[0] <= self.n_clusters <= counts[1]:
            return self
        least = max(counts[0], min(self.possible_counts.start, counts[1]))
        most = min(counts[1], self.possible_counts.stop - 1)
        if self.start:  # as few changes as the range allows
            return self.cut(int(np.clip(self.n_clusters, least, max(least, most))))
        return self.cut(best_count(self.hierarchy, least, most))

    def _model_for(self, n_clusters: int | None) -> pipeline.Model:
        model = self.model
        if not pipeline.suits(self.source, n_clusters):
            return pipeline.first_model(self.source, model.options, n_clusters)
        return pipeline.model_for(self.source, model.options, model.space, n_clusters, model)

    @property
    def source(self) -> Source:
        """The data that was clustered, with its ids and column names."""
        return self.model.source

    @property
    def point_source(self) -> PointSource:
        """The source, for what only points or a table can do."""
        if not isinstance(self.source, PointSource):
            raise ValueError("predict needs a result fitted on points, not on a graph or a matrix")
        return self.source

    @property
    def hierarchy(self) -> Hierarchy:
        """Every merge of sub-clusters, with its score."""
        return self.model.hierarchy

    @property
    def labels(self) -> Ints:
        """The cluster of each row or node, in the input's order; -1 is noise."""
        assert self.row_labels is not None
        return self.row_labels

    @property
    def n_clusters(self) -> int:
        """The number of clusters, noise aside."""
        return int(np.count_nonzero(self.sizes))

    @property
    def name_column(self) -> dict[str, np.ndarray]:
        """Each row's `cluster_name`, for an output. There is no column if no cluster has a name."""
        return {"cluster_name": self.names_of(self.labels)} if self.names else {}

    def names_of(self, labels: Ints) -> np.ndarray:
        """The name that each label was given, or an empty text."""
        names = [self.names.get(cluster, "") for cluster in range(len(self.sizes) + 1)]
        return np.array(names, object)[labels]

    @cached_property
    def subclusters(self) -> Ints:
        """Each row's label after partitioning: a leaf of `hierarchy`."""
        return read_only(self._by_site(self.model.parts))

    @cached_property
    def strengths(self) -> Floats:
        """How firmly each row belongs to its cluster, from 0 to 1. Noise has 0."""
        strengths = self._by_site(membership.strengths(self.model.sites, self.site_labels))
        return read_only(strengths if self.is_outlier is None else strengths * (self.labels >= 0))

    def _by_site(self, values: np.ndarray) -> np.ndarray:
        return values[self.model.sites.of_row]

    @cached_property
    def modularity(self) -> float:
        """Weighted modularity Q on `graph`; each noise row counts as a cluster of its own.

        Exact M-Chameleon has no neighbour graph, so it reports Q on its complete graph.
        """
        exact = self.model.own_modularity(self.n_clusters) if self.unsplit is None else None
        return self.row_graph.modularity(self.labels) if exact is None else exact

    @property
    def alternatives(self) -> list[int]:
        """Other cluster counts worth a `cut(n)`, the most promising first."""
        own, possible = self.n_clusters, self.possible_counts  # each may cost a pass over the rows
        counts = [n for n in ranked_counts(self.hierarchy) if n in possible and n != own]
        return counts[:_ALTERNATIVES]

    @property
    def possible_counts(self) -> range:
        """The numbers of clusters that `known` and `min_cluster_size` allow."""
        least = len(self.known.labels) if self.known else 1
        return range(least, self.source.n_rows // self.model.options.min_size + 1)

    @property
    def site_labels_with_noise(self) -> Ints:
        labels = self.site_labels
        return labels if self.is_outlier is None else np.where(self.is_outlier, -1, labels)

    @property
    def unedited_labels(self) -> Ints:
        """Each site's cluster before any `split` or `join`. `predict` keeps using these borders."""
        return self.site_labels if self.unsplit is None else self.unsplit

    @property
    def table_labels(self) -> Ints:
        """For the rows that a table holds: all of them, or for Dask data a sample."""
        if self.row_labels is not None:
            return self.row_labels
        return self.labeller().label_new(self.point_source.as_points(self.source.data))

    @cached_property
    def row_sites(self) -> Sites:
        """A site for every distinct row, even if the fit condensed the rows into fewer."""
        self.source.check_unchanged()
        if self.source.coordinates is not None:
            return self.model.linked
        if not isinstance(self.model.sites, CondensedSites) and not len(self._weightless_rows):
            return self.model.sites
        with using_threads(self.model.options.n_jobs):
            source = replace(self.source, sample_weight=None)
            return pipeline.make_sites(source, self.model.options, self.model.space)

    @cached_property
    def row_graph(self) -> Graph:
        """The weighted graph as CSR arrays over the rows, in the input's order."""
        return self.row_sites.over_rows(self.row_sites.graph.weights, 1.0)

    @property
    def _weightless_rows(self) -> Ints:
        weights = self.source.sample_weight
        return np.flatnonzero([] if weights is None else weights == 0)

    def labeller(self) -> RowLabeller:
        """Labels new rows, and rows that were condensed, from the sites around them."""
        assert isinstance(sites := self.model.sites, PointSites)
        options = self.model.options
        votes = self.model.refine and options.min_size == 1 and not options.finds_hot_spots
        groups = self.unedited_labels if votes else None
        labeller = RowLabeller(sites, self.site_labels, self.is_outlier, groups)
        if self.pinned is not None and not is_sparse(points := self.source.located):
            labeller.pin(points[self.pinned], self.labels[self.pinned])
        return labeller

    @cached_property
    def memberships(self) -> Matrix:
        """A sparse matrix of each row's probability of belonging to each cluster."""
        with using_threads(self.model.options.n_jobs):
            if isinstance(self.source, PointSource):
                self.source.check_unchanged()
                shares = self._row_memberships.of(self.source.points)
            else:
                shares = edge_shares(self.row_graph, self.labels, len(self.sizes))
        is_known = np.isin(np.arange(len(self.labels)), self.known.rows if self.known else [])
        return led_by(shares, self.labels, is_known)

    @cached_property
    def _row_memberships(self) -> RowMemberships:
        assert isinstance(sites := self.model.sites, PointSites)
        return RowMemberships(sites, self.site_labels, len(self.sizes))

    def row_strengths(self) -> RowStrengths:
        """Measures how firmly new rows belong to their clusters."""
        assert isinstance(sites := self.model.sites, PointSites)
        return RowStrengths(sites, self.site_labels, membership.strengths(sites, self.site_labels))
