"""Signals, failed writes and damaged caches."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from graphcluster.support.atomic import writing_text

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def run(script, folder, **environment):
    if not (folder / "job.py").exists():  # writing it again would outdate its cache
        (folder / "job.py").write_text(script)
    return subprocess.run(
        [sys.executable, "job.py"],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_in_a_write_leaves_only_the_old_file(tmp_path, name):
    (tmp_path / "out.csv").write_text("old")
    script = f"""
import signal
from graphcluster.support.atomic import writing_text
signal.signal(signal.{name}, signal.SIG_DFL)
with writing_text("out.csv") as file:
    file.write("new")
    signal.raise_signal(signal.{name})
"""
    assert run(script, tmp_path).returncode == -signal.Signals[name]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["job.py", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


@posix_only
def test_under_nohup_a_write_goes_on(tmp_path):
    script = """
import signal
from graphcluster.support.atomic import writing_text
signal.signal(signal.SIGHUP, signal.SIG_IGN)
with writing_text("out.csv") as file:
    signal.raise_signal(signal.SIGHUP)
    file.write("new")
"""
    assert run(script, tmp_path).returncode == 0
    assert (tmp_path / "out.csv").read_text() == "new"


@posix_only
def test_a_worker_that_has_fitted_stops_while_it_waits_for_input():
    script = """
import signal, sys, threading
import numpy as np, graphcluster
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
graphcluster.cluster(np.random.default_rng(0).random((300, 2)))
threading.Timer(0.5, signal.pthread_kill, (threading.get_ident(), signal.SIGTERM)).start()
print("waiting", flush=True)
sys.stdin.readline()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as worker:
        worker.stdout.readline()
        assert worker.wait(30) == 7


def test_a_failed_write_names_its_path(tmp_path):
    with pytest.raises(OSError, match="No space.*out.csv"), writing_text(tmp_path / "out.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_a_truncated_cache_is_replaced(tmp_path, suffix):
    script = """
from graphcluster.support.runtime import kernel
double = kernel(lambda x: 2 * x)
print(double(21), len(double.stats.cache_hits))
"""
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert run(script, tmp_path, **cache).stdout == "42 0\n"
    (path,) = (tmp_path / "cache").rglob(f"*{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    for hits in 0, 1:
        done = run(script, tmp_path, **cache)
        assert done.stdout == f"42 {hits}\n", done.stderr


@posix_only
@pytest.mark.parametrize("handler", ["signal.SIG_DFL", "lambda *_: print('handled')"])
def test_sigterm_in_metis_is_the_programs_own(tmp_path, handler):
    script = f"""
import os, signal, subprocess
import numpy as np, pymetis
from graphcluster.graph.csr import Graph
from graphcluster.chameleon.partitioning.metis import Bisector

signal.signal(signal.SIGTERM, {handler})
n, part_graph, outcomes = 150_000, pymetis.part_graph, []
graph = Graph.from_edges(n, *np.random.default_rng(0).integers(n, size=(2, 5 * n)), np.ones(5 * n))

def interrupted(*arguments, **settings):
    if not outcomes:
        subprocess.Popen(f"sleep 0.1; kill {{os.getpid()}}", shell=True)
    outcomes.append("started")
    return part_graph(*arguments, **settings)

pymetis.part_graph = interrupted
side = Bisector(graph, np.ones(n, np.int64), 0).bisect(np.arange(n))[1]
signal.pause() if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL else print(side.mean() > 0.2)
"""
    done = run(script, tmp_path)
    expected = (-signal.SIGTERM, "") if "DFL" in handler else (0, "handled\nTrue\n")
    assert (done.returncode, done.stdout) == expected, done.stderr
