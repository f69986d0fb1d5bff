"""The hierarchy of merges, as Newick or JSON. Its leaves are the sub-clusters."""

import json
import math
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.tree import leaf_runs
from graphcluster.support.atomic import StrPath, writing_text
from graphcluster.support.text import listing

SUFFIXES = (".json", ".nwk", ".newick", ".tree", ".tre")


def write_hierarchy(result: Clustering, path: StrPath) -> None:
    """Write JSON if `path` ends in .json, and Newick for .nwk, .newick, .tree or .tre."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"cannot tell the format of {path}: end it in one of {listing(SUFFIXES)}")
    with writing_text(path) as file:
        file.write((_as_json(result) if suffix == ".json" else _newick(result)) + "\n")


def _as_json(result: Clustering) -> str:
    """Flat lists, as JSON parsers give up on the depth of a nested tree."""
    tree = result.hierarchy
    members: list[list[Any]] = [[] for _ in range(tree.n_leaves)]
    for member, leaf in zip(result.source.ids, result.subclusters.tolist(), strict=True):
        member = member.item() if isinstance(member, np.generic) else member
        members[leaf].append(member if isinstance(member, int | str) else str(member))
    leaves = [{"id": leaf, "size": len(ids), "members": ids} for leaf, ids in enumerate(members)]
    scores = [score if math.isfinite(score) else None for score in tree.scores.tolist()]
    merges = [
        {"id": node, "children": pair, "size": int(tree.sizes[node]), "score": score}
        for node, pair, score in zip(count(tree.n_leaves), tree.children.tolist(), scores)
    ]
    return json.dumps({"leaves": leaves, "merges": merges})


def _newick(result: Clustering) -> str:
    """Leaves are named like subcluster7_n42. As in the linkage, a merge's height is its number."""
    tree, children = result.hierarchy, np.sort(result.hierarchy.children)
    if tree.n_leaves == 1:
        return f"(subcluster0_n{tree.sizes[0]}:0);"
    # Each node is a run of leaves, so its brackets go before the first and after the last.
    starts, widths = leaf_runs(children)
    texts = [[f"subcluster{n}_n{tree.sizes[n]}"] for n in np.argsort(starts[: tree.n_leaves])]
    for height, pair in enumerate(children.tolist(), 1):
        for child, closing in zip(pair, ("", ")"), strict=True):
            length = height - max(child - len(tree), 0)
            texts[starts[child] + widths[child] - 1].append(f":{length}{closing}")
    depths = np.bincount(starts[tree.n_leaves :], minlength=tree.n_leaves)
    return ",".join("(" * n + "".join(text) for n, text in zip(depths, texts, strict=True)) + ";"
