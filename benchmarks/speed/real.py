"""Real inputs against the fastest peers. These cases need --real, and `fashion` --fashion."""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.generated_graphs import from_edges
from benchmarks.markdown import Row
from benchmarks.methods import (
    POINT_METHODS,
    leiden_on_igraph,
    ours,
    plm_on_networkit,
    to_igraph,
    to_networkit,
    tuned_leiden,
)
from benchmarks.scoring import cluster_count
from benchmarks.speed.interfaces import run_command
from benchmarks.speed.measuring import Case, Settings, best_time, race, verdict
from benchmarks.suites import LabelledSet, load_suite
from benchmarks.tables import encoded

_LEAST_EDGES = 50_000
_ROWS, _COLUMNS = range(5_000, 35_001), range(6, 17)


def graphs(settings: Settings) -> Iterator[Row]:
    """Real graphs of 50,000 edges and more as matrices, no k; the peer's is built beforehand"""
    return _race_graphs(settings, "igraph's Leiden", to_igraph, leiden_on_igraph)


def graphs_beside_plm(settings: Settings) -> Iterator[Row]:
    """The same graphs beside NetworKit, no k; the peer's is built beforehand"""
    return _race_graphs(settings, "NetworKit's PLM", to_networkit, plm_on_networkit)


def graphs_with_k(settings: Settings) -> Iterator[Row]:
    """The same graphs, k given; the peer searches for the resolution that gives k"""
    return _race_graphs(settings, "Leiden towards k", to_igraph, tuned_leiden, give_k=True)


def _race_graphs(
    settings: Settings,
    name: str,
    build: Callable[[Any], Any],
    fit: Callable[..., np.ndarray],
    give_k: bool = False,
) -> Iterator[Row]:
    sets = _sets(settings, "graphs")
    if settings.graphs:
        sets += load_suite(str(settings.graphs), 0).sets
    rows = []
    for each in sets:
        if (n_edges := each.data.nnz // 2) >= _LEAST_EDGES:
            k = cluster_count(each.references[0]) if give_k else None
            own = partial(ours, each.data, k, metric="adjacency")
            peer = partial(partial(fit, k=k) if give_k else fit, build(each.data))
            title = f"{each.name}, {n_edges:,} edges"
            rows.append(race(title, own, {name: peer}, None, each.references[0]))
    return _with_mean(rows, 1)


def web(settings: Settings) -> Iterator[Row]:
    """The web graph in the real suite's folder large, no k; the peers' are built beforehand"""
    for path in settings.real.glob("large/*.npz") if settings.real else ():
        edges = np.load(path)["edges"]
        matrix = from_edges(edges.max() + 1, *edges.T)
        own, title = partial(ours, matrix, None, metric="adjacency"), f"{len(edges):,} edges"
        yield race(title, own, {"igraph's Leiden": partial(leiden_on_igraph, to_igraph(matrix))}, 2)
        peer = partial(plm_on_networkit, to_networkit(matrix))
        yield race(title, own, {"NetworKit's PLM": peer}, 1)


def connections(settings: Settings) -> Iterator[Row]:
    """Seconds for the mixed table in the real suite's folder large, and a tenth of it, no k"""
    for path in settings.real.glob("large/*.csv.gz") if settings.real else ():
        whole, source = pd.read_csv(path), settings.folder / "table.csv"
        for table in whole[::10], whole:
            table.to_csv(source, index=False)
            command = partial(run_command, "points", source, "-o", settings.folder / "out.csv")
            yield {
                "input": "{:,} × {}".format(*table.shape),
                "function": best_time(partial(ours, table, None)).seconds,
                "command": best_time(command).seconds,
            }


def tables(settings: Settings) -> Iterator[Row]:
    """Real tables and cytometry, k given; the peer's columns are encoded already"""
    rows = []
    for each in _sets(settings, "tables", "cells"):
        n_rows, n_columns = each.data.shape
        if n_rows in _ROWS and n_columns in _COLUMNS:
            k = cluster_count(each.references[0])
            points = each.data if isinstance(each.data, np.ndarray) else encoded(each.data)
            peers = {"lumbermark": partial(POINT_METHODS["lumbermark"].fit, points, k)}
            own, title = partial(ours, each.data, k), f"{each.name}, {n_rows:,} × {n_columns}"
            rows.append(race(title, own, peers, None, each.references[0]))
    return _with_mean(rows, 1.5)


def text(settings: Settings) -> Iterator[Row]:
    """Real sentence embeddings, cosine, no k"""
    rows = []
    for each in _sets(settings, "text"):
        title = "{}, {:,} × {}".format(each.name, *each.data.shape)
        rows.append(race_evoc(title, each.data.astype(np.float32), each.references[0], None))
    return _with_mean(rows, 3)


def fashion(settings: Settings) -> Iterator[Row]:
    """Fashion-MNIST, cosine, no k"""
    if settings.fashion:
        pixels = _read_idx(settings.fashion, "images-idx3", 16).reshape(-1, 784).astype(np.float32)
        classes = _read_idx(settings.fashion, "labels-idx1", 8) + 1
        n = settings.rows(len(pixels))
        yield race_evoc(f"Fashion-MNIST, {n:,} × 784", pixels[:n], classes[:n], 3)


def race_evoc(title: str, vectors: np.ndarray, classes: np.ndarray, target: float | None) -> Row:
    evoc = POINT_METHODS["evoc"].fit
    evoc(vectors[:3000], None)  # compiles the peer
    own = partial(ours, vectors, None, metric="cosine")
    return race(title, own, {"evoc": partial(evoc, vectors, None)}, target, classes)


def _sets(settings: Settings, *families: str) -> list[LabelledSet]:
    if settings.real is None:
        return []
    return [each for name in families for each in load_suite(str(settings.real / name), 0).sets]


def _read_idx(folder: Path, kind: str, header_bytes: int) -> np.ndarray:
    files = (folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
    parts = [np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8) for file in files]
    return np.concatenate([part[header_bytes:] for part in parts])


def _with_mean(rows: list[Row], target: float) -> Iterator[Row]:
    yield from rows
    if rows:
        mean = geometric_mean(row["peer's seconds"] / row["seconds"] for row in rows)
        yield dict.fromkeys(rows[0]) | {
            "input": "geometric mean; the ARIs are plain means",
            "speed-up": f"{mean:.2f}×",
            **{name: float(np.mean([row[name] for row in rows])) for name in ("ARI", "peer's ARI")},
            "target": f"{target:g}×",
            "met": verdict(mean >= target),
        }


CASES: dict[str, Case] = {
    "real-graphs": graphs,
    "real-graphs-plm": graphs_beside_plm,
    "real-graphs-k": graphs_with_k,
    "real-web": web,
    "real-connections": connections,
    "real-tables": tables,
    "real-text": text,
    "fashion": fashion,
}
