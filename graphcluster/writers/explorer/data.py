"""Everything that the page knows about a result, ready for JSON."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.support.arrays import Ints
from graphcluster.views.colors import NOISE_COLOR, hex_codes, rgb
from graphcluster.views.layout import layout
from graphcluster.views.sites import is_network, links, node_names, row_noun
from graphcluster.writers.explorer.cuts import Cuts
from graphcluster.writers.explorer.values import value_columns
from graphcluster.writers.labels import safe_cell

if TYPE_CHECKING:
    from graphcluster.result import Result

MOST_SHOWN = 100_000
_FEWEST_PER_CLUSTER = 50
_MOST_LINKS = 20_000


def page_data(result: Result) -> dict[str, Any]:
    """Labels and ids cover every row; places and values cover the `shown` rows."""
    shown, places, ids = _shown_rows(result.labels), layout(result), result.source.ids
    cuts, edges = Cuts(result, shown), _edges(result, shown)
    columns, columns_left_out = value_columns(result, shown)
    texts = [] if _are_row_numbers(ids) else list(map(str, ids))
    names, notes = node_names(result), [places.note]
    if places.axes is not None:
        notes += [
            f"{way}: {axis}"
            for way, axis in zip(("across", "up"), places.axes, strict=True)
            if axis
        ]
    if is_network(result) and len(edges) < (total := len(result.model.sites.graph.indices) // 2):
        notes.append(f"{len(edges):,} of {total:,} edges are drawn")
    stops = list(cuts)
    palette = rgb(np.arange(max(cut.colors.max(initial=0) for cut in stops) + 1))
    return {
        "noun": row_noun(result),
        "notes": [note for note in notes if note],
        "ids": texts,
        "names": [] if names is ids else [names[row] for row in shown.tolist()],
        "csvIds": {row: safe for row, id_ in enumerate(texts) if (safe := safe_cell(id_)) != id_},
        "bundles": _packed(cuts.bundles),
        # Slot 0 is noise and slot c + 1 is cluster c, in both `slots` and `colors`.
        "cuts": [
            {
                "slots": _packed(cut.labels + 1),
                "colors": [0, *(cut.colors + 1).tolist()],
                "isOwn": cut.is_own,
            }
            for cut in stops
        ],
        "palette": hex_codes(np.vstack((NOISE_COLOR, palette)).astype(np.uint8)),
        "alternatives": sorted({len(cut.colors) for cut in stops} & {*result.alternatives}),
        "shown": _packed(shown),
        "xy": _packed(places.in_unit_square()[shown]),
        "showsNames": is_network(result) or bool(texts),
        "keepsShape": places.keeps_shape,
        "edges": _packed(edges),
        "columns": columns,
        "columnsLeftOut": columns_left_out,
    }


def _are_row_numbers(ids: Any) -> bool:
    """Whether `ids` is a plain range, of Python's or of pandas'."""
    return [getattr(ids, part, None) for part in ("start", "step")] == [0, 1]


def _shown_rows(labels: Ints) -> Ints:
    """Every row, or a random sample in which small clusters are still visible."""
    if len(labels) <= MOST_SHOWN:
        return np.arange(len(labels))
    expected = np.bincount(labels + 1) * MOST_SHOWN / len(labels)
    keys = np.random.default_rng(0).random(len(labels))
    keys *= np.minimum(expected / _FEWEST_PER_CLUSTER, 1)[labels + 1]
    return np.sort(np.argpartition(keys, MOST_SHOWN)[:MOST_SHOWN])


def _edges(result: Result, shown: Ints) -> Ints:
    """Pairs of positions in `shown`."""
    if not is_network(result):
        return np.empty((0, 2), np.int64)
    ends = np.column_stack(links(result, _MOST_LINKS))
    return np.searchsorted(shown, ends[np.isin(ends, shown).all(axis=1)])


def _packed(values: np.ndarray) -> dict[str, str]:
    """The name and bytes of the smallest JavaScript typed array that holds `values`."""
    dtype = (
        np.min_scalar_type(values.max(initial=0)) if values.dtype.kind == "i" else np.dtype("f4")
    )
    data = values.astype(dtype.newbyteorder("<")).tobytes()
    return {"type": f"{dtype.name.capitalize()}Array", "bytes": base64.b64encode(data).decode()}
