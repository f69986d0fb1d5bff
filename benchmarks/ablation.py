"""What each step of the default method is worth: the mean ARI with that one step taken out."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.markdown import Row, print_table
from benchmarks.methods import POINT_METHODS, ours
from benchmarks.quality import best_score, score_sets
from benchmarks.suites import LabelledSet, load_suite

_PARTS = "partitioning.subclusters."
_SCORE = "strategies.cut_and_valley."
_BELIEFS = "pipeline.cutting.refine_by_beliefs", lambda graph, labels, keep_count: labels

# Each step is a name in the package, and what replaces it.
POINT_STEPS = {
    "basins": (_PARTS + "basins", lambda graph, *_: np.arange(graph.n_nodes)),
    "dropping links over valleys": (_PARTS + "_without_valleys", lambda _, g, to: g.contract(to)),
    "smoothing the spacing": ("sites.sites.Sites.smooth_spacing", property(lambda s: s.spacing)),
    "the floor on the cut": (_SCORE + "_CUT_FLOOR", 0),
    "the valley term": (_SCORE + "_VALLEY_WEIGHT", 0),
    "the border-spacing term": (_SCORE + "_SPARSE_WEIGHT", 0),
    "preferring real borders": (_SCORE + "_REAL_BORDER_BONUS", 0),
    "passing over strays": ("hierarchy.cut._STRAY_SHARE", 1e-12),
    "Gaussian borders": ("pipeline.cutting.refine_by_gaussians", lambda sites, labels: labels),
    "belief propagation": _BELIEFS,
    "gaps between means": ("pipeline.cutting._with_hidden_groups", lambda model, labels: labels),
}
GRAPH_STEPS = {
    "reweighting": (_SCORE + "CutAndValley.weigh", lambda _, sites: sites.graph),
    "triangles": (_SCORE + "triangle_counts", lambda graph: None),
    "node moves": (_PARTS + "move_nodes", lambda *_: None),
    "preferring large groups": (_SCORE + "_SIZE_BIAS", 0),
    "lifetimes": ("merging.levels._LIFETIME_POWER", 0),
    "belief propagation": _BELIEFS,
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
    loaded = {name: load_suite(name, seed=0) for name in parser.parse_args().suites}
    for is_points in True, False:
        suites = {
            name: [s for s in suite.sets if not is_points or len(s.data) <= 11_000]
            for name, suite in loaded.items()
            if (suite.methods is POINT_METHODS) == is_points
        }
        if suites:
            print_table("mean ARI, k given / no k", rows(suites, is_points))


if __name__ == "__main__":
    main()
