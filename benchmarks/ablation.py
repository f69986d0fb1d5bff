"""What each step of the default method is worth: the change in ARI when it is taken out."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from benchmarks.markdown import Row, print_table
from benchmarks.methods import GRAPH_METHODS, OURS
from benchmarks.paired import add_options, difference
from benchmarks.quality import mean_score, score_sets
from benchmarks.suites import Suite, families, load_suite

_PARTS = "chameleon.partitioning.subclusters."
_POINTS, _NETWORKS = "strategies.default.points.", "strategies.default.networks."


def _unchanged(graph: object, labels: np.ndarray, keep_count: bool = True) -> np.ndarray:
    return labels


# Each step is a name in the package, and what replaces it.
POINT_STEPS = {
    "learning the metric": (_POINTS + "WIDE", np.inf),
    "the sphere": (_POINTS + "on_sphere", lambda points: points),
    "a short reach in tiny groups": ("chameleon.sites.weights._SLACK", np.inf),
    "cutting thin links first": (_PARTS + "_THIN_LINK", 0),
    "density in the score": (_POINTS + "_DENSITY_WEIGHT", 0),
    "Ward's cost in the score": ("chameleon.merging.pairs.Pairs.squared_distance", 1.0),
    "the valley in the separation": ("strategies.default.separation._VALLEY_WEIGHT", 0),
    "the dip in the separation": ("strategies.default.separation._DIP_WEIGHT", 0),
    "the overlap in the separation": ("strategies.default.separation._OVERLAP_WEIGHT", 0),
    "lifetimes in the rating": (_POINTS + "_LIFETIME_WEIGHT", 1e-9),
    "modularity in the rating": (_POINTS + "_MODULARITY_POWER", 0),
    "the silhouette in the rating": (_POINTS + "silhouettes", lambda merges, most: 1.0),
    "the test of skewness": (_POINTS + "skewness", lambda points, counts: 0.0),
    "passing over strays": ("chameleon.hierarchy.cut._STRAY_SHARE", 1e-12),
    "refining": (_POINTS + "refined", _unchanged),
}
GRAPH_STEPS = {
    "discounting hubs": (_NETWORKS + "_degree_normalized", lambda graph, **_: graph),
    "triangles": ("graph.csr.Graph.triangle_counts", lambda graph: None),
    "starting from communities": (
        _PARTS + "louvain",
        lambda graph: (graph.components(), np.arange(graph.n_nodes)),
    ),
    "ignoring thin links": ("chameleon.partitioning.moves._THIN_LINK", 0),
    "settling faint groups": (_NETWORKS + "_FAINT", np.inf),
    "chance by degree": ("strategies.default.chance._TWICE_PARISI", 0),
    "size in the ranking": (_NETWORKS + "_SIZE_POWER", 0),
    "passing over small groups": (_NETWORKS + "_SMALL_SHARE", 0),
    "lifetimes": (_NETWORKS + "_LIFETIME_WEIGHT", 0),
    "beliefs in the test of a level": (_NETWORKS + "_BELIEVED", np.inf),
    "belief propagation": (_NETWORKS + "refine_by_beliefs", _unchanged),
}


def rows(
    suites: dict[str, Suite], steps: dict[str, tuple[str, object]], options: argparse.Namespace
) -> Iterator[Row]:
    """The full method's mean ARI, and then how it changes without each step."""

    def scores() -> dict[str, list[list[float]]]:
        found: dict[str, list[list[float]]] = {name: [] for name in suites}
        for (name, suite), give_k in product(suites.items(), (True, False)):
            score = partial(mean_score, method=suite.methods[OURS], give_k=give_k, options=options)
            found[name].append(score_sets(OURS, score, suite.sets).scores)
        if len(found) > 1:
            found["all"] = [list(chain(*mode)) for mode in zip(*found.values(), strict=True)]
        return found

    full = scores()
    yield {"without": "nothing"} | {
        name: " / ".join(f"{fmean(mode):.3f}" for mode in modes) for name, modes in full.items()
    }
    for step, (target, replacement) in steps.items():
        with patch(f"graphcluster.{target}", replacement):
            ablated = scores()
        yield {"without": step} | {
            name: " / ".join(map(difference, ablated[name], full[name])) for name in full
        }


def _load(name: str) -> Suite:
    suite = load_suite(name, seed=0)
    if suite.is_real or suite.methods is GRAPH_METHODS:
        return suite
    return replace(suite, sets=[each for each in suite.sets if len(each.data) <= 11_000])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("suites", nargs="+", metavar="SUITE", help="as for benchmarks.quality")
    add_options(parser)
    options = parser.parse_args()
    names = [family for name in options.suites for family in families(name)]
    loaded = {"/".join(Path(name).parts[-2:]): _load(name) for name in names}
    for steps, are_graphs in (POINT_STEPS, False), (GRAPH_STEPS, True):
        if suites := {
            n: s for n, s in loaded.items() if (s.methods is GRAPH_METHODS) == are_graphs
        }:
            title = "mean ARI and its change ± a standard error, k given / no k"
            print_table(title, rows(suites, steps, options))


if __name__ == "__main__":
    main()
