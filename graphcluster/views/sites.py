"""A result seen on its sites, which are few even when the rows are millions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphcluster.arrays import Ints

if TYPE_CHECKING:
    from graphcluster.result import Result


def site_labels(result: Result) -> Ints:
    """The cluster of each site. An outlier has the cluster that it lies nearest to."""
    return result._site_labels


def row_noun(result: Result) -> str:
    return "row" if result.model.sites.is_spatial and result.source.network is None else "node"
