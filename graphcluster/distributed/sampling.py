"""Samples that depend on the rows alone, not on their order or on how they are chunked.

Each row is hashed, and a sample is the distinct rows with the lowest hashes.
"""

from functools import partial

import dask.array as da
import numpy as np

from graphcluster.distributed.chunks import fold
from graphcluster.support.arrays import block_rows
from graphcluster.support.runtime import kernel, map_blocks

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


def row_hashes(rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint64)

    def hash_block(span: slice) -> None:
        floats = np.add(rows[span], 0.0, dtype=np.float64, order="C")  # -0.0 becomes 0.0
        _mix(floats.view(np.uint64), hashes[span])

    map_blocks(hash_block, len(rows), 8 * block_rows(rows))
    return hashes


@kernel
def _mix(words: np.ndarray, hashes: np.ndarray) -> None:
    """Feeds each row's words through the SplitMix64 generator."""
    for row in range(words.shape[0]):
        mixed = np.uint64(0)
        for column in range(words.shape[1]):
            mixed += words[row, column] + np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            mixed ^= mixed >> np.uint64(31)
        hashes[row] = mixed
