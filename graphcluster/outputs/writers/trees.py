"""The hierarchy of merges, as Newick or JSON. Its leaves are the sub-clusters."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.support.atomic import StrPath, writing_text
from graphcluster.support.phrases import listing

SUFFIXES = (".json", ".nwk", ".newick", ".tree", ".tre")


def write_hierarchy(result: Clustering, path: StrPath) -> None:
    """Write JSON if `path` ends in .json, and Newick for .nwk, .newick, .tree or .tre."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"cannot tell the format of {path}: end it in one of {listing(SUFFIXES)}")
    with writing_text(path) as file:
        if suffix == ".json":
            file.write(json.dumps(_as_json(result), allow_nan=False, default=str))
        else:
            file.writelines(_newick(result))
        file.write("\n")


def _as_json(result: Clustering) -> dict[str, Any]:
    """Flat lists, as JSON parsers give up on the depth of a nested tree."""
    tree = result.hierarchy
    members: list[list[Any]] = [[] for _ in range(tree.n_leaves)]
    for member, leaf in zip(result.source.ids, result.subclusters.tolist(), strict=True):
        if leaf >= 0:
            members[leaf].append(_plain(member))
    scores = [score if math.isfinite(score) else None for score in tree.scores.tolist()]
    merges = zip(tree.children.tolist(), scores, strict=True)
    return {
        "leaves": [
            {"id": leaf, "size": len(ids), "members": ids} for leaf, ids in enumerate(members)
        ],
        "merges": [
            {"id": node, "children": pair, "size": int(tree.sizes[node]), "score": score}
            for node, (pair, score) in enumerate(merges, tree.n_leaves)
        ],
    }


def _plain(member: Any) -> Any:
    member = member.item() if isinstance(member, np.generic) else member
    return member if isinstance(member, int | str) else str(member)


def _newick(result: Clustering) -> Iterator[str]:
    """Leaves are named like subcluster7_n42, with branch lengths from the linkage's heights."""
    tree = result.hierarchy
    if tree.n_leaves == 1:
        yield f"(subcluster0_n{tree.sizes[0]}:0);"
        return
    linkage = tree.linkage()
    children = linkage[:, :2].astype(int).tolist()
    heights = [0.0] * tree.n_leaves + linkage[:, 2].tolist()
    pending: list[int | str] = [";", len(heights) - 1]  # A stack, as a chain can be very deep.
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif node < tree.n_leaves:
            yield f"subcluster{node}_n{tree.sizes[node]}"
        else:
            left, right = children[node - tree.n_leaves]
            lengths = [f":{heights[node] - heights[child]:.9g}" for child in (left, right)]
            pending += [lengths[1] + ")", right, lengths[0] + ",", left, "("]
