"""Min-cut bisection. This is the only module that calls METIS.

METIS checks nothing and crashes on bad input. A `Graph` is symmetric and free of self-loops by
construction; its weights become small positive integers here.
"""

import numpy as np
import pymetis

from graphcluster.graph.csr import Graph
from graphcluster.support.arrays import Ints, Mask

_MEAN_WEIGHT = 1000
_LARGEST_TOTAL = 2**30  # safe for a METIS built with 32-bit integers


class Bisector:
    """Bisects parts of one graph, so that each side keeps at least a quarter of the size."""

    def __init__(self, graph: Graph, sizes: Ints, seed: int) -> None:
        self._graph, self._sizes = graph, sizes
        self._scratch = np.full(graph.n_nodes, -1)
        # ufactor lets a side be 1.5 times the half. METIS treats the seeds 0 and 1 alike.
        self._options = pymetis.Options(ufactor=500, seed=seed % (2**31 - 2) + 1)

    def bisect(self, nodes: Ints) -> tuple[Graph, Mask]:
        """The graph among two or more `nodes`, and which of them lie on one side."""
        part = self._graph.subgraph(nodes, self._scratch)
        n_edges = len(part.weights)
        if len(nodes) > 2 and n_edges:
            total = min(_MEAN_WEIGHT * n_edges, _LARGEST_TOTAL)
            # The two directions of an edge, if summed apart, may differ in the last bit; the
            # odd offset keeps round shares away from the step between two integers.
            weights = (part.weights / part.weights.sum() * total + 1.2345678).astype(np.int64)
            _, sides = pymetis.part_graph(
                2,
                pymetis.CSRAdjacency(part.indptr, part.indices),
                vweights=self._sizes[nodes],
                eweights=weights,
                recursive=True,
                options=self._options,
            )
            side = np.asarray(sides) == 1
            if 0 < np.count_nonzero(side) < len(nodes):
                return part, side
        return part, np.arange(len(nodes)) >= len(nodes) // 2
