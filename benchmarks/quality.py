"""Mean adjusted Rand index over labelled suites, beside the peers."""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.markdown import Row, print_table
from benchmarks.methods import OURS, POINT_METHODS, Method, ours
from benchmarks.paired import add_options, difference, variants
from benchmarks.scoring import ari, cluster_count, noise_f1
from benchmarks.suites import BUILT_IN, POINT_FAMILIES, LabelledSet, families, load_suite

SEEDS = (0, 1, 2, 3)
HDBSCAN_SIZES = (5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)


@dataclass
class Column:
    """One method's score on each set. A run that raises scores 0 and is counted."""

    scores: list[float] = field(default_factory=list)
    failures: int = 0

    def __str__(self) -> str:
        return f"{fmean(self.scores):.3f}" + (f" ({self.failures} failed)" if self.failures else "")


Modes = dict[str, dict[str, Column]]  # by "k given" or "no k", then by method


def score_sets(name: str, score: Callable[[LabelledSet], float], sets: list[LabelledSet]) -> Column:
    column = Column()
    for labelled in sets:
        try:
            column.scores.append(score(labelled))
        except Exception as error:
            print(f"{name} failed on {labelled.name}: {error!r}", file=sys.stderr)
            column.scores.append(0.0)
            column.failures += 1
    return column


def best_score(
    labelled: LabelledSet,
    fit: Callable[..., np.ndarray],
    give_k: bool,
    measure: Callable[[np.ndarray, np.ndarray], float] = ari,
) -> float:
    """The score against the reference that suits the method best."""
    counts = [cluster_count(reference) if give_k else None for reference in labelled.references]
    labels = {k: fit(labelled.data, k) for k in set(counts)}
    return max(measure(r, labels[k]) for r, k in zip(labelled.references, counts, strict=True))


def mean_score(
    labelled: LabelledSet, method: Method, give_k: bool, options: argparse.Namespace
) -> float:
    """Over the subsets and seeds that the options ask for."""
    return fmean(
        best_score(
            each, partial(method.fit, seed=each.seed) if method.takes_seed else method.fit, give_k
        )
        for each in variants(labelled, options.subsets, options.seeds)
    )


def report_ari(
    title: str, sets: list[LabelledSet], methods: dict[str, Method], options: argparse.Namespace
) -> Modes:
    modes: Modes = {"k given": {}, "no k": {}}

    def rows() -> Iterator[Row]:
        for name, method in methods.items():
            for mode, applies in ("k given", method.with_k), ("no k", method.without_k):
                if applies:
                    score = partial(
                        mean_score, method=method, give_k=mode == "k given", options=options
                    )
                    modes[mode][name] = score_sets(name, score, sets)
            yield {"method": name} | {mode: columns.get(name) for mode, columns in modes.items()}

    print_table(f"{title}: mean ARI over {len(sets)} sets", rows())
    report_differences(title, [modes])
    for mode, columns in modes.items():
        if options.each and columns:
            print_table(f"{title}: ARI, {mode}", rows_by_set(sets, columns))
    return modes


def report_differences(title: str, scores: list[Modes]) -> None:
    """The default less each other method, over the sets of all the `scores`."""

    def lead(name: str, mode: str) -> str | None:
        if name not in scores[0][mode]:
            return None
        own, other = ([x for s in scores for x in s[mode][each].scores] for each in (OURS, name))
        return difference(own, other)

    names = list(scores[0]["k given"] | scores[0]["no k"])
    if OURS in names and len(names) > 1:
        names.remove(OURS)
        rows = ({"method": name} | {mode: lead(name, mode) for mode in scores[0]} for name in names)
        print_table(f"{title}: the lead of {OURS}, set by set, ± its standard error", rows)


def report_families(scores: list[Modes]) -> None:
    """Means of the families' means. A set collapses if it scores under half of a useful peer."""

    def collapses(name: str, columns: dict[str, Column]) -> int:
        peers = [column.scores for peer, column in columns.items() if peer not in (name, OURS)]
        best = np.max(peers, axis=0, initial=0)
        return int(np.sum((best >= 0.2) & (np.array(columns[name].scores) < best / 2)))

    def row(name: str) -> Row:
        cells: dict[str, object] = {
            "method": name,
            "k given": None,
            "no k": None,
            "collapses": None,
        }
        for mode in scores[0]:
            if name in scores[0][mode]:
                cells[mode] = fmean(fmean(family[mode][name].scores) for family in scores)
        if name in scores[0]["no k"]:
            cells["collapses"] = sum(collapses(name, family["no k"]) for family in scores)
        return cells

    names = scores[0]["k given"] | scores[0]["no k"]
    print_table(f"Mean ARI over {', '.join(POINT_FAMILIES)}", map(row, names))
    report_differences(", ".join(POINT_FAMILIES), scores)


