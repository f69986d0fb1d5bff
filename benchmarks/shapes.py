"""Samplers of single shapes, from which labelled point sets are assembled."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

Vector = float | Sequence[float] | np.ndarray
Labelled = tuple[np.ndarray, np.ndarray]


def label(groups: Sequence[np.ndarray], noise: np.ndarray | None = None) -> Labelled:
    """Stack the groups under labels 1, 2, ..., and the noise under label 0."""
    parts = [groups[0][:0] if noise is None else noise, *groups]
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def on_background(rng: Generator, groups: Sequence[np.ndarray], share: float) -> Labelled:
    """Add `share` as many noise points, uniform over a box a little larger than the groups."""
    points = np.vstack(groups)
    margin = 0.05 * np.ptp(points, axis=0)
    size = (int(share * len(points)), points.shape[1])
    return label(groups, rng.uniform(points.min(0) - margin, points.max(0) + margin, size))


def blob(rng: Generator, n: int, centre: Vector, spread: Vector = 1.0) -> np.ndarray:
    return rng.normal(centre, spread, (n, np.size(centre)))


def box(rng: Generator, n: int, low: Vector, high: Vector) -> np.ndarray:
    return rng.uniform(low, high, (n, np.size(low)))


def polar(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def disc(rng: Generator, n: int, centre: Vector, radius: float) -> np.ndarray:
    return polar(radius * np.sqrt(rng.random(n)), rng.uniform(0, 2 * np.pi, n)) + centre


def arc(
    rng: Generator,
    n: int,
    centre: Vector,
    radius: float,
    spread: float,
    turns: tuple[float, float] = (0, 1),
) -> np.ndarray:
    """A ring, or the part of it between two fractions of a full turn."""
    return polar(rng.normal(radius, spread, n), 2 * np.pi * rng.uniform(*turns, n)) + centre


def spiral(rng: Generator, n: int, turns: float, phase: float, spread: float) -> np.ndarray:
    """An arm of even density whose radius grows by one each turn."""
    radius = np.sqrt(rng.uniform(0.3**2, (0.3 + turns) ** 2, n))
    return polar(radius, 2 * np.pi * (radius + phase)) + rng.normal(0, spread, (n, 2))


def wave(rng: Generator, n: int, start: Vector, length: float, spread: float) -> np.ndarray:
    along = rng.uniform(0, length, n)
    return np.column_stack([along, np.sin(along)]) + blob(rng, n, start, spread)


def sphere(rng: Generator, n: int, dimensions: int) -> np.ndarray:
    points = rng.normal(size=(n, dimensions))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def rotation(rng: Generator, dimensions: int) -> np.ndarray:
    return np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]


def scattered_centres(rng: Generator, count: int, dimensions: int, gap: float) -> np.ndarray:
    """Random centres, packed closely but at least `gap` apart."""
    centres = np.zeros((1, dimensions))
    reach = gap / dimensions
    while len(centres) < count:
        candidate = rng.uniform(-reach, reach, dimensions)
        if np.linalg.norm(centres - candidate, axis=1).min() >= gap:
            centres = np.vstack([centres, candidate])
        else:
            reach *= 1 + 0.05 / len(centres)
    return centres
