"""Seeded point sets for validation, independent of any public suite."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.shapes import (
    Labelled,
    arc,
    blob,
    box,
    disc,
    label,
    on_background,
    rotation,
    scattered_centres,
    sphere,
    spiral,
    wave,
)

Recipe = Callable[[Generator], Labelled]


def point_sets(seed: int = 0) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield (name, points, labels) with shuffled rows. Label 0 is noise."""
    for name, recipe in RECIPES.items():
        rng = seeded(name, seed)
        points, labels = recipe(rng)
        order = rng.permutation(len(points))
        yield name, points[order], labels[order]


def seeded(name: str, seed: int) -> Generator:
    """A stream of its own for each set, so that adding a set changes no other."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def moons(rng: Generator, sizes: Sequence[int], spread: float, noise: float = 0) -> Labelled:
    upper = arc(rng, sizes[0], (0, 0), 1, spread, (0, 0.5))
    lower = arc(rng, sizes[1], (1, 0.5), 1, spread, (0.5, 1))
    return on_background(rng, [upper, lower], noise)


def rings(rng: Generator, sizes: Sequence[int], spread: float, noise: float = 0) -> Labelled:
    groups = [arc(rng, n, (0, 0), radius, spread) for radius, n in enumerate(sizes, 1)]
    return on_background(rng, groups, noise)


def spirals(
    rng: Generator, arms: int, n: int, turns: float, spread: float, noise: float = 0
) -> Labelled:
    groups = [spiral(rng, n, turns, arm / arms, spread) for arm in range(arms)]
    return on_background(rng, groups, noise)


def bars_and_blobs(rng: Generator, noise: float = 0) -> Labelled:
    bars = [box(rng, 1500, (0, y), (30, y + 1)) for y in (0, 5)]
    blobs = [blob(rng, 120, (x, 3), 0.35) for x in (4, 6.5, 15, 24, 26.5)]
    return on_background(rng, bars + blobs, noise)


def waves(rng: Generator) -> Labelled:
    return label([wave(rng, 700, (0, 1.8 * row), 15, 0.16) for row in range(4)])


def mixed_shapes(rng: Generator, noise: float = 0, scale: float = 1) -> Labelled:
    groups = [
        arc(rng, int(1400 * scale), (0, 0), 4, 0.25),
        disc(rng, int(250 * scale), (-1.3, 0), 1),
        disc(rng, int(150 * scale), (1.4, 0), 0.8),
        wave(rng, int(1300 * scale), (-4, -7), 20, 0.22),
        arc(rng, int(700 * scale), (9, 0), 3, 0.25, (0, 0.5)),
        arc(rng, int(700 * scale), (12, 1), 3, 0.25, (0.5, 1)),
        box(rng, int(1200 * scale), (-4, 5.5), (16, 6.5)),
    ]
    return on_background(rng, groups, noise)


def gaussians(
    rng: Generator,
    sizes: Sequence[int],
    gap: float,
    dimensions: int = 2,
    spreads: Sequence[float] = (1,),
    noise: float = 0,
) -> Labelled:
    centres = scattered_centres(rng, len(sizes), dimensions, gap)
    groups = zip(sizes, centres, np.resize(spreads, len(sizes)), strict=True)
    return on_background(rng, [blob(rng, *group) for group in groups], noise)


def anisotropic(rng: Generator, count: int, dimensions: int, gap: float) -> Labelled:
    origin, spreads = np.zeros(dimensions), np.geomspace(2.5, 0.4, dimensions)
    centres = scattered_centres(rng, count, dimensions, gap)
    return label([blob(rng, 400, origin, spreads) @ rotation(rng, dimensions) + c for c in centres])


def parallel_ellipses(rng: Generator) -> Labelled:
    groups = [blob(rng, 400, (2 * row, 2.6 * row), (5, 0.5)) for row in range(4)]
    return label([group @ np.array([[0.8, 0.6], [-0.6, 0.8]]) for group in groups])


def heavy_tails(rng: Generator, count: int, dimensions: int, freedom: float) -> Labelled:
    def student(n: int) -> np.ndarray:
        return rng.normal(size=(n, dimensions)) / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom)

    return label([student(400) + c for c in scattered_centres(rng, count, dimensions, 8)])


def skewed(rng: Generator) -> Labelled:
    centres = scattered_centres(rng, 5, 3, 7)
    return label([rng.gamma(2, 1, (400, 3)) @ rotation(rng, 3) + 1.3 * c for c in centres])


def dense_beside_sparse(rng: Generator) -> Labelled:
    dense = [blob(rng, 400, (x, 0), 0.2) for x in (0, 1.3)]
    return label([*dense, blob(rng, 300, (9, 0), 2), blob(rng, 100, (0, 9), 1.5)])


def bridged(rng: Generator, bridge: int) -> Labelled:
    discs = [disc(rng, n, (6 * i, 0), 2) for i, n in enumerate((700, 400, 900))]
    links = [box(rng, bridge, (x, -0.1), (x + 2, 0.1)) for x in (2, 8)]
    return label(discs, np.vstack(links))


def far_outliers(rng: Generator) -> Labelled:
    centres = scattered_centres(rng, 4, 2, 6)
    return label([blob(rng, 250, c) for c in centres], blob(rng, 15, (0, 0), 100))


def small_beside_huge(rng: Generator, dimensions: int) -> Labelled:
    centres = 9 * sphere(rng, 1, dimensions) * [[1], [-1], [1.6]]
    small = [blob(rng, n, c, 0.4) for n, c in zip((30, 50, 80), centres, strict=True)]
    return label([blob(rng, 6000, np.zeros(dimensions), 1.5), *small])


def linked_rings(rng: Generator) -> Labelled:
    flat = [np.pad(arc(rng, 500, (1.3 * i, 0), 1, 0), ((0, 0), (0, 1))) for i in range(4)]
    upright = [ring[:, [0, 2, 1]] if i % 2 else ring for i, ring in enumerate(flat)]
    return label([rng.normal(ring, 0.06) for ring in upright])


def shells(rng: Generator) -> Labelled:
    sizes = (300, 900, 1800)
    return label([rng.normal(r * sphere(rng, n, 3), 0.08) for r, n in enumerate(sizes, 1)])


def curved_sheets(rng: Generator, count: int, dimensions: int) -> Labelled:
    """Each group is a smooth image of a 4-D Gaussian, much as learned features are."""

    def sheet(n: int) -> np.ndarray:
        angles = rng.normal(size=(n, 4)) @ rng.normal(0, 0.5, (4, dimensions))
        return np.sin(angles + rng.normal(0, 0.5, dimensions))

    return label([rng.normal(sheet(n), 0.3) for n in rng.integers(150, 600, count)])


def embedded(rng: Generator, recipe: Recipe, dimensions: int, spread: float) -> Labelled:
    points, labels = recipe(rng)
    return rng.normal(points @ rotation(rng, dimensions)[: points.shape[1]], spread), labels


def rounded(rng: Generator, recipe: Recipe, step: float) -> Labelled:
    points, labels = recipe(rng)
    return np.round(points / step), labels


def binary(rng: Generator) -> Labelled:
    prototypes = rng.random((6, 40)) < 0.5
    return label([(p ^ (rng.random((200, 40)) < 0.15)).astype(float) for p in prototypes])


def overlapping(rng: Generator, count: int, dimensions: int, gap: float) -> Labelled:
    """Every two groups are `gap` apart, which is less than the distance between neighbours."""
    centres = gap / np.sqrt(2) * rotation(rng, dimensions)[:count]
    return label([blob(rng, rng.integers(150, 500), centre) for centre in centres])


RECIPES: dict[str, Recipe] = {
    "moons-small": partial(moons, sizes=(100, 100), spread=0.06),
    "moons-thick": partial(moons, sizes=(1000, 1000), spread=0.11),
    "moons-unequal": partial(moons, sizes=(1500, 150), spread=0.07),
    "moons-noise": partial(moons, sizes=(1200, 1200), spread=0.06, noise=0.15),
    "rings": partial(rings, sizes=(400, 400, 400), spread=0.08),
    "rings-noise": partial(rings, sizes=(600, 1200, 1800, 2400), spread=0.09, noise=0.1),
    "spirals-thin": partial(spirals, arms=2, n=500, turns=2.5, spread=0.015),
    "spirals-thick": partial(spirals, arms=3, n=1500, turns=1.5, spread=0.04),
    "spirals-noise": partial(spirals, arms=2, n=2000, turns=2, spread=0.04, noise=0.08),
    "bars-and-blobs": bars_and_blobs,
    "bars-and-blobs-noise": partial(bars_and_blobs, noise=0.1),
    "waves": waves,
    "mixed-shapes": partial(mixed_shapes, scale=0.4),
    "mixed-shapes-noise": partial(mixed_shapes, noise=0.12),
    "touching-3": partial(gaussians, sizes=[100] * 3, gap=4),
    "touching-12": partial(gaussians, sizes=[300] * 12, gap=3.8),
    "touching-unequal": partial(gaussians, sizes=(1500, 700, 300, 150, 100), gap=4.5),
    "anisotropic": partial(anisotropic, count=6, dimensions=2, gap=8),
    "parallel-ellipses": parallel_ellipses,
    "heavy-tails": partial(heavy_tails, count=5, dimensions=2, freedom=2),
    "skewed": skewed,
    "unequal-sizes": partial(gaussians, sizes=(4000, 1000, 250, 60, 25), gap=8),
    "unequal-densities": partial(gaussians, sizes=[400] * 6, gap=8, spreads=(0.2, 0.8, 2)),
    "dense-beside-sparse": dense_beside_sparse,
    "blobs-heavy-noise": partial(gaussians, sizes=[300] * 7, gap=12, noise=0.5),
    "far-outliers": far_outliers,
    "bridges-faint": partial(bridged, bridge=25),
    "bridges-dense": partial(bridged, bridge=80),
    "many-40": partial(gaussians, sizes=[25] * 40, gap=7),
    "many-100": partial(gaussians, sizes=[80] * 100, gap=5),
    "gaussians-5d": partial(gaussians, sizes=[250] * 8, gap=4.5, dimensions=5),
    "noise-8d": partial(gaussians, sizes=[300] * 6, gap=9, dimensions=8, noise=0.2),
    "anisotropic-10d": partial(anisotropic, count=6, dimensions=10, gap=6),
    "heavy-tails-15d": partial(heavy_tails, count=5, dimensions=15, freedom=3),
    "unequal-30d": partial(
        gaussians, sizes=(1500, 600, 300, 100, 50), gap=9, dimensions=30, spreads=(1, 0.6, 1.4)
    ),
    "gaussians-100d": partial(gaussians, sizes=[200] * 10, gap=8, dimensions=100),
    "overlapping-40d": partial(overlapping, count=3, dimensions=40, gap=5.5),
    "overlapping-100d": partial(overlapping, count=8, dimensions=100, gap=6.5),
    "linked-rings": linked_rings,
    "shells": shells,
    "moons-in-20d": partial(
        embedded, recipe=partial(moons, sizes=(600, 600), spread=0.04), dimensions=20, spread=0.05
    ),
    "linked-rings-in-50d": partial(embedded, recipe=linked_rings, dimensions=50, spread=0.04),
    "curved-sheets-64d": partial(curved_sheets, count=8, dimensions=64),
    "integer-blobs": partial(rounded, recipe=partial(gaussians, sizes=[600] * 5, gap=6), step=0.7),
    "integer-rings": partial(
        rounded, recipe=partial(rings, sizes=(800, 1600), spread=0.1), step=0.1
    ),
    "binary-40d": binary,
    "one-gaussian": partial(gaussians, sizes=[2000], gap=1),
    "one-gaussian-10d": partial(gaussians, sizes=[1000], gap=1, dimensions=10),
    "one-square": lambda rng: label([box(rng, 3000, (0, 0), (1, 1))]),
    "small-beside-huge": partial(small_beside_huge, dimensions=2),
    "small-beside-huge-6d": partial(small_beside_huge, dimensions=6),
}
