"""The default method. `strategies.CutAndValley` is its door; docs/method.md explains it."""

from graphcluster.default.networks import NetworkRules
from graphcluster.default.points import PointRules
from graphcluster.sites.sites import NeighborSites, Sites


def rules_for(sites: Sites) -> PointRules | NetworkRules:
    """The method's rules for points, or for a network."""
    return PointRules(sites) if isinstance(sites, NeighborSites) else NetworkRules(sites)
