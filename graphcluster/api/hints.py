"""The types of the public functions' arguments. Optional libraries are known by their methods."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from scipy.sparse import sparray, spmatrix

    from graphcluster.chameleon.merging.pairs import Pairs
    from graphcluster.strategies import Strategy


class ArrowTable(Protocol):
    """A Polars DataFrame, or a PyArrow Table."""

    def __arrow_c_stream__(self) -> object: ...


class DaskCollection(Protocol):
    def __dask_graph__(self) -> object: ...


class IgraphGraph(Protocol):
    def get_edgelist(self) -> list[tuple[int, int]]: ...


class AnnData(Protocol):
    @property
    def obs_names(self) -> object: ...


Table: TypeAlias = "pd.DataFrame | ArrowTable"
Points: TypeAlias = "ArrayLike | sparray | spmatrix | Table | AnnData"
Network: TypeAlias = "nx.Graph | IgraphGraph"
Data: TypeAlias = "Points | Network | DaskCollection"
Features: TypeAlias = "Points | Sequence[str]"
About: TypeAlias = "Table | Sequence[str] | AnnData"

MergeName = Literal["auto", "rirc", "threshold", "chameleon2", "structural", "nearest-pairs"]
Merge: TypeAlias = "MergeName | Strategy | Callable[[Pairs], ArrayLike]"
Parts: TypeAlias = "ArrayLike | Mapping[Hashable, Hashable] | Iterable[Iterable[Hashable]]"
Partition: TypeAlias = 'Literal["metis", "components", "singletons"] | Parts'
Metric = Literal["euclidean", "cosine", "manhattan", "haversine", "precomputed", "adjacency"]
Scaling: TypeAlias = 'bool | Literal["auto", "range"] | Sequence[float] | pd.Series'
Weights: TypeAlias = "ArrayLike | Hashable"  # one for each row, or the name of a table's column
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | random.Random | None"
