"""Everything that the page knows about a result, ready for JSON."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcluster.clustering import Clustering
from graphcluster.support.arrays import Ints, sample_rows
from graphcluster.views.colors import NOISE_COLOR, hex_codes, rgb
from graphcluster.views.layout import layout
from graphcluster.views.profiles import Profiler
from graphcluster.views.sites import is_network, links, node_names, row_noun
from graphcluster.writers.explorer.cuts import Cut, Cuts
from graphcluster.writers.explorer.download import Download
from graphcluster.writers.explorer.values import caption_column, value_columns

if TYPE_CHECKING:
    import pandas as pd


MOST_SHOWN = 100_000
_MOST_DESCRIBED = 10_000  # rows that the profiles at each count are worked out from
_MOST_NAMED = 1000  # clusters of one cut
_MOST_LINKS = 20_000  # drawn
_MOST_NEIGHBOURS, _FEWEST_NEIGHBOURS = 2_000_000, 20  # listed in all, and for one node


def page_data(
    result: Clustering, about: pd.DataFrame | None = None, download: Download | None = None
) -> dict[str, Any]:
    """Labels and ids cover every row; places and values cover the `shown` rows."""
    shown, places, ids = sample_rows(result.labels, MOST_SHOWN), layout(result), result.source.ids
    described = sample_rows(result.labels, _MOST_DESCRIBED)
    facts = result.source.left_out if about is None else about
    cuts = Cuts(result, shown, Profiler(result.model, described, facts, with_own=True))
    edges, lines = _edges(result, shown), (download or Download.of(result.source)).lines(ids)
    columns, columns_left_out = value_columns(result.model, shown, about)
    texts = [] if _are_row_numbers(ids) else list(map(str, ids))
    names, notes = node_names(result.source), [places.note]
    if places.axes is not None:
        notes += [
            f"{way}: {axis}"
            for way, axis in zip(("across", "up"), places.axes, strict=True)
            if axis
        ]
    if is_network(result.model) and len(edges) < (
        total := len(result.model.sites.graph.indices) // 2
    ):
        notes.append(f"{len(edges):,} of {total:,} edges are drawn")
    stops = list(cuts)
    palette = rgb(np.arange(max(20, *(cut.colors.max(initial=0) + 1 for cut in stops))))
    return {
        "noun": row_noun(result.model),
        "notes": [note for note in notes if note],
        "ids": texts,
        "names": [] if names is ids else names,
        "download": lines | {"rows": None if lines["rows"] is None else _packed(lines["rows"])},
        "bundles": _packed(cuts.bundles),
        # Slot 0 is noise and slot c + 1 is cluster c, in both `slots` and `colors`.
        "cuts": [
            _stop(cut, [other.count for other in stops].count(cut.count) > 1) for cut in stops
        ],
        "palette": hex_codes(np.vstack((NOISE_COLOR, palette)).astype(np.uint8)),
        "alternatives": sorted({cut.count for cut in stops} & {*result.alternatives}),
        "shown": _packed(shown),
        "xy": _packed(places.in_unit_square()[shown]),
        "showsNames": is_network(result.model) or bool(texts),
        "keepsShape": places.keeps_shape,
        "edges": _packed(edges),
        "links": [_packed(part) for part in _neighbours(result, shown)],
        "columns": columns,
        "captionColumn": caption_column(columns),
        "columnsLeftOut": columns_left_out,
    }


def _are_row_numbers(ids: Any) -> bool:
    """Whether `ids` is a plain range, of Python's or of pandas'."""
    return [getattr(ids, part, None) for part in ("start", "step")] == [0, 1]


def _stop(cut: Cut, shares_its_count: bool) -> dict[str, Any]:
    profiles = [
        {"name": each.name, "description": each.description, "typical": each.typical.tolist()}
        for each in cut.profiles[:_MOST_NAMED]
    ]
    return {
        "count": cut.count,
        "remark": (" (the result)" if cut.is_own else " (cut anew)") * shares_its_count,
        "slots": _packed(cut.labels + 1),
        "colors": [0, *(cut.colors + 1).tolist()],
        "isOwn": cut.is_own,
        "profiles": profiles,
    }


def _neighbours(result: Clustering, shown: Ints) -> tuple[Ints, Ints]:
    """Each shown node's neighbours among them, the heaviest edges first, in CSR form."""
    sites = result.model.sites
    if not is_network(result.model):
        return np.zeros(1, np.int64), np.zeros(0, np.int64)
    graph = sites.graph.subgraph(sites.of_row[shown])
    order = np.lexsort((-graph.weights, graph.tails))
    most = len(order) if len(order) <= _MOST_NEIGHBOURS else _FEWEST_NEIGHBOURS
    order = order[np.arange(len(order)) - graph.indptr[graph.tails] < most]
    return np.append(0, np.cumsum(np.minimum(np.diff(graph.indptr), most))), graph.indices[order]


def _edges(result: Clustering, shown: Ints) -> Ints:
    """Pairs of positions in `shown`."""
    if not is_network(result.model):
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
