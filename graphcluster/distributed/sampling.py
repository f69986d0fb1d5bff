"""Samples that depend on the rows alone, not on their order or on how they are chunked.

Each row is hashed, and a sample is the distinct rows with the lowest hashes.
"""

from functools import partial

import dask.array as da
import numpy as np

from graphcluster.distributed.chunks import fold
from graphcluster.support.hashing import row_hashes

_HASHES = 2**64


def sample_rows(rows: da.Array, count: int) -> np.ndarray:
    """About `count` distinct rows, or all of them if they are fewer."""
    share = count / rows.shape[0]
    while True:
        highest = np.uint64(min(int(share * _HASHES), _HASHES - 1))
        sample = fold(rows, partial(_hashed_up_to, highest), _join)
        if share >= 1 or len(sample) >= count / 2:
            return sample
        share *= count / (len(sample) + 1)  # most rows are copies of others


def _hashed_up_to(highest: np.uint64, rows: np.ndarray) -> np.ndarray:
    return _join([rows[row_hashes(rows) <= highest]])


def _join(samples: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate(samples)
    return rows[np.unique(row_hashes(rows), return_index=True)[1]]
