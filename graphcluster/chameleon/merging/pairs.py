"""What a strategy sees: statistics of many pairs of clusters at once."""

import numpy as np

from graphcluster.chameleon.merging.clusters import BORDER, EDGES, SADDLE, WEIGHT, Clusters
from graphcluster.chameleon.sites.sites import NeighborSites, Sites
from graphcluster.support.arrays import Floats, Ints


class Pairs:
    """Arrays over m pairs of clusters, each computed only when it is read.

    A statistic of the pair has shape (m,). A statistic of each cluster has a plural name and
    shape (2, m), so `a, b = pairs.sizes` gives the two sides.
    """

    def __init__(self, clusters: Clusters, ids: Ints, links: Floats | None = None) -> None:
        self._clusters, self._known_links = clusters, links
        self.separations = np.empty(0)
        """For the merges of a whole tree, once they are known: what `Strategy.separation` gave."""
        self.ids = ids
        """Cluster ids: sub-clusters come first, and each merge takes the next number."""

    @classmethod
    def of(cls, clusters: Clusters, links: Floats) -> "Pairs":
        return cls(clusters, links.T[:2].astype(np.int64, order="C"), links)

    def __len__(self) -> int:
        return self.ids.shape[1]

    @property
    def _links(self) -> Floats:
        if self._known_links is None:
            self._known_links = self._clusters.links_between(self.ids[0, 0], self.ids[1])
        return self._known_links

    @property
    def sites(self) -> Sites:
        """The nodes of the graph that is being clustered."""
        return self._clusters.sites

    @property
    def subclusters(self) -> Ints:
        """The sub-cluster of each site."""
        return self._clusters.parts

    @property
    def subcluster_means(self) -> Floats:
        return self._clusters.means[: self._clusters.n_leaves]

    @property
    def offsets(self) -> Floats:
        """From the mean of the first cluster to that of the second, in `sites.coordinates`."""
        means = self._clusters.means.take(self.ids, axis=0)
        return means[1] - means[0]

    @property
    def squared_distance(self) -> Floats:
        """Between the two means, in units of the distance between neighbours; 0 for a graph."""
        offsets = self.offsets
        return np.einsum("ij,ij->i", offsets, offsets)

    @property
    def cut_weight(self) -> Floats:
        """The total weight of the edges between the two."""
        return self._links[:, WEIGHT].copy()

    @property
    def cut_edges(self) -> Floats:
        """The number of edges between the two."""
        return self._links[:, EDGES].copy()

    @property
    def mean_weight(self) -> Floats:
        """The mean weight of the edges between the two."""
        return self.cut_weight / np.maximum(self.cut_edges, 1)

    @property
    def sizes(self) -> Floats:
        """Rows in each cluster."""
        return self._clusters.sizes.take(self.ids)

    @property
    def volumes(self) -> Floats:
        """The sum of weighted degrees in each cluster."""
        return self._clusters.volumes.take(self.ids)

    @property
    def total_volume(self) -> float:
        """The sum of weighted degrees in the whole graph."""
        return self._clusters.total_volume

    @property
    def inner_weights(self) -> Floats:
        """The total weight of the edges inside each cluster."""
        return self._clusters.inner_weights[self.ids]

    @property
    def inner_edges(self) -> Floats:
        """The number of edges inside each cluster."""
        return self._clusters.inner_edges[self.ids]

    @property
    def widths(self) -> Floats:
        """The heaviest cut that each cluster has closed: an estimate of its cross-section."""
        return self._clusters.widths[self.ids]

    @property
    def bisections(self) -> tuple[Floats, Floats]:
        """The total and the mean weight of the edges cut by a min-cut bisection of each cluster."""
        return self._clusters.bisections(self.ids)

    @property
    def ri(self) -> Floats:
        """Relative interconnectivity; infinite if neither cluster has an edge to cut."""
        return _ratio(2 * self.cut_weight, self.bisections[0].sum(axis=0))

    @property
    def rc(self) -> Floats:
        """Relative closeness; infinite if neither cluster has an edge to cut."""
        sizes, inner_means = self.sizes, self.bisections[1]
        return _ratio(self.mean_weight * sizes.sum(axis=0), (sizes * inner_means).sum(axis=0))

    @property
    def modularity_gain(self) -> Floats:
        """The change in weighted modularity Q that merging would bring."""
        a, b = self.volumes / self.total_volume
        return 2 * (self.cut_weight / self.total_volume - a * b)

    @property
    def closeness(self) -> Floats:
        """The cut, over what the degrees alone would give."""
        volumes = np.maximum(self.volumes, 1e-300)
        return self.cut_weight / volumes[0] / volumes[1] * self.total_volume

    @property
    def is_spatial(self) -> bool:
        """Whether the graph joins nearest neighbours. If not, all spacings are 0."""
        return isinstance(self.sites, NeighborSites)

    @property
    def border_spacing(self) -> Floats:
        """The mean log distance between neighbouring points along the border."""
        return self._links[:, BORDER].copy()

    @property
    def saddle_spacing(self) -> Floats:
        """As `border_spacing`, on the densest stretch of the border."""
        return self._links[:, SADDLE].copy()

    @property
    def dimension(self) -> float:
        """The points' intrinsic dimension: it turns a log spacing into a log density."""
        return self.sites.dimension if isinstance(self.sites, NeighborSites) else 2.0

    @property
    def mean_spacings(self) -> Floats:
        """The mean log distance between neighbouring points in each cluster."""
        return self._clusters.spacing_sums.take(self.ids) / np.maximum(self.volumes, 1e-300)

    @property
    def peak_spacings(self) -> Floats:
        """The mean log distance between neighbouring points in each cluster's densest part."""
        return self._clusters.peak_spacings.take(self.ids)

    @property
    def valley(self) -> Floats:
        """The log ratio of the spacing on the border to that at the lower density peak."""
        peaks = self.peak_spacings
        return self._links[:, BORDER] - np.maximum(peaks[0], peaks[1])


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.where(top > 0, np.inf, 0.0), where=bottom > 0)
