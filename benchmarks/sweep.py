"""How often a plain answer is found: well separated groups, and data with no groups at all."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.markdown import print_table
from benchmarks.methods import ours
from benchmarks.scoring import ari

SOLVED = 0.95
GROUPS = (2, 3, 5, 10, 20, 50, 150)
ROWS = (8, 15, 30, 100, 300, 1000, 3000)
COLUMNS = (1, 2, 3, 4, 5, 10, 32, 33, 100)
# Rows and columns at which condensing or approximate search begins.
THRESHOLDS = ((20_000, 1), (20_000, 4), (40_000, 5), (40_000, 32), (40_000, 33), (200_000, 33))
_MOST_ROWS = 60_000


class Case(NamedTuple):
    traits: dict[str, object]
    points: np.ndarray
    labels: np.ndarray


def _near_copies(rng: Generator, points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """A few rows many times, a third of them a few times, or all of them."""
    share, copies = [(0.02, 15), (0.3, 3), (1, 2), (1, 12)][rng.integers(3 + (len(labels) < 5000))]
    rows = np.repeat(rng.permutation(len(labels))[: int(np.ceil(share * len(labels)))], copies)
    copied = rng.normal(points[rows], 10.0 ** rng.uniform(-8, -3))
    return np.vstack([points, copied]), np.append(labels, labels[rows])


def _round_one_column(points: np.ndarray, step: float) -> np.ndarray:
    return np.column_stack([np.round(points[:, 0] / step) * step, points[:, 1:]])


# The groups have a standard deviation of 1.
FLAWS: dict[str, Callable[..., tuple[np.ndarray, ...]]] = {
    "none": lambda rng, points, labels: (points, labels),
    "rounded": lambda rng, points, labels: (np.round(points / rng.choice([0.25, 0.5, 1])), labels),
    "one column rounded": lambda rng, points, labels: (
        _round_one_column(points, rng.choice([0.25, 0.5, 1])),
        labels,
    ),
    "near-copies": _near_copies,
    "constant columns": lambda rng, points, labels: (
        np.pad(points, ((0, 0), (1, 3)), constant_values=7),
        labels,
    ),
}


def _centres(rng: Generator, count: int, n_columns: int, gap: float) -> np.ndarray:
    """Random places at least `gap` apart, in a box that is only just large enough."""
    centres, side = np.zeros((1, n_columns)), gap / np.sqrt(n_columns)
    while len(centres) < count:
        centre = rng.uniform(-side, side, n_columns)
        if np.linalg.norm(centres - centre, axis=1).min() >= gap:
            centres = np.vstack([centres, centre])
        else:
            side *= 1.005
    return centres


def _case(rng: Generator, sizes: np.ndarray, n_columns: int, flaw: str, **traits: object) -> Case:
    gap = max(rng.uniform(10, 20), 1.5 * np.sqrt(n_columns))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    points = rng.normal(_centres(rng, len(sizes), n_columns, gap)[labels])
    points, labels = FLAWS[flaw](rng, points, labels)
    traits |= {"groups": len(sizes), "columns": n_columns, "flaw": flaw}
    return Case(traits, points, labels + 1)


def plain_cases(count: int, seed: int) -> Iterator[Case]:
    """`count` random cases, whose centres are 10 to 20 standard deviations apart or more."""
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        n_groups = int(rng.choice(GROUPS))
        rows = int(rng.choice([rows for rows in ROWS if rows * n_groups <= _MOST_ROWS]))
        is_even = bool(rng.integers(2))
        shares = np.ones(n_groups) if is_even else np.geomspace(1, 0.05, n_groups)
        sizes = np.maximum(rows * shares, min(ROWS)).astype(int)
        flaw, evenness = list(FLAWS)[number % len(FLAWS)], "equal" if is_even else "unequal"
        yield _case(rng, sizes, int(rng.choice(COLUMNS)), flaw, rows=rows, balance=evenness)


def threshold_cases(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for n_rows, n_columns in THRESHOLDS:
        for n_groups in n_rows // 2500, 150:
            for side, factor in ("below", 0.98), ("above", 1.02):
                sizes = np.full(n_groups, int(factor * n_rows / n_groups))
                case = _case(rng, sizes, n_columns, "none")
                yield case._replace(traits={"size threshold": side})


CLOUDS: dict[str, Callable[[Generator, tuple[int, int]], np.ndarray]] = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.uniform(0, 6, shape),
    "stretched": lambda rng, shape: rng.normal(size=shape) * 3 / np.arange(1, shape[1] + 1) ** 0.7,
    "heavy tails": lambda rng, shape: rng.standard_t(3, shape),
    "skewed": lambda rng, shape: rng.gamma(2, 1, shape),
}


def structureless_cases(count: int, seed: int) -> Iterator[Case]:
    for number in range(count):
        rng = np.random.default_rng([seed, number, 1])
        shape = int(rng.choice([50, 200, 1000, 5000, 25_000])), int(rng.choice(COLUMNS))
        cloud, flaw = str(rng.choice(list(CLOUDS))), list(FLAWS)[number % len(FLAWS)]
        points, labels = FLAWS[flaw](rng, CLOUDS[cloud](rng, shape), np.ones(shape[0], int))
        traits = {"cloud": cloud, "rows": shape[0], "columns": shape[1], "flaw": flaw}
        yield Case(traits, points, labels)


def is_solved(case: Case) -> bool:
    counts = {None, int(case.labels.max())} - {1}
    return all(ari(case.labels, ours(case.points, k)) >= SOLVED for k in counts)


def report(title: str, cases: Iterator[Case]) -> None:
    outcomes: dict[tuple[str, object], list[bool]] = defaultdict(list)
    for case in cases:
        solved = is_solved(case)
        for trait in ("all", ""), *case.traits.items():
            outcomes[trait].append(solved)
    rows = (
        {"cases": f"{name} {value}", "count": len(solved), "share solved": fmean(solved)}
        for (name, value), solved in sorted(outcomes.items())
    )
    print_table(title, rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="of each kind (%(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="draws the cases (%(default)s)")
    options = parser.parse_args()
    plain = chain(plain_cases(options.count, options.seed), threshold_cases(options.seed))
    report(f"Plain groups: ARI {SOLVED} with k and without", plain)
    report("No groups: one cluster", structureless_cases(options.count, options.seed))


if __name__ == "__main__":
    main()
