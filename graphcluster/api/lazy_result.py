"""The result for Dask data: whatever has a value for each row is a lazy array, or a Series."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from graphcluster import pipeline
from graphcluster.analysis.continuity import COMPARED_ROWS, Sample
from graphcluster.api.result import PlotKind, Result
from graphcluster.chameleon.sites.condense import nearest_sites
from graphcluster.chameleon.sites.sites import CondensedSites, PointSites, Sites, budget_of
from graphcluster.data.inputs.dispatch import is_lazy
from graphcluster.data.inputs.source import Source, TableSource
from graphcluster.data.inputs.space import Space
from graphcluster.outputs.views.traits import cluster_sums
from graphcluster.pipeline.distributed.chunks import fold, map_rows
from graphcluster.pipeline.distributed.condense import sample_rows, sites_from_chunks
from graphcluster.pipeline.distributed.fit import LazyTable, first_model, predict_lazily
from graphcluster.pipeline.options import Options
from graphcluster.support import progress
from graphcluster.support.arrays import Floats
from graphcluster.support.atomic import StrPath


class LazyResult(Result):
    """A `Result` that holds only the sites, and labels the rows when they are computed."""

    def _rows_by_slot(self) -> tuple[None, np.ndarray, np.ndarray]:
        sites, n_slots = self.model.sites, int(self.site_labels.max()) + 2
        if is_lazy(self.source) and isinstance(sites, CondensedSites):
            progress.stage("counting")
            label = self.labeller().label_new
            counts = _total(self._rows, lambda rows: np.bincount(label(rows) + 1, None, n_slots))
        else:
            counts = np.bincount(self.site_labels_with_noise + 1, sites.masses, n_slots)
        return None, counts, counts

    def _sample(self) -> Sample:
        if isinstance(source := self.source, TableSource) and source.table.counts is not None:
            rows = source.as_given(np.arange(len(source.data)))
            return rows, self.table_labels, source.table.counts
        rows = sample_rows(self._rows, COMPARED_ROWS)
        return rows, self.predict(rows), np.ones(len(rows))

    def _repr_html_(self) -> Any:
        return None  # notebooks then show the repr

    @property
    def _rows(self) -> Any:
        if not is_lazy(self.source):
            raise ValueError("a saved result for Dask data holds no rows: pass them to predict")
        return self.point_source.points

    @cached_property
    def labels(self) -> Any:  # type: ignore[override]
        """Each row's cluster, in the chunks or partitions of the input."""
        return self._for_each_row(self.labeller().label_new, np.int64)

    def _for_each_row(self, work: Callable[[Any], np.ndarray], dtype: Any) -> Any:
        if isinstance(self.source, LazyTable) and self.source.frame is not None:
            return predict_lazily(replace(self._job(), work=work, dtype=dtype), self.source.frame)
        return map_rows(self._rows, work, dtype)

    def _cluster_sums(self) -> Floats:
        rows = self.source.cells if isinstance(self.source, LazyTable) else self._rows
        as_points = self.point_source.without_rows().as_points
        label, count = self.labeller().label_new, len(self.sizes)
        return _total(rows, lambda cells: cluster_sums(cells, label(as_points(cells)), count, None))

    def _by_site(self, values: np.ndarray) -> Any:
        assert isinstance(sites := self.model.sites, PointSites)
        space, index = sites.space, sites.search
        return self._for_each_row(
            lambda rows: values[nearest_sites(rows, space, index)[0]], values.dtype
        )

    @cached_property
    def modularity(self) -> float:
        """Weighted modularity Q on the graph of the sites."""
        return self.model.sites.graph.modularity(self.site_labels)

    def _model_for(self, n_clusters: int | None) -> pipeline.Model:
        source, earlier = self.point_source, self.model
        if is_lazy(self.source) and not pipeline.suits(source, n_clusters):
            return first_model(source, earlier.options, n_clusters)
        if not is_lazy(self.source):  # their shape still decides how many sites a cut needs
            shape = len(source.ids), np.shape(source.points)[1]
            source = replace(source, points=np.broadcast_to(np.nan, shape))
        model = pipeline.model_for(
            source, earlier.options, earlier.space, n_clusters, earlier, self._make_sites
        )
        return replace(model, source=self.source)

    def _make_sites(
        self, source: Source, options: Options, space: Space, budget: int | None
    ) -> Sites:
        if is_lazy(self.source):
            return sites_from_chunks(source, options, space, budget)
        if (budget or np.inf) > (budget_of(self.model.sites) or np.inf):
            raise ValueError("so many clusters need the rows, but a saved Dask result has none")
        return self.model.sites

    def plot(self, kind: PlotKind = "clusters", **where: Any) -> Any:
        if kind in ("clusters", "stages"):
            _refuse(f"the plot of {kind}")
        return super().plot(kind, **where)

    def write_hierarchy(self, path: StrPath) -> None:
        if str(path).lower().endswith(".json"):
            _refuse("the hierarchy as JSON, unlike Newick,")
        super().write_hierarchy(path)


def _total(rows: Any, work: Callable[[np.ndarray], np.ndarray]) -> Any:
    return fold(rows, work, partial(np.sum, axis=0))


def _refuse(name: str, *_: Any, **__: Any) -> Any:
    raise ValueError(
        f"{name} needs every row at once, which a result for Dask data never holds: "
        "use labels, or cluster a sample in memory"
    )


for _name in "communities", "graph", "row_graph", "cluster_graph", "memberships":
    setattr(LazyResult, _name, property(partial(_refuse, _name)))
for _name in "annotate", "summary", "write_html", "write_graphml", "write_cluster_graph":
    setattr(LazyResult, _name, partial(_refuse, _name))
