"""The result for Dask data: whatever has a value for each row is a lazy Dask array."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np

from graphcluster import pipeline, progress
from graphcluster.arrays import Ints, Mask
from graphcluster.condense.points import nearest_sites
from graphcluster.distributed.chunks import as_dask_rows, checked, fold, map_rows
from graphcluster.distributed.condense import sites_from_chunks
from graphcluster.inputs.source import Source, as_new_rows
from graphcluster.options import Options, check_cluster_count
from graphcluster.refine import membership
from graphcluster.refine.rows import RowLabeller
from graphcluster.result import Path, Result, numbers_by_size
from graphcluster.runtime import using_threads
from graphcluster.sites.sites import Sites


def _needs_every_row(name: str) -> Any:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            f"{name} needs every row at once, which a result for Dask data never holds: "
            "use labels, or cluster a sample in memory"
        )

    return refuse


class LazyResult(Result):
    """A `Result` that holds only the sites, and labels the rows when they are computed.

    Attributes:
        sizes: the number of rows in each cluster.
    """

    def __init__(
        self, model: pipeline.Model, site_labels: Ints, is_outlier: Mask | None = None
    ) -> None:
        self.model, self.metadata = model, {}
        self.site_labels, self._is_outlier = site_labels, is_outlier
        sizes = self._count_rows()
        self.site_labels = numbers_by_size(site_labels, sizes)[site_labels]
        self.sizes: Ints = -np.sort(-sizes[sizes > 0])
        self.n_clusters = len(self.sizes)

    def _count_rows(self) -> Ints:
        """Rows follow their sites, except at borders and as noise: only those need a pass."""
        sites, labels = self.model.sites, self.site_labels
        has_border = (labels[sites.graph.tails] != labels[sites.graph.indices]).any()
        if self._has_rows and (has_border or self._is_outlier is not None):
            progress.stage("counting")
            count = partial(_count_labels, self._labeller(), int(labels.max()) + 1)
            return fold(self._rows, count, partial(np.sum, axis=0))
        masses = sites.masses if self._is_outlier is None else sites.masses * ~self._is_outlier
        return np.bincount(labels, masses).astype(np.int64)

    def __repr__(self) -> str:
        return self._describe(self.sizes.tolist(), len(self.source.ids) - int(self.sizes.sum()))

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
        return map_rows(self._rows, self._labeller().label_new, np.int64)

    @cached_property
    def subclusters(self) -> Any:
        return self._by_nearest_site(self.model.parts)

    @cached_property
    def strengths(self) -> Any:
        strengths = np.minimum(membership.strengths(self.model.sites, self.site_labels), 1)
        per_row = self._by_nearest_site(strengths)
        return per_row if self._is_outlier is None else per_row * (self.labels >= 0)

    def _by_nearest_site(self, values: np.ndarray) -> Any:
        space, index = self.model.sites.space, self.model.sites.index
        assert space is not None
        return map_rows(
            self._rows, lambda rows: values[nearest_sites(rows, space, index)[0]], values.dtype
        )

    @cached_property
    def modularity(self) -> float:
        """Weighted modularity Q on the graph of the sites."""
        return self.model.sites.graph.modularity(self.site_labels)

    def cut(self, n_clusters: int) -> Result:
        model, options, source = self.model, self.model.options, self.source
        count = check_cluster_count(n_clusters, len(source.ids), options.min_size)
        if not self._has_rows:  # their shape still decides how many sites a cut needs
            shape = len(source.ids), np.shape(source.data)[1]
            source = replace(source, points=np.broadcast_to(np.nan, shape))
        with using_threads(options.n_jobs):
            model = pipeline.model_for(source, options, count, model, self._make_sites)
            result = LazyResult.at(replace(model, source=self.source), count)
        result.metadata = dict(self.metadata)
        return result

    def _make_sites(self, source: Source, options: Options, budget: int | None) -> Sites:
        sites = self.model.sites
        assert sites.space is not None
        if self._has_rows:
            return sites_from_chunks(sites.space, source, options, budget)
        if (budget or np.inf) > (sites.budget or np.inf):
            raise ValueError("so many clusters need the rows, which a saved result does not hold")
        return sites

    def plot(self, kind: str = "clusters", *, ax: Any = None, path: Path | None = None) -> Any:
        if kind in ("clusters", "stages"):
            _needs_every_row(f"the plot of {kind}")()
        return super().plot(kind, ax=ax, path=path)

    def write_hierarchy(self, path: Path) -> None:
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


def _count_labels(labeller: RowLabeller, n_clusters: int, rows: np.ndarray) -> Ints:
    return np.bincount(labeller.label_new(rows) + 1, minlength=n_clusters + 1)[1:]


def predict_lazily(result: Result, points: Any) -> Any:
    """Lazy labels for a Dask collection, from any result that was fitted on dense points."""
    source, metric = result.source, result.model.options.metric
    labeller, columns = result._labeller(), source.columns
    if hasattr(points, "columns") and columns is not None and list(points.columns) != columns:
        import pandas as pd

        as_new_rows(pd.DataFrame(0, [0], points.columns), source)  # names a missing column
        points = points[list(columns)]
    rows = as_dask_rows(points)
    as_new_rows(np.zeros((1, rows.shape[1])), source)  # a wrong width is refused now, not later
    return map_rows(rows, lambda new: labeller.label_new(checked(new, metric, columns)), np.int64)
