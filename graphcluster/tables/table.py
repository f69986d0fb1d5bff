"""A table that is being clustered: its columns, its cells and its preparation."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphcluster.support.arrays import Floats
from graphcluster.support.hashing import row_hashes
from graphcluster.support.runtime import single_threaded_blas
from graphcluster.tables.columns import Column, used
from graphcluster.tables.preparation import Preparation, plain_preparation, weighted_preparation
from graphcluster.tables.sample import Sample


@dataclass(frozen=True, eq=False)
class CodedTable:
    columns: list[Column]  # all of them, in the table's order
    cells: np.ndarray  # of the used columns; for Dask data, of a sample of the rows
    counts: Floats | None = None  # the rows that each row of `cells` stands for
    preparation: Preparation | None = None
    most_clusters: int | None = None  # if the weights make some different rows the same
    is_weighted: bool = False

    @property
    def used(self) -> list[Column]:
        return used(self.columns)

    def points(self, cells: np.ndarray) -> np.ndarray:
        assert self.preparation is not None
        return self.preparation.points(cells, self.used)

    def plain(self, metric: str, in_degrees: bool = False) -> CodedTable:
        """Prepared with the numbers as they are. Places `in_degrees` are turned into radians."""
        with single_threaded_blas:
            preparation = plain_preparation(self._sample(), self.used, metric, in_degrees)
        return replace(self, preparation=preparation, is_weighted=False)

    def weighted(self) -> CodedTable:
        """Prepared so that each column counts for as much as it says."""
        sample = self._sample()
        with single_threaded_blas:  # or the result would depend on the number of threads
            preparation = weighted_preparation(sample, self.used)
        n_distinct = len(np.unique(row_hashes(preparation.points(sample.cells, self.used))))
        most = n_distinct if n_distinct < len(sample.cells) else None
        return replace(self, preparation=preparation, most_clusters=most, is_weighted=True)

    def needs_every_column(self, n_clusters: int | None) -> bool:
        """Whether so many clusters can only be had from columns that say nothing."""
        return self.most_clusters is not None and (n_clusters or 0) > self.most_clusters

    def _sample(self) -> Sample:
        return Sample.of(self.cells, self.counts)
