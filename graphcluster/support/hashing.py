"""Hashes of rows: for samples that ignore the rows' order, and to see that none has changed."""

import zlib

import numpy as np

from graphcluster.support.arrays import block_rows
from graphcluster.support.runtime import kernel, map_blocks


def checksum(rows: np.ndarray) -> int:
    rows = rows.T if rows.flags.f_contiguous else rows
    step = max(1, 2**22 // rows.shape[1])
    sums = map_blocks(
        lambda span: zlib.crc32(np.ascontiguousarray(rows[span]).data), len(rows), step
    )
    return zlib.crc32(np.array(sums, np.uint32).data)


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
