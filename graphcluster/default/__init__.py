"""The default method. `strategies.CutAndValley` is its door; docs/method.md explains it."""

from graphcluster.default.networks import NetworkMethod
from graphcluster.default.points import PointMethod
from graphcluster.sites.sites import NeighborSites, Sites


def method_for(sites: Sites) -> PointMethod | NetworkMethod:
    """The one place that chooses between the method for points and the one for networks."""
    return PointMethod(sites) if isinstance(sites, NeighborSites) else NetworkMethod(sites)
