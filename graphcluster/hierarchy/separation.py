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
            neck = np.log((merges.widths.min(axis=0) + T.w0) / (merges.cut_weight + T.w0))
            evidence = neck + T.slam * merges.valley - T.tau
        else:
            expected = merges.volumes.prod(axis=0) / merges.total_volume
            evidence = np.log(expected / merges.cut_weight)
    return np.where(merges.cut_weight > 0, np.minimum(evidence, _CERTAIN), _CERTAIN)
