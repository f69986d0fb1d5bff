"""What each step of the default method is worth: the mean ARI with that one step taken out."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.markdown import Row, print_table
from benchmarks.methods import POINT_METHODS, ours
from benchmarks.quality import best_score, score_sets
from benchmarks.suites import LabelledSet, families, load_suite

_PARTS = "partitioning.subclusters."
_POINTS, _NETWORKS = "default.points.", "default.networks."


def _unchanged(graph: object, labels: np.ndarray, keep_count: bool = True) -> np.ndarray:
    return labels


# Each step is a name in the package, and what replaces it.
POINT_STEPS = {
    "shared neighbours": (_POINTS + "_TRIANGLE_POWER", 0),
    "a short reach in tiny groups": ("sites.weights._SLACK", np.inf),
    "cutting thin links first": (_PARTS + "_THIN_LINK", 0),
    "the valley in the score": (_POINTS + "_VALLEY_WEIGHT", 0),
    "dense regions first": (_POINTS + "_SPARSE_WEIGHT", 0),
    "the valley in the separation": ("default.separation._VALLEY_WEIGHT", 0),
    "modularity in the rating": (_POINTS + "_MODULARITY_WEIGHT", 0),
    "passing over strays": ("hierarchy.cut._STRAY_SHARE", 1e-12),
    "belief propagation": (_POINTS + "refine_by_beliefs", _unchanged),
    "Gaussian borders": (_POINTS + "refine_by_gaussians", _unchanged),
}
GRAPH_STEPS = {
    "reweighting": (_NETWORKS + "NetworkRules.weigh", lambda rules: rules.sites.graph),
    "triangles": (_NETWORKS + "triangle_counts", lambda graph: None),
    "node moves": (_PARTS + "move_nodes", lambda *_: None),
    "ignoring thin links": ("partitioning.moves._THIN_LINK", 0),
    "settling faint groups": (_NETWORKS + "_FAINT", np.inf),
    "chance by degree": ("default.chance._TWICE_PARISI", 0),
    "size in the ranking": (_NETWORKS + "_SIZE_POWER", 0),
    "lifetimes": (_NETWORKS + "_LIFETIME_WEIGHT", 0),
    "belief propagation": (_NETWORKS + "refine_by_beliefs", _unchanged),
}


def rows(suites: dict[str, list[LabelledSet]], is_points: bool) -> Iterator[Row]:
    fit = ours if is_points else partial(ours, metric="adjacency")
    for step, change in {"nothing": None, **(POINT_STEPS if is_points else GRAPH_STEPS)}.items():
        row: dict[str, object] = {"without": step}
        with patch(f"graphcluster.{change[0]}", change[1]) if change else nullcontext():
            for name, sets in suites.items():
                scorers = (partial(best_score, fit=fit, give_k=k) for k in (True, False))
                row[name] = " / ".join(str(score_sets(step, score, sets)) for score in scorers)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("suites", nargs="+", metavar="SUITE", help="as for benchmarks.quality")
    names = [family for name in parser.parse_args().suites for family in families(name)]
    loaded = {"/".join(Path(name).parts[-2:]): load_suite(name, seed=0) for name in names}
    for is_points in True, False:
        suites = {
            name: [s for s in suite.sets if suite.is_real or not is_points or len(s.data) <= 11_000]
            for name, suite in loaded.items()
            if (suite.methods is POINT_METHODS) == is_points
        }
        if suites:
            print_table("mean ARI, k given / no k", rows(suites, is_points))


if __name__ == "__main__":
    main()
