"""The estimator and the command line, and the cost of starting."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import triu

from benchmarks.markdown import Row
from benchmarks.methods import estimator
from benchmarks.speed import inputs
from benchmarks.speed.fits import TREE_PEERS, race_points
from benchmarks.speed.measuring import Case, Settings, best_time, limit, race, run_python, time_once
from benchmarks.speed.tables import mixed_table
from graphcluster.data.inputs.dispatch import as_source
from graphcluster.data.readers.contents import read_contents
from graphcluster.data.readers.tables import TableOptions, read_table

_POINTS_SCRIPT = """
import sys, lumbermark, pandas
source, k, output = sys.argv[1:]
table = pandas.read_csv(source)
table["cluster"] = lumbermark.Lumbermark(int(k)).fit_predict(table.to_numpy())
table.to_csv(output, index=False)
"""
_GRAPH_SCRIPT = """
import sys, igraph, pandas
source, output = sys.argv[1:]
graph = igraph.Graph.Read_Ncol(source, directed=False)
labels = graph.community_leiden("modularity").membership
pandas.DataFrame({"node": graph.vs["name"], "cluster": labels}).to_csv(output, index=False)
"""

run_command = partial(run_python, "-m", "graphcluster")


def chameleon_estimator(settings: Settings) -> Iterator[Row]:
    """Chameleon.fit_predict, k given"""
    for n in (100_000, 1_000_000):
        points = inputs.gaussians(settings.rows(n))
        yield race_points(points, TREE_PEERS, 2, partial(estimator, "graphcluster.Chameleon"))


def command(settings: Settings) -> Iterator[Row]:
    """Whole command-line runs, from file to CSV, against short scripts around the peers"""
    output = settings.folder / "clusters.csv"
    for n in (10_000, 1_000_000):
        points = inputs.gaussians(settings.rows(n))
        source = inputs.write_csv(points.data, settings.folder)
        own = partial(run_command, "points", source, "-k", points.k, "-o", output)
        script = partial(run_python, "-c", _POINTS_SCRIPT, source, points.k, output)
        yield race(points.title, own, {"pandas and Lumbermark": script}, None)

    graph = inputs.planted_graph(settings.rows(50_000))
    source = settings.folder / "edges.txt"
    np.savetxt(source, np.column_stack(triu(graph.data).nonzero()), fmt="%d")
    own = partial(run_command, "graph", source, "-o", output)
    script = partial(run_python, "-c", _GRAPH_SCRIPT, source, output)
    yield race(graph.title, own, {"igraph's Leiden": script}, None)


def csv(settings: Settings) -> Iterator[Row]:
    """Reading a CSV file into points, detection of its layout included"""
    points = inputs.gaussians(settings.rows(1_000_000))
    source = inputs.write_csv(points.data, settings.folder)

    def read() -> object:
        table = read_table(read_contents(source), TableOptions())
        return as_source(table.cells, "euclidean")

    yield race(points.title, read, {"pandas.read_csv": partial(pd.read_csv, source)}, None)


def startup(settings: Settings) -> Iterator[Row]:
    """Start-up time as a multiple of `import sklearn.cluster`"""
    yardstick = best_time(partial(run_python, "-c", "import sklearn.cluster")).seconds
    for title, call, most in (
        ("import graphcluster", partial(run_python, "-c", "import graphcluster"), 0.5),
        ("a command on 10,000 rows", partial(run_command, *_small_job(settings)), 1.5),
    ):
        seconds = best_time(call, least_runs=3).seconds
        yield limit(title, seconds / yardstick, most, f"{seconds:.2f} s against {yardstick:.2f} s")


def first_run(settings: Settings) -> Iterator[Row]:
    """Seconds that the first run ever spends compiling"""
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(settings.folder / "cache")}
    folder, output = settings.folder, ("-o", settings.folder / "clusters.csv")
    mixed_table(1000)[0].to_csv(folder / "table.csv", index=False)
    np.save(folder / "wide.npy", inputs.embeddings(1000).data)
    edges = np.column_stack(triu(inputs.planted_graph(1000).data).nonzero())
    np.savetxt(folder / "edges.txt", edges, fmt="%d")
    for title, arguments, most in (
        ("a command on 10,000 points", _small_job(settings), 4.25),
        ("then a mixed table", ["points", folder / "table.csv", *output], 2.5),
        ("then embeddings", ["points", folder / "wide.npy", "--metric", "cosine", *output], 2.5),
        ("then a graph", ["graph", folder / "edges.txt", *output], 2.5),
    ):
        job = partial(run_command, *arguments, env=empty_cache)
        cold = time_once(job)
        notice = "says so" if "compil" in cold.value.lower() else "gives **no** notice"
        yield limit(title, cold.seconds - best_time(job).seconds, most, notice)


def _small_job(settings: Settings) -> list[str | Path]:
    points = inputs.non_convex(settings.rows(10_000))
    source = inputs.write_csv(points.data, settings.folder)
    return ["points", source, "-k", str(points.k), "-o", settings.folder / "clusters.csv"]


CASES: dict[str, Case] = {
    "estimator": chameleon_estimator,
    "command": command,
    "csv": csv,
    "startup": startup,
    "first-run": first_run,
}
