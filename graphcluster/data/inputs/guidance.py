"""What the caller knows before the fit: labels for some rows, and an earlier result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcluster.data.inputs.arrays import as_index
from graphcluster.data.inputs.dispatch import is_anndata
from graphcluster.data.inputs.listed import as_columns
from graphcluster.data.inputs.source import NetworkSource, PointSource, Source
from graphcluster.support.arrays import Ints, Mask, is_sparse
from graphcluster.support.hashing import row_hashes


@dataclass(frozen=True, eq=False)
class Known:
    rows: Ints
    classes: Ints  # of those rows, as places in `labels`
    labels: list[str]


@dataclass(frozen=True, eq=False)
class Start:
    clusters: Ints  # each row's earlier cluster, or the one that is predicted for it, or -1
    is_new: Mask  # the rows that resemble nothing earlier
    sizes: Ints  # of the earlier clusters
    names: dict[int, str]


def known_labels(known: Any, source: Source, data: Any = None) -> Known | None:
    """From labels by id, one for each row, or the name of a column or a node attribute."""
    import pandas as pd

    if isinstance(known, str):
        known = _column(known, source, data)
    if isinstance(known, Mapping):
        known = pd.Series(list(known.values()), as_index(list(known)), object)
    if isinstance(known, pd.Series):
        rows, values = _rows_of(known, as_index(source.ids)), known.to_numpy(object)
    else:
        values = np.array(list(known) if np.iterable(known) else known, object)
        rows = np.arange(len(source.ids))
        if values.shape != rows.shape:
            raise ValueError(
                f"known has shape {values.shape}, but needs a label or None for each of the "
                f"{len(rows)} {source.noun}s; or give a mapping from ids to labels"
            )
    classes, labels = pd.factorize(values)
    names = np.array([*map(_as_name, labels), ""], object)  # the last is for empty cells
    if not (is_known := ((names != "") & (names != "-1"))[classes]).any():
        return None
    names, classes = np.unique(names[classes[is_known]], return_inverse=True)
    return Known(rows[is_known], classes, names.tolist())


def check_consistent(known: Known, source: Source, twins: Ints) -> None:
    """Rows that cannot be told apart, or one row named twice, cannot have two labels.

    `twins` has a key for each row, which is the same for identical ones; dense points need none.
    """
    keys = twins[known.rows]
    if isinstance(source, PointSource) and not is_sparse(source.points):
        keys = row_hashes(np.asarray(source.points[known.rows]))
    order = np.lexsort((known.classes, keys))
    clashes = (keys[order][1:] == keys[order][:-1]) & (np.diff(known.classes[order]) != 0)
    if clashes.any():
        pair = order[clashes.argmax() :][:2]
        first, second = (source.ids[row] for row in known.rows[pair])
        labels = " and ".join(repr(known.labels[each]) for each in known.classes[pair])
        who = f"{source.noun} {first} has both the known labels {labels}"
        if first != second:
            who = f"{source.noun}s {first} and {second} have the known labels {labels}, but are "
            who += "the same in everything that is clustered"
        raise ValueError(f"{who}: remove one of the labels")


def _as_name(label: Any) -> str:
    """A column of whole numbers with empty cells has become floats."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label)


def _column(name: str, source: Source, data: Any) -> list[Any]:
    columns = data.obs if is_anndata(data) else source.left_out
    if isinstance(source, NetworkSource):
        columns = as_columns(source.graph.nodes.values())
    if columns is None or name not in columns:
        raise ValueError(f"known={name!r} names no column or node attribute of the data")
    return list(columns[name])


def _rows_of(known: Any, ids: Any) -> Ints:
    if known.index.equals(ids):
        return np.arange(len(ids))
    if not ids.is_unique:
        raise ValueError("the rows' ids repeat, so known must be a list with a label for each row")
    rows = ids.get_indexer(known.index)
    if (is_absent := (rows < 0) & known.notna().to_numpy()).any():
        absent = known.index[is_absent].tolist()[0]
        raise ValueError(f"known has a label for {absent!r}, which is not in the data")
    return rows
