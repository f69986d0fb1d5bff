"""Spreading the rows of a table over the steps that its discrete columns leave between them.

A gap that a single cell accounts for then closes. One on which several columns agree stays open.
"""

from typing import NamedTuple

import numpy as np

from graphcluster.support.arrays import Floats, Ints

_FEWEST_POINTS = 2000  # with fewer distinct rows, identical ones are spread as several points


class Spread(NamedTuple):
    points: Floats
    masses: Floats
    owners: Ints  # the site that each point came from, in ascending order


def spread_points(points: Floats, masses: np.ndarray, blur: Floats) -> Spread:
    """Move the rows at each site at random, by about the step that one cell can cause."""
    copies = count_copies(masses)
    owners = np.repeat(np.arange(len(points)), copies)
    noise = np.random.default_rng(0).normal(size=(len(owners), len(blur)))
    moved = points[owners] + np.einsum("ij,jk->ik", noise, blur)
    return Spread(moved, (masses / copies)[owners], owners)


def count_copies(masses: np.ndarray) -> Ints:
    spare = max(0, _FEWEST_POINTS - len(masses)) / masses.sum()
    return np.minimum(1 + masses * spare, np.maximum(masses, 1)).astype(np.int64)
