"""Min-cut bisection. This is the only module that calls METIS.

METIS checks nothing and crashes on bad input. A `Graph` is symmetric and free of self-loops by
construction; its weights become small positive integers here.

While it runs, METIS traps SIGTERM for the whole process, with a handler that is valid only in the
calling thread. So a SIGTERM during a fit in another thread than the main one may crash.
"""

import signal
import sys

import numpy as np
import pymetis

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Floats, Ints, Mask, without_rounding_noise

_LARGEST_TOTAL = 2**30  # safe for a METIS built with 32-bit integers


class Bisector:
    """Bisects parts of one graph, so that each side keeps at least a quarter of the size."""

    def __init__(self, graph: Graph, sizes: Ints, seed: int) -> None:
        self._graph, self._sizes = graph, sizes
        self._scratch = np.full(graph.n_nodes, -1)
        # ufactor lets a side be 1.5 times the half. METIS treats the seeds 0 and 1 alike.
        self._options = pymetis.Options(ufactor=500, seed=seed % _LARGEST_TOTAL + 1)

    def bisect(self, nodes: Ints) -> tuple[Graph, Mask]:
        """The graph among two or more `nodes`, and which of them lie on one side."""
        part = self._graph.subgraph(nodes, self._scratch)
        if len(nodes) > 2 and len(part.weights):
            side = self._sides(part, self._sizes[nodes])
            if 0 < np.count_nonzero(side) < len(nodes):
                return part, side
        return part, np.arange(len(nodes)) >= len(nodes) // 2

    def _sides(self, part: Graph, sizes: Ints) -> Mask:
        try:
            _, sides = pymetis.part_graph(
                2,
                pymetis.CSRAdjacency(part.indptr, part.indices.astype(np.int64)),
                vweights=sizes,
                eweights=_whole_weights(part.weights),
                recursive=True,
                options=self._options,
            )
        except RuntimeError:
            if not _pass_on_sigterm():
                raise
            return self._sides(part, sizes)  # the program's own handler chose to go on
        finally:
            # METIS puts the program's handler back in a way that makes a waiting read resume
            # after the signal, so that a handler written in Python would never run.
            if sys.platform != "win32":
                signal.siginterrupt(signal.SIGTERM, True)
        return np.array(sides, bool)


def _pass_on_sigterm() -> bool:
    """METIS traps SIGTERM as an error of its own. It jumps out of the handler, which leaves the
    signal blocked, and that is how to tell. Returns whether that happened."""
    if sys.platform == "win32":
        return False
    if signal.SIGTERM not in signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM]):
        return False
    signal.raise_signal(signal.SIGTERM)
    return True


def _whole_weights(weights: Floats) -> Ints:
    """Positive integers in proportion to the weights, and the same in both directions."""
    shares = weights / (weights.sum() or 1)
    return without_rounding_noise(shares * _LARGEST_TOTAL).astype(np.int64) + 1
