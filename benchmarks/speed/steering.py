"""What known labels, an earlier result, memberships and features add to a fit."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import triu

import graphcluster as gc
from benchmarks.markdown import Row
from benchmarks.speed import inputs
from benchmarks.speed.interfaces import run_command
from benchmarks.speed.measuring import Case, Settings, best_time


def steering(settings: Settings) -> Iterator[Row]:
    """Each option's time as a multiple of the plain fit with no k"""
    for n in map(settings.rows, (20_000, 200_000)):
        points, graph = inputs.gaussians(n, 10), inputs.planted_graph(n)
        table = pd.DataFrame(points.data).add_prefix("x")
        table.assign(kind=_a_few(points.reference)).to_csv(settings.folder / "t.csv", index=False)
        known = pd.Series(_a_few(points.reference)).dropna()
        yield _function(points.title, partial(gc.cluster, table), known)
        plain = "points", settings.folder / "t.csv", "--ignore", "kind"
        yield _command(settings, points.title, plain, plain[:2])

        rng = np.random.default_rng(0)
        features = rng.normal(rng.normal(0, 0.5, (graph.k + 1, 20))[graph.reference])
        nodes = pd.DataFrame(features).add_prefix("x").assign(kind=_a_few(graph.reference))
        nodes.to_csv(settings.folder / "nodes.csv", index_label="node")
        edges = np.column_stack(triu(graph.data).nonzero())
        np.savetxt(settings.folder / "edges.txt", edges, fmt="%d")
        fit = partial(gc.cluster, graph.data, metric="adjacency")
        yield _function(graph.title, fit, nodes["kind"].dropna(), features)
        plain = "graph", settings.folder / "edges.txt"
        labelled = *plain, "--nodes", settings.folder / "nodes.csv"
        with_features = *labelled, "--features", ",".join(nodes.columns[:-1])
        yield _command(settings, graph.title, plain, labelled, with_features)


def _a_few(classes: np.ndarray) -> np.ndarray:
    """Three known rows of each class."""
    is_known = pd.Series(classes).groupby(classes).cumcount() < 3
    return np.where(is_known, np.char.add("class ", classes.astype(str)), None)


def _function(
    title: str, fit: Callable[..., gc.Result], known: object, features: object = None
) -> Row:
    jobs = {
        "known": partial(fit, known=known),
        "start": partial(fit, start=fit()),
        "memberships": lambda: fit().memberships,
        "features": None if features is None else partial(fit, features=features),
    }
    return _multiples(title, "function", fit, jobs)


def _command(
    settings: Settings, title: str, plain: tuple, labelled: tuple, features: tuple = ()
) -> Row:
    def job(*arguments: object) -> Callable[[], object]:
        return partial(run_command, *arguments, "-o", settings.folder / "out.csv")

    job(*plain, "--save", saved := settings.folder / "earlier.gcl")()
    jobs = {
        "known": job(*labelled, "--known", "kind"),
        "start": job(*plain, "--start", saved),
        "memberships": job(*plain, "--memberships"),
        "features": job(*features) if features else None,
    }
    return _multiples(title, "command", job(*plain), jobs)


def _multiples(title: str, interface: str, plain: Callable[[], object], jobs: dict) -> Row:
    seconds = best_time(plain).seconds
    ratios = {name: job and f"{best_time(job).seconds / seconds:.1f}" for name, job in jobs.items()}
    return {"input": title, "interface": interface, "seconds": seconds} | ratios


CASES: dict[str, Case] = {"steering": steering}
