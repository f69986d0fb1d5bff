"""Whether a cluster's separation and stability say how far it can be trusted."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.stats import spearmanr

import graphcluster as gc
from benchmarks.markdown import Row, print_table
from benchmarks.scoring import ari, cluster_count
from benchmarks.suites import families, load_suite

Cases = Iterator[tuple[Any, int]]


def figures(result: gc.Result) -> np.ndarray:
    """Separation and stability, as means over the rows."""
    separations = [about.separation for about in result.summary()]
    return np.array([separations, result.stability()]) @ result.sizes / result.sizes.sum()


def planted_points(rng: np.random.Generator) -> Cases:
    for n_columns in 2, 5, 20, 100:
        for k in 2, 5, 12:
            centres = rng.normal(size=(k, n_columns))
            gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
            yield rng.normal((6 * centres / gaps[gaps > 0].min()).repeat(200, axis=0)), k


def planted_graphs(rng: np.random.Generator) -> Cases:
    for k in 2, 5, 12:
        for stray in 0.1, 0.3:
            inside, between = 14 * (1 - stray) / 150, 14 * stray / (150 * k)
            yield nx.planted_partition_graph(k, 150, inside, between, int(rng.integers(999))), k


def structureless_points(rng: np.random.Generator) -> Cases:
    for n_columns in 1, 2, 5, 20, 100:
        for k in 2, 5, 12:
            yield rng.random((1500, n_columns)), k
            yield rng.normal(size=(1500, n_columns)) * np.linspace(3, 1, n_columns), k


def structureless_graphs(rng: np.random.Generator) -> Cases:
    for k in 2, 5, 12:
        yield nx.gnm_random_graph(1000, 6000, int(rng.integers(999))), k
        yield nx.barabasi_albert_graph(1000, 4, int(rng.integers(999))), k


def shuffled(data: Any, rng: np.random.Generator) -> Any:
    """Each column on its own."""
    if isinstance(data, pd.DataFrame):
        return data.apply(lambda column: rng.permutation(column.to_numpy()))
    return rng.permuted(data, axis=0)


def spread(title: str, found: list[np.ndarray]) -> Row:
    cells = {"cases": title, "count": len(found)}
    for name, values in zip(("separation", "stability"), np.transpose(found), strict=True):
        cells[name] = f"{np.median(values):.2f} ({values.min():.2f} to {values.max():.2f})"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.trust", description=__doc__)
    parser.add_argument("real", nargs="?", metavar="FOLDER", help="the real suite")
    parser.add_argument("--seed", type=int, default=0, help="draws the cases (%(default)s)")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(options.seed)
    rows = [
        spread(make.__name__.replace("_", " "), [figures(gc.cluster(*case)) for case in make(rng)])
        for make in (planted_points, planted_graphs, structureless_points, structureless_graphs)
    ]
    real: dict[str, list[list[float]]] = {}
    forced = []
    for family in families(options.real) if options.real else ():
        for labelled in load_suite(family, 0).sets:
            data, classes = labelled.data, labelled.references[0]
            k, metric = cluster_count(classes), "adjacency" if issparse(data) else "euclidean"
            result = gc.cluster(data, k, metric=metric)
            found = [ari(classes, result.labels), *figures(result)]
            real.setdefault(Path(family).name, []).append(found)
            if not issparse(data):
                forced.append(figures(gc.cluster(shuffled(data[:3000], rng), k)))
    rows += [spread("real sets, shuffled", forced)] if forced else []
    print_table("With k given: the median, and the range", rows)
    if real:
        real["all but graphs"] = [row for name in real if name != "graphs" for row in real[name]]
        real["all"] = real["all but graphs"] + real.get("graphs", [])
        correlations = {name: spearmanr(found)[0][0] for name, found in real.items()}
        print_table(
            "Rank correlation with ARI",
            (
                {"sets": name, "separation": float(row[1]), "stability": float(row[2])}
                for name, row in correlations.items()
            ),
        )


if __name__ == "__main__":
    main()