def report_agreement(title: str, sets: list[LabelledSet], method: Method) -> None:
    def agreement(labelled: LabelledSet) -> float:
        first, *others = (method.fit(labelled.data, None, seed=seed) for seed in SEEDS)
        return fmean(ari(first + 1, labels) for labels in others)

    columns = {"agreement": score_sets(OURS, agreement, sets)}
    print_table(f"{title}: ARI between seeds, no k", rows_by_set(sets, columns))


def report_noise(title: str, sets: list[LabelledSet], with_peers: bool) -> None:
    noisy = [LabelledSet(s.name, s.data, [r for r in s.references if (r == 0).any()]) for s in sets]
    noisy = [labelled for labelled in noisy if labelled.references]
    if not noisy:
        raise ValueError(f"no set in {title} has noise labels")
    own = partial(best_score, fit=partial(ours, noise=True), measure=noise_f1)
    scorers: dict[str, Callable[[LabelledSet], float]] = {
        f"{OURS}, k given": partial(own, give_k=True),
        f"{OURS}, no k": partial(own, give_k=False),
    }
    if with_peers:
        scorers["hdbscan at its best min_cluster_size"] = best_hdbscan_f1
    columns = {name: score_sets(name, score, noisy) for name, score in scorers.items()}
    print_table(f"{title}: noise F1", rows_by_set(noisy, columns))


def best_hdbscan_f1(labelled: LabelledSet) -> float:
    sizes = [size for size in HDBSCAN_SIZES if size < len(labelled.data)]
    fits = [partial(POINT_METHODS["hdbscan"].fit, min_cluster_size=size) for size in sizes]
    return max(best_score(labelled, fit, give_k=False, measure=noise_f1) for fit in fits)


def rows_by_set(sets: list[LabelledSet], columns: dict[str, Column]) -> Iterator[Row]:
    for i, labelled in enumerate(sets):
        yield {"set": labelled.name} | {name: column.scores[i] for name, column in columns.items()}
    yield {"set": "**mean**", **columns}


def report(name: str, options: argparse.Namespace) -> Modes | None:
    suite = load_suite(name, options.seed)
    is_whole = suite.is_real or suite.methods is not POINT_METHODS
    sets = [
        labelled
        for labelled in suite.sets
        if options.only in labelled.name and (is_whole or len(labelled.data) <= options.max_rows)
    ]
    if not sets:
        raise ValueError(f"--only and --max-rows leave no set of {name}")
    if options.noise:
        report_noise(name, sets, not options.no_peers)
        return None
    if options.agreement:
        report_agreement(name, sets, suite.methods[OURS])
        return None
    chosen = [*options.methods.split(","), *(() if options.no_peers else suite.peers)]
    if unknown := [method for method in chosen if method not in suite.methods]:
        raise ValueError(f"no method {unknown[0]} for {name}; choose {', '.join(suite.methods)}")
    return report_ari(name, sets, {method: suite.methods[method] for method in chosen}, options)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", metavar="SUITE", help=f"a folder, or {', '.join(BUILT_IN)}")
    add("--methods", default=OURS, help="comma-separated strategies or peers (%(default)s)")
    add("--no-peers", action="store_true", help="do not add the suite's usual peers")
    add("--each", action="store_true", help="also list every set")
    add("--noise", action="store_true", help="score noise detection instead of the clusters")
    add("--agreement", action="store_true", help="score how well two seeds agree instead")
    add("--only", default="", metavar="TEXT", help="only the sets whose name contains TEXT")
    add("--max-rows", type=int, default=11_000, help="skip larger point sets (%(default)s)")
    add("--seed", type=int, default=0, help="draws the generated suites (%(default)s)")
    add_options(parser)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers' advice would bury the tables
    for name in options.suites:
        try:
            scores = {Path(family).name: report(family, options) for family in families(name)}
            if all(scores.get(family) for family in POINT_FAMILIES):
                report_families([scores[family] for family in POINT_FAMILIES])
        except ValueError as error:
            parser.error(str(error))


if __name__ == "__main__":
    main()
