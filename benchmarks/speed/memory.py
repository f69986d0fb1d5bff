"""Peak memory of one fit, in a process that imports only the library being measured."""

import multiprocessing
import resource
import sys
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.methods import POINT_METHODS


def peak_megabytes(method: str, points: np.ndarray, k: int, folder: Path) -> float:
    """The whole process counts: interpreter, libraries and input."""
    path = folder / "points.npy"
    np.save(path, points)
    # A forked or spawned child would inherit this process's own peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_fit, method, path, k).result()


def allocated_megabytes(call: Callable[[], object]) -> float:
    """The peak of what the call itself holds."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _fit(method: str, path: Path, k: int) -> float:
    POINT_METHODS[method].fit(np.load(path), k)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
