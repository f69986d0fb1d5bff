"""Sub-clusters that the caller supplies."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from graphcluster.chameleon.sites.sites import Sites
from graphcluster.support.arrays import Ints, compact, inverse


def given_subclusters(partition: Any, ids: Sequence[Any], sites: Sites) -> Ints:
    """Label sites from one label for each row, a mapping of ids to labels, or sets of ids."""
    if not isinstance(partition, Mapping | np.ndarray) and _holds_groups(partition, len(ids)):
        partition = _label_groups(partition, ids)
    if isinstance(partition, Mapping):
        if missing := [node for node in ids if node not in partition]:
            raise ValueError(f"partition leaves out {missing[0]!r}: every row or node needs a part")
        partition = [partition[node] for node in ids]
    if len(partition) != len(ids) or getattr(partition, "ndim", 1) != 1:
        raise ValueError(
            f"partition has shape {np.shape(partition)}, but needs one label for each of the "
            f"{len(ids)} rows"
        )
    numbers: dict[Any, int] = {}
    labels = np.array([numbers.setdefault(label, len(numbers)) for label in partition])
    if any(label != label for label in numbers):
        raise ValueError("partition holds NaN: every row needs a label")

    # Number the parts by their sites, so that neither row order nor the labels' names matter.
    first_site, site_sums = np.full(len(numbers), len(labels)), np.bincount(labels, sites.of_row)
    np.minimum.at(first_site, labels, sites.of_row)
    labels = inverse(np.lexsort((site_sums, first_site)))[labels]
    parts = np.full(sites.graph.n_nodes, len(numbers))
    np.minimum.at(parts, sites.of_row, labels)  # identical rows stay together
    return compact(parts)


def _holds_groups(partition: Collection[Any], n_rows: int) -> bool:
    """Tuples may be groups or labels; they are labels if there is one for each row."""
    kinds = (set, frozenset, list, range, np.ndarray) + (tuple,) * (len(partition) != n_rows)
    return any(isinstance(item, kinds) for item in partition)


def _label_groups(groups: Collection[Any], ids: Sequence[Any]) -> dict[Any, int]:
    known, labels = set(ids), {}
    for label, group in enumerate(groups):
        for node in group:
            if node in labels:
                raise ValueError(f"partition has {node!r} in two parts")
            if node not in known:
                raise ValueError(f"partition has {node!r}, which is not in the data")
            labels[node] = label
    return labels
