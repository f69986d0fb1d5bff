"""How clearly the two sides of each merge are apart, whichever strategy merged them."""

import numpy as np

from graphcluster.merging.pairs import Pairs
from graphcluster.support.arrays import Floats

_CERTAIN = 3.0
_THREAD = 1e-5  # of the weight that a row has inside its own group
_MOST_DIMENSIONS = 20
_MOST_LEAK = 0.35


def separation(merges: Pairs) -> Floats:
    """Above 0 for a real border, and below 0 for a line drawn through one cluster."""
    cut, smaller = merges.cut_weight, merges.sizes.min(axis=0)
    with np.errstate(all="ignore"):
        if merges.is_spatial:
            depth = density_ratio(merges, (merges.border_spacing + merges.saddle_spacing) / 2)
            # What chance reaches inside one Gaussian or uniform cluster: more for few points, and
            # in few dimensions.
            chance = 0.25 + 2 / merges.dimension + 3 / np.sqrt(smaller)
            evidence = neck(merges, floor=0.3) + depth - chance
            # Two scraps of one cluster may barely touch each other, but they leak on all sides.
            leak = (1 - 2 * merges.inner_weights / merges.volumes).max(axis=0)
            evidence = np.minimum(evidence, 2 * np.log(_MOST_LEAK / np.maximum(leak, 1e-9)))
        else:
            evidence = np.log(merges.volumes.prod(axis=0) / merges.total_volume / cut)
    # A knit group that hangs by a thread is as good as a component, however small.
    is_attached = cut > _THREAD * merges.inner_weights.min(axis=0) / smaller
    return np.where(is_attached, np.minimum(evidence, _CERTAIN).round(8), _CERTAIN)


def neck(merges: Pairs, floor: float) -> Floats:
    """The log ratio of the thinner side's cross-section to the cut between the two."""
    return np.log((merges.widths.min(axis=0) + floor) / (merges.cut_weight + floor))


def density_ratio(merges: Pairs, spacing: Floats) -> Floats:
    """The log ratio of the lower density peak to the density at a log `spacing`."""
    return min(merges.dimension, _MOST_DIMENSIONS) * (spacing - merges.peak_spacings.max(axis=0))
