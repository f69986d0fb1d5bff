"""The result for Dask data: whatever has a value for each row is a lazy array, or a Series."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NoReturn
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from graphcluster import pipeline
from graphcluster.analysis.continuity import COMPARED_ROWS, as_given
from graphcluster.distributed.chunks import as_dask_rows, fold, is_frame, map_rows
from graphcluster.distributed.condense import sites_from_chunks
from graphcluster.distributed.sampling import sample_rows
from graphcluster.inputs.checks import check_points
from graphcluster.inputs.dispatch import as_new_rows
from graphcluster.inputs.frames import select
from graphcluster.inputs.source import Source
from graphcluster.inputs.space import Space
from graphcluster.options import Options
from graphcluster.refine import membership
from graphcluster.refine.rows import RowLabeller
from graphcluster.result import Result
from graphcluster.sites.condense import nearest_sites
from graphcluster.sites.sites import CondensedSites, PointSites, Sites, budget_of
from graphcluster.support import progress
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.atomic import StrPath
from graphcluster.support.runtime import using_threads
from graphcluster.views.traits import cluster_sums

Work = Callable[[Any], np.ndarray]  # gives a value for each row


def _needs_every_row(name: str) -> Any:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            f"{name} needs every row at once, which a result for Dask data never holds: "
            "use labels, or cluster a sample in memory"
        )

    return refuse


class LazyResult(Result):
    """A `Result` that holds only the sites, and labels the rows when they are computed."""

    def _label_rows(self) -> None:
        sites, n_labels = self.model.sites, int(self.site_labels.max()) + 2
        if self._has_rows and isinstance(sites, CondensedSites):
            progress.stage("counting")
            count = partial(_count_labels, self._labeller(), n_labels)
            counts = fold(self._rows, count, partial(np.sum, axis=0))
        else:
            counts = np.bincount(self._labels_with_noise() + 1, sites.masses, n_labels)
        self._number_by_size(counts)
        self.sizes = np.sort(counts[1:].astype(np.int64))[::-1][: self.n_clusters]

    def _take_rows_from(self, other: Result, numbers: Ints) -> None:
        self.sizes = np.bincount(numbers, other.sizes, self._n_numbers).astype(np.int64)

    def _some_rows(self) -> tuple[Any, Ints, Floats]:
        if (table := self.source.table) is not None and table.counts is not None:
            return (
                as_given(self.source, np.arange(len(table.cells))),
                self._table_labels(),
                table.counts,
            )
        rows = sample_rows(self._rows, COMPARED_ROWS)
        return rows, self.predict(rows), np.ones(len(rows))

    def _repr_html_(self) -> Any:
        return None  # notebooks then show the repr

    @property
    def _has_rows(self) -> bool:
        return hasattr(self.source.points, "__dask_graph__")

    @property
    def _rows(self) -> Any:
        if not self._has_rows:
            raise ValueError("a saved result for Dask data holds no rows: pass them to predict")
        return self.source.points

    @cached_property
    def labels(self) -> Any:  # type: ignore[override]
        """Each row's cluster, in the chunks or partitions of the input."""
        return self._for_each_row(self._labeller().label_new, np.int64)

    def _for_each_row(self, work: Work, dtype: Any) -> Any:
        if self.source.lazy_frame is None:
            return map_rows(self._rows, work, dtype)
        return predict_lazily(self, self.source.lazy_frame, work, dtype)

    @cached_property
    def subclusters(self) -> Any:
        return self._by_nearest_site(self.model.parts)

    @cached_property
    def strengths(self) -> Any:
        strengths = membership.strengths(self.model.sites, self.site_labels)
        per_row = self._by_nearest_site(strengths)
        return per_row if self._is_outlier is None else per_row * (self.labels >= 0)

    def _table_labels(self) -> Ints:
        """Of the sample that the table was prepared from."""
        assert (table := self.source.table) is not None
        return self._labeller().label_new(table.points(table.cells))

    def _cluster_means(self) -> Floats:
        rows, table = self._rows, self.source.table
        rows, label = (
            (table.lazy_cells, table.without_rows().points) if table else (rows, np.asarray)
        )
        labeller, count = self._labeller(), len(self.sizes)
        sums, counts = fold(
            rows,
            lambda cells: cluster_sums(cells, labeller.label_new(label(cells)), count, None),
            partial(np.sum, axis=0),
        )
        return sums / np.where(counts > 0, counts, np.nan)

    def _by_nearest_site(self, values: np.ndarray) -> Any:
        sites = self.model.sites
        assert isinstance(sites, PointSites)
        space, index = sites.space, sites.search
        return self._for_each_row(
            lambda rows: values[nearest_sites(rows, space, index)[0]], values.dtype
        )

    @cached_property
    def modularity(self) -> float:
        """Weighted modularity Q on the graph of the sites."""
        return self.model.sites.graph.modularity(self.site_labels)

    def _model_for(self, n_clusters: int | None) -> pipeline.Model:
        source, earlier = self.source, self.model
        if self._has_rows and not pipeline.suits(source, n_clusters):
            from graphcluster.distributed.fit import first_model

            return first_model(source, earlier.options, n_clusters)
        if not self._has_rows:  # their shape still decides how many sites a cut needs
            shape = len(source.ids), np.shape(source.points)[1]
            source = replace(source, points=np.broadcast_to(np.nan, shape))
        model = pipeline.model_for(
            source, earlier.options, earlier.space, n_clusters, earlier, self._make_sites
        )
        return replace(model, source=self.source)

    def _make_sites(
        self, source: Source, options: Options, space: Space, budget: int | None
    ) -> Sites:
        sites = self.model.sites
        if self._has_rows:
            return sites_from_chunks(source, options, space, budget)
        if (budget or np.inf) > (budget_of(sites) or np.inf):
            raise ValueError("so many clusters need the rows, which a saved result does not hold")
        return sites

    def plot(self, kind: str = "clusters", *, ax: Any = None, path: StrPath | None = None) -> Any:
        if kind in ("clusters", "stages"):
            _needs_every_row(f"the plot of {kind}")()
        return super().plot(kind, ax=ax, path=path)

    def write_hierarchy(self, path: StrPath) -> None:
        if str(path).lower().endswith(".json"):
            _needs_every_row("the hierarchy as JSON, unlike Newick,")()
        super().write_hierarchy(path)

    communities = property(_needs_every_row("communities"))  # type: ignore[assignment]
    graph = property(_needs_every_row("graph"))  # type: ignore[assignment]
    row_graph = property(_needs_every_row("row_graph"))  # type: ignore[assignment]
    cluster_graph = property(_needs_every_row("cluster_graph"))  # type: ignore[assignment]
    annotate = _needs_every_row("annotate")
    summary = _needs_every_row("summary")
    write_html = _needs_every_row("write_html")
    write_graphml = _needs_every_row("write_graphml")
    write_cluster_graph = _needs_every_row("write_cluster_graph")


