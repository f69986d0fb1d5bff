"""Labelling rows from the labels of the sites: new rows, and rows that were condensed."""

import numpy as np

from graphcluster.chameleon.sites.condense import nearest_sites
from graphcluster.chameleon.sites.sites import CondensedSites, PointSites
from graphcluster.support.arrays import Floats, Ints, Mask, Matrix
from graphcluster.support.hashing import row_hashes
from graphcluster.support.runtime import kernel

UNFAMILIAR = 0.05  # the strength under which a row resembles nothing that was fitted
_STRAYING = 1.5  # times the length of a site's edges: a row farther from it is an outlier


class RowLabeller:
    """A row takes its nearest site's label. At a border, the sites around it vote.

    It holds no graph, as it is sent to Dask's workers.
    """

    def __init__(
        self, sites: PointSites, labels: Ints, is_outlier: Mask | None, voting_as: Ints | None
    ) -> None:
        """Sites vote for their group in `voting_as`: their cluster, before any split or join."""
        self._pins: tuple[np.ndarray, Ints] | None = None
        self._space, self._index, self._unit = sites.space, sites.search, sites.unit
        # In more dimensions the nearest site is a poorer guide, so more of them vote.
        self._n_voters = int(np.clip(4 * sites.dimension, 8, 24))
        self._labels, graph = labels, sites.graph
        self._groups = labels if voting_as is None else voting_as
        self._at_border = graph.weight_inside(self._groups) < 0.95 * graph.degrees
        self._at_border &= voting_as is not None
        self._reach: Floats | None = None  # a row farther from its site is an outlier
        if is_outlier is not None:
            self._reach = np.where(is_outlier, -1, _STRAYING * usual_lengths(sites))

    def pin(self, rows: Matrix, labels: Ints) -> None:
        """Give these dense rows, and any that equal them, these labels whatever the sites say."""
        keys, firsts = np.unique(row_hashes(self._space.embed(rows)), return_index=True)
        self._pins = keys, labels[firsts]

    def label_new(self, rows: Matrix) -> Ints:
        return self._label(rows, *nearest_sites(rows, self._space, self._index))

    def label_fitted(self, rows: Matrix, sites: CondensedSites) -> Ints:
        """As `label_new`, for the rows that were condensed, whose nearest sites are known."""
        return self._label(rows, sites.of_row, sites.row_distances)

    def _label(self, rows: Matrix, nearest: Ints, distances: Floats) -> Ints:
        labels = np.empty(len(nearest), np.int64)

        def label(span: slice) -> None:
            labels[span] = self._label_block(rows[span], nearest[span], distances[span])

        self._index.in_blocks(label, len(labels))
        return labels

    def _label_block(self, rows: Matrix, nearest: Ints, distances: Floats) -> Ints:
        labels, unsure = self._labels[nearest], np.flatnonzero(self._at_border[nearest])
        # A site keeps its own label, and a row whose distances overflow has no voters.
        unsure = unsure[(distances[unsure] > 1e-9 * self._unit) & (nearest[unsure] >= 0)]
        if len(unsure):
            voters = self._index.nearest(self._space.embed(rows[unsure]), self._n_voters)
            labels[unsure] = self._labels[_vote(*voters, self._groups)]
        if self._reach is not None:
            labels[distances > self._reach[nearest]] = -1
        if self._pins is None:
            return labels
        (keys, pinned), hashes = self._pins, row_hashes(self._space.embed(rows))
        places = np.searchsorted(keys, hashes).clip(0, len(keys) - 1)
        return np.where(keys[places] == hashes, pinned[places], labels)


class RowStrengths:
    """How firmly new rows belong: as firmly as their nearest sites, less how unusual they are."""

    def __init__(self, sites: PointSites, labels: Ints, strengths: Floats) -> None:
        self._space, self._index, self._strengths = sites.space, sites.search, strengths
        self._dimension, lengths = max(sites.dimension, 2), usual_lengths(sites)
        # An outlier's long edges must not make all that is near it look usual.
        order, counts = np.lexsort((lengths, labels)), np.bincount(labels)
        longest = lengths[order][(np.cumsum(counts) - 1 - counts // 10).clip(0)]
        self._reach = np.maximum(np.minimum(lengths, longest[labels]), 1e-9 * sites.unit)

    def of(self, rows: Matrix) -> Floats:
        nearest, familiarity = self.familiarity(rows)
        return self._strengths[nearest] * familiarity

    def familiarity(self, rows: Matrix) -> tuple[Ints, Floats]:
        """Each row's nearest site, and the density around the row as a share of the site's."""
        nearest, distances = nearest_sites(rows, self._space, self._index)
        reach = self._reach[nearest]
        return nearest, (reach / np.maximum(distances, reach)) ** self._dimension


def usual_lengths(sites: PointSites) -> Floats:
    """The mean length of each site's edges."""
    graph = sites.graph
    return sites.unit * graph.with_weights(sites.lengths).degrees / np.diff(graph.indptr).clip(1)


@kernel
def _vote(voters: Ints, distances: Floats, labels: Ints) -> Ints:
    """Votes fade with distance, to nothing at the farthest voter, so borders are smooth.

    Returns the nearest voter of the winning label.
    """
    winners, votes = np.empty(len(voters), np.int64), np.zeros(len(labels), np.float64)
    for row in range(len(voters)):
        count = voters.shape[1]
        while voters[row, count - 1] < 0:
            count -= 1
        most, farthest = -1.0, distances[row, count - 1]
        for place in range(count):
            votes[labels[voters[row, place]]] += (farthest - distances[row, place]) ** 2
        for candidate in voters[row, :count]:
            own, votes[labels[candidate]] = votes[labels[candidate]], 0
            if own > most * (1 + 1e-6):
                winners[row], most = candidate, own
    return winners
