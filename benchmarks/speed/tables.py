"""What preparing a table costs, and taking other libraries' objects."""

from collections.abc import Iterator
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import triu

import graphcluster as gc
from benchmarks.markdown import Row
from benchmarks.methods import to_igraph
from benchmarks.speed import inputs
from benchmarks.speed.measuring import Case, Settings, best_time, limit
from benchmarks.speed.memory import allocated_megabytes


def mixed_table(n_rows: int, empty: float = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Twenty columns in six groups, and the plain numbers that they were made from."""
    rng = np.random.default_rng(0)
    plain = rng.normal(rng.normal(0, 3, (6, 20))[rng.integers(6, size=n_rows)])
    names = np.array([f"value {letter}" for letter in "abcdefghijkl"], object)
    makers = (
        lambda z: 1000 * z,
        lambda z: np.exp(z / 2),
        lambda z: np.rint(3 * z + 40),
        lambda z: names[np.clip(z / 2 + 6, 0, 11).astype(int)],
        lambda z: z > 0,
        lambda z: np.datetime64("2020-01-01", "s") + (z * 5e6).astype("timedelta64[s]"),
        lambda z: names[np.clip(z / 4 + 2, 0, 3).astype(int)],
    )
    table = pd.DataFrame(
        {2 * "abcdefghijklmnopqrst"[c]: makers[c % 7](plain[:, c]) for c in range(20)}
    )
    return table.mask(rng.random(table.shape) < empty) if empty else table, plain


def _ratio(title: str, data: object, plain: object, most: float, **options: object) -> Row:
    base = best_time(partial(gc.cluster, plain, 6, **options)).seconds
    seconds = best_time(partial(gc.cluster, data, 6)).seconds
    return limit(title, seconds / base, most, f"{seconds:.3g} s against {base:.3g} s")


def tables(settings: Settings) -> Iterator[Row]:
    """A fit of twenty mixed columns, as a multiple of a fit of the same rows as plain numbers"""
    for n, empty in (10_000, 0), (1_000_000, 0), (1_000_000, 0.05):
        table, plain = mixed_table(settings.rows(n), empty)
        yield _ratio(f"{len(table):,} rows, {empty:.0%} of cells empty", table, plain, 3)

    shops = np.array([f"shop {number}" for number in range(100_000)], object)
    wide = table.assign(dd=shops[np.arange(len(table)) % len(shops)])
    before, after = (allocated_megabytes(partial(gc.cluster, data, 6)) for data in (table, wide))
    note = f"{after:.0f} MB against {before:.0f} MB"
    yield limit("memory with a category of 100,000 values", after / before, 1.5, note)


def objects(settings: Settings) -> Iterator[Row]:
    """A fit of another library's object, as a multiple of a fit of its matrix"""
    from anndata import AnnData

    for n in 5_000, 50_000:
        graph = inputs.planted_graph(settings.rows(n))
        upper = triu(graph.data, format="coo")
        edges = pd.DataFrame({"source": upper.row, "target": upper.col, "weight": upper.data})
        for title, data in (
            ("a table of edges", edges),
            ("igraph", to_igraph(graph.data)),
            ("NetworkX", nx.from_scipy_sparse_array(graph.data)),
        ):
            yield _ratio(f"{title}: {graph.title}", data, graph.data, 3, metric="adjacency")
        cells = inputs.gaussians(settings.rows(n), 50)
        data = AnnData(obsm={"X_pca": cells.data})
        yield _ratio(f"AnnData: {cells.title}", data, cells.data, 3)


CASES: dict[str, Case] = {"mixed": tables, "objects": objects}
