"""A colour of its own for each cluster. Grey is kept for noise."""

from functools import cache

import numpy as np

from graphcluster.support.arrays import Ints

NOISE_COLOR = (184, 184, 184)
# The most distinct come first, as the largest clusters take them.
_PALETTE = (
    "2a6fbb", "f28a1e", "2fa35a", "d6333f", "8e5bc7", "1fbfcf", "e0c016",
    "f07cc0", "8a5530", "1b2f73", "9bd13c", "a3166e", "0b6660", "86b4f5",
    "ffab91", "737a12", "c9a5ee", "74dcb0", "6e1420", "e022d8",
)  # fmt: skip
_CHOSEN = 200  # beyond this many, no eye tells colours apart
_SENSITIVITY = np.array([2, 4, 3])  # of the eye to red, green and blue


def rgb(labels: Ints | list[int]) -> np.ndarray:
    """Red, green and blue from 0 to 255 for each label. Noise, which is -1, is grey."""
    # After the table, it is gone through again in slightly other shades.
    turns, places = np.divmod(np.asarray(labels, np.int64), _CHOSEN)
    colors = _colors()[places] ^ (turns[:, None] >> (0, 4, 8) & 15)
    return np.where(turns[:, None] < 0, NOISE_COLOR, colors).astype(np.uint8)


def hex_codes(labels: Ints | list[int]) -> list[str]:
    return ["#" + color.tobytes().hex() for color in rgb(labels)]


@cache
def _colors() -> Ints:
    """The palette, and then each time the colour that is least like all before it."""
    table = [np.frombuffer(bytes.fromhex(code), np.uint8).astype(int) for code in _PALETTE]
    grid = np.indices((15, 15, 15)).reshape(3, -1).T * 16 + 9
    spare = grid[(np.ptp(grid, axis=1) > 60) & (grid @ _SENSITIVITY < 9 * 190)]  # not grey or pale
    gaps = np.min([(spare - color) ** 2 @ _SENSITIVITY for color in table], axis=0)
    while len(table) < _CHOSEN:
        table.append(spare[gaps.argmax()])
        gaps = np.minimum(gaps, (spare - table[-1]) ** 2 @ _SENSITIVITY)
    return np.array(table)
