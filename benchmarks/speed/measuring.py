"""Timing, and the two kinds of table row: a race against a peer, and a value under a limit."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.markdown import Row
from benchmarks.scoring import ari

_MOST_RUNS = 5
_ENOUGH_SECONDS = 1.5
_ARI_ALLOWANCE = 0.01


@dataclass(frozen=True)
class Settings:
    scale: float
    suite: Path | None
    real: Path | None
    graphs: Path | None
    fashion: Path | None
    folder: Path

    def rows(self, full_size: int) -> int:
        return max(500, int(full_size * self.scale))


Case = Callable[[Settings], Iterator[Row]]


@dataclass(frozen=True)
class Timing:
    seconds: float
    value: Any


def time_once(call: Callable[[], Any]) -> Timing:
    start = time.perf_counter()
    value = call()
    return Timing(time.perf_counter() - start, value)


def best_time(call: Callable[[], Any], least_runs: int = 2) -> Timing:
    """The best of a few runs. Two at least, because the first may compile or load kernels."""
    times: list[float] = []
    while len(times) < least_runs or (len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS):
        latest = time_once(call)
        times.append(latest.seconds)
    return Timing(min(times), latest.value)


def race(
    title: str,
    own: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    target: float | None,
    reference: np.ndarray | None = None,
    least_ari: float = -1,
) -> Row:
    """Compare with the fastest peer. Slow peers run once, so they must be warm already.

    With a `reference`, the calls return labels, and the target also asks for the peer's ARI.
    """
    timings = {name: best_time(call, least_runs=1) for name, call in peers.items()}
    peer = min(timings, key=lambda name: timings[name].seconds)
    ours, theirs = best_time(own), timings[peer]
    speed_up = theirs.seconds / ours.seconds
    row: dict[str, object] = {
        "input": title,
        "seconds": ours.seconds,
        "peer": peer,
        "peer's seconds": theirs.seconds,
        "speed-up": f"{speed_up:.2f}×",
    }
    accurate = True
    if reference is not None:
        own_ari, peer_ari = ari(reference, ours.value), ari(reference, theirs.value)
        row |= {"ARI": own_ari, "peer's ARI": peer_ari}
        accurate = own_ari >= max(peer_ari - _ARI_ALLOWANCE, least_ari)
    if target is None:
        return row | {"target": None, "met": None}
    return row | {"target": f"{target:g}×", "met": verdict(speed_up >= target and accurate)}


def limit(title: str, value: float, most: float | None = None, detail: str = "") -> Row:
    met = None if most is None else verdict(value <= most)
    bound = None if most is None else f"{most:.4g}"
    return {"measure": title, "value": value, "at most": bound, "met": met, "detail": detail}


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def run_python(*arguments: object, env: Mapping[str, str] | None = None) -> str:
    """Run a fresh interpreter, and return its standard error."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stderr
