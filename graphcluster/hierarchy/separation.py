"""How clearly the two sides of each merge are apart, whichever strategy merged them."""

import numpy as np

from graphcluster.arrays import Floats
from graphcluster.merging.pairs import Pairs
from graphcluster.tune import T

_CERTAIN = 3.0


def separation(merges: Pairs) -> Floats:
    """Above 0 for a real border, and below 0 for a line drawn through one cluster."""
    with np.errstate(all="ignore"):
        if merges.is_spatial:
            depth = density_ratio(merges, (1 - T.gs) * merges.border_spacing + T.gs * merges.saddle_spacing)
            evidence = neck(merges) + depth - T.gate - 4 / np.sqrt(merges.sizes.min(axis=0))
        else:
            expected = merges.volumes.prod(axis=0) / merges.total_volume
            evidence = np.log(expected / merges.cut_weight)
    return np.where(merges.cut_weight > 0, np.minimum(evidence, _CERTAIN), _CERTAIN)


def neck(merges: Pairs) -> Floats:
    """The log ratio of the thinner side's cross-section to the cut between the two."""
    return np.log((merges.widths.min(axis=0) + T.w0) / (merges.cut_weight + T.w0))


def density_ratio(merges: Pairs, spacing: Floats) -> Floats:
    """The log ratio of the lower density peak to the density at a log `spacing`."""
    return min(merges.dimension, 20) * (spacing - merges.peak_spacings.max(axis=0))
