"""Writing labels onto the caller's own graph or AnnData."""

from collections.abc import Sequence
from typing import Any

from graphcluster.data.inputs.dispatch import is_anndata, is_igraph, is_networkx
from graphcluster.data.inputs.listed import igraph_ids
from graphcluster.support.arrays import Ints


def annotate(target: Any, ids: Sequence[Any], labels: Ints, name: str) -> None:
    """Nodes and cells are matched by id. Those that were not clustered get no value."""
    if is_networkx(target):
        for node, label in zip(target, _matched(list(target), ids, labels, "node"), strict=True):
            if label is not None:
                target.nodes[node][name] = label
    elif is_igraph(target):
        target.vs[name] = _matched(igraph_ids(target), ids, labels, "node")
    elif is_anndata(target):
        import pandas as pd

        cells = range(target.n_obs) if isinstance(ids, range) else target.obs_names
        found = pd.Categorical(_matched(cells, ids, labels, "cell"), sorted(set(labels.tolist())))
        target.obs[name] = found.rename_categories(str)  # scanpy's tools expect text
    else:
        raise ValueError(
            f"annotate needs a NetworkX graph, an igraph graph or an AnnData, not a "
            f"{type(target).__name__}: for a table, use assign(cluster=result.labels)"
        )


def _matched(wanted: Sequence[Any], ids: Sequence[Any], labels: Ints, noun: str) -> list[Any]:
    if list(wanted) == list(ids):
        return labels.tolist()
    if len(wanted) != len(ids) and range in (type(wanted), type(ids)):
        raise ValueError(
            f"the result has {len(ids):,} labels for {len(wanted):,} {noun}s, and no names to "
            f"match them by: give the {noun}s names before taking a subset, or annotate the subset"
        )
    by_id, present = dict(zip(ids, labels.tolist(), strict=True)), set(wanted)
    if len(by_id) < len(ids) or len(present) < len(wanted):
        raise ValueError(f"the names of the {noun}s repeat: make them unique, so as to match them")
    if missing := [each for each in ids if each not in present]:
        holder = "graph" if noun == "node" else "AnnData"
        raise ValueError(f"the {holder} has no {noun} {missing[0]!r}, which was clustered")
    return [by_id.get(each) for each in wanted]
