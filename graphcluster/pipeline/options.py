"""The settings of a fit, checked."""

import copy
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from graphcluster.data.inputs.source import MATRIX_METRICS
from graphcluster.data.inputs.space import FEATURE_METRICS, Standardize
from graphcluster.strategies import BY_NAME, Strategy
from graphcluster.strategies.base import FunctionStrategy

METRICS = FEATURE_METRICS + MATRIX_METRICS
_UNSCALED_METRICS = ("haversine", *MATRIX_METRICS)
PARTITIONS = ("metis", "components", "singletons")


@dataclass(frozen=True, eq=False)
class Options:
    """The keywords of `cluster` that hold for every cut of one fit."""

    merge: Any = "auto"
    partition: Any = "metis"
    metric: str = "euclidean"
    n_neighbors: int | None = None
    standardize: Any = "auto"  # or a bool, "range", or a tuple with a divisor for each column
    min_cluster_size: int | None = None
    noise: bool | float = False
    seed: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        make_strategy(self.merge)
        if isinstance(self.partition, str) or not hasattr(self.partition, "__len__"):
            check_choice("partition", self.partition, PARTITIONS, ", or one label for each row")
        else:  # a later cut may read it again, and the caller may have changed it by then
            object.__setattr__(self, "partition", _copied(self.partition))
        check_choice("metric", self.metric, METRICS)
        check_count("n_neighbors", self.n_neighbors)
        check_count("min_cluster_size", self.min_cluster_size)
        object.__setattr__(self, "standardize", _checked_standardize(self.standardize))
        if isinstance(self.noise, float | np.floating) and 0 < self.noise < 1:
            object.__setattr__(self, "noise", float(self.noise))
        else:
            check_choice("noise", self.noise, (False, True), ", or a share between 0 and 1")
        if self.n_jobs is not None and not (is_integer(self.n_jobs) and self.n_jobs):
            raise ValueError(
                f"n_jobs={self.n_jobs!r} is not valid: give a number of threads, or None or -1 "
                "for every core"
            )
        for name in "n_neighbors", "min_cluster_size", "n_jobs":  # small NumPy integers overflow
            if getattr(self, name) is not None:
                object.__setattr__(self, name, int(getattr(self, name)))
        if self.standardize not in ("auto", False) and self.metric in _UNSCALED_METRICS:
            raise ValueError(
                f"standardize={self.standardize!r} does not work with metric={self.metric!r}"
            )

    @property
    def min_size(self) -> int:
        return self.min_cluster_size or 1

    @property
    def finds_hot_spots(self) -> bool:
        return isinstance(self.noise, float)

    @property
    def uses_metis(self) -> bool:
        return isinstance(self.partition, str) and self.partition == "metis"

    @property
    def chooses_neighbors(self) -> bool:
        return self.n_neighbors is None and self.uses_metis


def make_strategy(merge: Any) -> Strategy:
    if isinstance(merge, Strategy):
        check_choice("schedule", merge.schedule, ("best", "rounds", "passes", "grow"))
        check_choice("reach", merge.reach, ("adjacent", "component", "all"))
        return merge
    if isinstance(merge, type) and hasattr(merge, "score"):
        raise ValueError(f"merge={merge.__name__} is a class: pass an object, {merge.__name__}()")
    if callable(function := getattr(merge, "score", merge)):
        return FunctionStrategy(function)
    check_choice("merge", merge, tuple(BY_NAME), ", a strategy object or a scoring function")
    return BY_NAME[merge]()


def _copied(partition: Any) -> Any:
    """The ids in it stay the caller's own objects."""
    if isinstance(partition, list | tuple):
        return [
            copy.copy(part) if isinstance(part, set | list | np.ndarray) else part
            for part in partition
        ]
    return partition.copy() if hasattr(partition, "copy") else partition


def _checked_standardize(value: Any) -> Standardize:
    are_numbers = np.ndim(value) == 1 and len(value) and all(isinstance(x, Real) for x in value)
    if are_numbers and all(0 < float(x) < np.inf for x in value):
        return tuple(map(float, value))
    choices = "auto", False, True, "range"
    check_choice("standardize", value, choices, ", or a positive divisor for each column")
    return value if isinstance(value, str) else bool(value)


def make_seed(seed: Any) -> int:
    """An integer from an integer, a random generator, or None for a fresh one."""
    if is_integer(seed):
        return int(seed)
    for method in "integers", "randint", "randrange":
        if hasattr(seed, method):
            return int(getattr(seed, method)(0, np.iinfo(np.int32).max))
    if seed is None:
        return make_seed(np.random.default_rng())
    raise ValueError(f"seed={seed!r} is not valid: give an integer, a random generator or None")


def check_choice(name: str, value: Any, choices: tuple[Any, ...], others: str = "") -> None:
    if not (isinstance(value, str | int | np.bool_ | None) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name}={value!r} is not valid: choose from {listed}{others}")


def check_count(name: str, value: Any) -> None:
    if value is not None and not (is_integer(value) and value >= 1):
        raise ValueError(f"{name}={value!r} is not valid: give a whole number from 1 up, or None")


def check_range(counts: Any) -> tuple[int, int] | None:
    """The least and the most clusters, if `n_clusters` is a range."""
    if not isinstance(counts, tuple | list):
        return None
    if len(counts) != 2 or not all(map(is_integer, counts)) or not 1 <= counts[0] <= counts[1]:
        raise ValueError(
            f"n_clusters={counts!r} is not valid: a range is two whole numbers from 1 up, the "
            "least first"
        )
    return int(counts[0]), int(counts[1])


def check_cluster_count(n_clusters: Any, n_rows: int, min_size: int) -> int | None:
    check_count("n_clusters", n_clusters)
    n_clusters = None if n_clusters is None else int(n_clusters)
    rows = f"{n_rows} row{'s' * (n_rows != 1)}"
    if n_clusters is not None and n_clusters > n_rows:
        raise ValueError(f"n_clusters={n_clusters} is more than the data's {rows}")
    if (n_clusters or 1) * min_size > n_rows:
        needs = "needs" if n_clusters is None else f"with n_clusters={n_clusters} needs"
        raise ValueError(
            f"min_cluster_size={min_size} {needs} {(n_clusters or 1) * min_size} rows, "
            f"but the data has {rows}"
        )
    return n_clusters


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
