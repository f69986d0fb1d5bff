"""The default method. `strategies.CutAndValley` is its door; docs/method.md explains it."""

from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.strategies.default.networks import NetworkMethod
from graphcluster.strategies.default.points import PointMethod


def method_for(sites: Sites) -> PointMethod | NetworkMethod:
    """The one place that chooses between the method for points and the one for networks."""
    return PointMethod(sites) if isinstance(sites, NeighborSites) else NetworkMethod(sites)
