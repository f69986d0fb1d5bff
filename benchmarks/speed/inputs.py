"""Seeded inputs of any size, with their reference labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks import generated
from benchmarks.generated_graphs import from_edges, planted, shuffled
from benchmarks.scoring import cluster_count
from benchmarks.shapes import Labelled, blob, label, sphere


@dataclass(frozen=True)
class Input:
    title: str
    data: Any
    reference: np.ndarray

    @property
    def k(self) -> int:
        return cluster_count(self.reference)


def gaussians(n: int, columns: int = 2) -> Input:
    recipe = partial(generated.gaussians, sizes=[n // 20] * 20, gap=8, dimensions=columns)
    return _drawn("Gaussian", recipe)


def unequal(n: int, columns: int = 2) -> Input:
    """Ten groups whose sizes span a factor of 50, and whose spreads a factor of 3."""
    shares = np.geomspace(50, 1, 10)
    sizes = np.diff(np.round(n * shares.cumsum() / shares.sum()), prepend=0).astype(int).tolist()
    recipe = partial(generated.gaussians, sizes=sizes, gap=11, spreads=(1.5, 1, 0.5))
    return _drawn("unequal", partial(recipe, dimensions=columns))


def non_convex(n: int, columns: int = 2) -> Input:
    """A ring, arcs, a wave, a bar and discs; with more columns, on a noisy tilted plane."""

    def shapes(rng: np.random.Generator) -> Labelled:
        points, labels = generated.mixed_shapes(rng, scale=n / 5000)
        rows = rng.choice(len(points), n, replace=False)
        return points[rows], labels[rows]

    tilted = partial(generated.embedded, recipe=shapes, dimensions=columns, spread=0.05)
    return _drawn("non-convex", shapes if columns == 2 else tilted)


def thin_spirals(n: int) -> Input:
    recipe = partial(generated.spirals, arms=3, n=n // 3, turns=4, spread=0.01)
    return _drawn("thin spirals", recipe)


def far_group(n: int) -> Input:
    """The last group has 200 points."""

    def recipe(rng: np.random.Generator) -> Labelled:
        large = [blob(rng, (n - 200) // 4, (12 * i, 0)) for i in range(4)]
        return label([*large, blob(rng, 200, (18, 40))])

    return _drawn("a far group of 200", recipe)


def embeddings(n: int) -> Input:
    """Vectors in float32 around 50 directions."""
    rng = np.random.default_rng(0)
    groups, directions = rng.integers(50, size=n), sphere(rng, 50, 384).astype(np.float32)
    vectors = rng.standard_normal((n, 384), np.float32)
    for start in range(0, n, 10_000):
        vectors[start : start + 10_000] += 13 * directions[groups[start : start + 10_000]]
    return Input(f"{n:,} × 384, embeddings", vectors, groups + 1)


def documents(n: int) -> Input:
    """TF-IDF of 80-word texts: half common words, half from one of 20 topics."""
    rng = np.random.default_rng(0)
    topics = rng.integers(20, size=n)
    vocabulary = np.where(rng.random((n, 80)) < 0.5, topics[:, None] + 1, 0)
    words = 2000 * vocabulary + (2000 ** rng.random((n, 80))).astype(int)
    cells = np.arange(n).repeat(80), words.ravel()
    counts = csr_array((np.ones(words.size), cells), shape=(n, 42_000))
    return Input(f"{n:,} × 42,000, TF-IDF", TfidfTransformer().fit_transform(counts), topics + 1)


def planted_graph(nodes: int, hubs: bool = False) -> Input:
    """50 groups, ten edges a node, 30% of them stray. With `hubs`, groups are unequal too."""
    shares = np.geomspace(1, 20 if hubs else 1, 50)
    sizes = np.ceil(nodes * shares / shares.sum()).astype(int).tolist()
    recipe = partial(planted, sizes=sizes, degree=20, mixing=0.3, hubs=hubs)
    adjacency, labels = shuffled(np.random.default_rng(0), recipe)
    kind = "hubs and unequal groups" if hubs else "equal groups"
    return Input(f"{len(labels):,} nodes, {adjacency.nnz // 2:,} edges, {kind}", adjacency, labels)


def power_law_graph(nodes: int) -> csr_array:
    """Five edges a node, drawn to hubs, and no groups."""
    odds = np.arange(1, nodes + 1) ** -0.6
    ends = np.random.default_rng(0).choice(nodes, (2, 5 * nodes), p=odds / odds.sum())
    return from_edges(nodes, *ends)


def wide_table(rows: int, columns: int) -> pd.DataFrame:
    """Six groups, in columns of many units. Every fourth is a category."""
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(0, 2, (6, columns))[rng.integers(6, size=rows)])
    names = ["".join(letters) for letters in product(ascii_lowercase, repeat=2)]
    levels = np.array(["low", "middle", "high"], object)
    return pd.DataFrame(
        {
            names[c]: column * 10.0 ** (c % 5) if c % 4 else levels[np.digitize(column, (-1, 1))]
            for c, column in enumerate(values.T)
        }
    )


def write_csv(points: np.ndarray, folder: Path) -> Path:
    path = folder / "points.csv"
    np.savetxt(path, points, fmt="%.6f", delimiter=",", header="x,y", comments="")
    return path


def _drawn(kind: str, recipe: Callable[[np.random.Generator], Labelled]) -> Input:
    rng = np.random.default_rng(0)
    points, labels = recipe(rng)
    order = rng.permutation(len(points))
    return Input(f"{len(points):,} × {points.shape[1]}, {kind}", points[order], labels[order])


POINT_KINDS = (gaussians, non_convex, unequal)
