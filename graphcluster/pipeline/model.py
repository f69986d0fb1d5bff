"""What passes from the fit to the cut."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcluster.chameleon.hierarchy.tree import Hierarchy
from graphcluster.chameleon.sites.networks import sites_from_network
from graphcluster.chameleon.sites.sites import PointSites, Sites
from graphcluster.data.inputs.source import Source
from graphcluster.data.inputs.space import Space
from graphcluster.pipeline.options import Options, make_strategy
from graphcluster.support.arrays import Ints


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a fit learns, up to the cut."""

    source: Source
    options: Options
    sites: Sites
    parts: Ints  # each site's sub-cluster
    hierarchy: Hierarchy
    refine: bool
    skip_strays: bool
    subdivided_for: int | None = None  # set if the model was made finer for this one count
    known_learnt: Sites | None = None

    @cached_property
    def learnt(self) -> Sites:
        """The sites as the strategy sees them. A saved result does not hold these."""
        return self.known_learnt or make_strategy(self.options.merge).learn(self.sites)

    @cached_property
    def linked(self) -> Sites:
        """The sites whose graph is shown: for a network with features, the caller's own nodes."""
        return self.sites if self.source.coordinates is None else sites_from_network(self.source)

    @property
    def space(self) -> Space | None:
        return self.sites.space if isinstance(self.sites, PointSites) else None

    def own_modularity(self, n_clusters: int) -> float | None:
        """Q on the strategy's own graph, if it has one and a cut is just a level of the tree."""
        details = self.hierarchy.details
        departs = self.refine or self.skip_strays or self.options.noise or self.options.min_size > 1
        gains = details.get("Q gain", np.empty(0))
        if departs or not len(gains) or self.source.coordinates is not None:
            return None
        n_merges = self.hierarchy.n_leaves - n_clusters
        return float(details["Q"][0] - gains[0] + gains[:n_merges].sum())