def _count_labels(labeller: RowLabeller, n_labels: int, rows: np.ndarray) -> Ints:
    return np.bincount(labeller.label_new(rows) + 1, minlength=n_labels)


def predict_lazily(result: Result, points: Any, work: Work, dtype: Any) -> Any:
    """Lazy values for a Dask collection, from any result that was fitted on dense points."""
    source = result.source
    if is_frame(points):
        # A column of vectors is only spread once its partition is read.
        if source.columns is not None and not any(map(is_object_dtype, points.dtypes)):
            points = select(points, source.columns)
        # Unlike an array, a Series stays beside its rows however Dask reorders or regroups them.
        return points.map_partitions(
            _Partitionwise(_predictor(result, work), dtype), meta=(None, dtype)
        )
    rows = as_dask_rows(points)
    as_new_rows(np.zeros((1, rows.shape[1])), source)  # a wrong width is refused now, not later
    return map_rows(rows, _predictor(result, work), dtype)


class _Partitionwise:
    def __init__(self, predict: Work, dtype: Any) -> None:
        self._predict, self._dtype, self._name = predict, dtype, uuid4().hex

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        return pd.Series(self._predict(frame), frame.index, self._dtype)

    def __dask_tokenize__(self) -> str:
        return self._name  # spares Dask from hashing the sites


def predict_parts(result: Result, parts: Sequence[Any], work: Work, dtype: Any) -> Any:
    """The same for delayed DataFrames or arrays, with a chunk for each."""
    predict = dask.delayed(_predictor(result, work), traverse=False)
    return da.concatenate([da.from_delayed(predict(part), (np.nan,), dtype) for part in parts])


def _predictor(result: Result, work: Work) -> Work:
    """`work` on rows in the caller's terms, with no more of the result than a worker needs."""
    source, table = result.source, result.source.table
    no_points = np.empty((0, np.shape(source.points)[1]))
    fitted = Source((), no_points, source.columns, table=table and table.without_rows())
    return partial(_predict, work, fitted, result.model.options.metric)


def _predict(work: Work, fitted: Source, metric: str, rows: Any) -> np.ndarray:
    if not len(rows):
        return np.empty(0, np.int64)
    with using_threads(1):  # Dask runs the chunks side by side
        points = as_new_rows(rows, fitted)
        check_points(points, metric, fitted.point_names)
        return work(points)
