"""One self-contained page for exploring the clusters at several counts."""

import base64
import json
import zlib
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.hierarchy.matching import forebears
from graphcluster.chameleon.sites.sites import budget_of
from graphcluster.data.inputs.source import NetworkSource as NetworkSource
from graphcluster.data.inputs.source import PointSource as PointSource
from graphcluster.data.tables.cells import as_objects as as_objects
from graphcluster.data.tables.columns import NUMERIC_KINDS as NUMERIC_KINDS
from graphcluster.outputs.views.about import Side
from graphcluster.outputs.views.about import node_table as node_table
from graphcluster.outputs.views.layout import hex_codes, layout
from graphcluster.outputs.views.profiles import Profiler
from graphcluster.outputs.views.rows import FEW_COLUMNS as FEW_COLUMNS
from graphcluster.outputs.views.rows import is_embedding as is_embedding
from graphcluster.outputs.views.rows import is_network, links, row_noun
from graphcluster.outputs.views.traits import column_title as column_title
from graphcluster.outputs.writers.explorer.values import (
    Download,
    csv_lines,
    own_download,
    value_columns,
)
from graphcluster.outputs.writers.labels import TextColumns as TextColumns
from graphcluster.outputs.writers.labels import safe_cells as safe_cells
from graphcluster.pipeline import Model as Model
from graphcluster.pipeline.resolution import budget_for
from graphcluster.support.arrays import Ints, overlaps, run_starts, sample_rows
from graphcluster.support.arrays import Mask as Mask
from graphcluster.support.arrays import is_sparse as is_sparse
from graphcluster.support.atomic import StrPath, check_writable, writing_text
from graphcluster.support.runtime import using_threads
from graphcluster.support.text import displaced as displaced
from graphcluster.support.text import number as number

MOST_SHOWN = 100_000
_MOST_LINKS = 20_000  # drawn
_MOST_NEIGHBOURS, _FEWEST_NEIGHBOURS = 2_000_000, 20  # listed in all, and for one node
_ALTERNATIVES = 2  # on the slider
_MOST_NAMED = 1000  # clusters of one cut
_SCRIPTS = ("rows", "picture", "coloring", "controls")


def write_html(
    result: Clustering, path: StrPath, about: Side | None = None, download: Download | None = None
) -> None:
    """`about` has more columns for the rows, and `download` the other columns of the CSV."""
    check_writable(path)
    with using_threads(result.model.options.n_jobs):
        found = _page_data(result, about, download)
    # With no "<" in the data, no name in it can close the element that holds it.
    data = json.dumps(found, separators=(",", ":"), default=_packed).replace("<", "\\u003c")
    page = Template(_read("page.html")).substitute(
        style=_read("page.css"),
        data=data,
        checksum=zlib.crc32(data.encode()),
        script="\n".join(_read(f"{name}.js") for name in _SCRIPTS),
    )
    with writing_text(path) as file:
        file.write(page)


def _page_data(result: Clustering, about: Side | None, download: Download | None) -> dict[str, Any]:
    """Everything that the page knows. Only the `shown` rows are drawn."""
    source, model = result.source, result.model
    shown, places = sample_rows(result.labels, MOST_SHOWN), layout(result)
    profiler = Profiler(result, source.left_out if about is None else about, with_own=True)
    bundles, stops = _slider_stops(result, shown, profiler)
    ids = list(map(str, source.ids))
    names = [] if profiler.member_names is source.ids else list(profiler.member_names)
    are_row_numbers = [getattr(source.ids, part, None) for part in ("start", "step")] == [0, 1]
    axes = zip(("across", "up"), places.axes or (), strict=False)
    notes = [places.note, *(f"{way}: {axis}" for way, axis in axes if axis)]
    edges = np.empty((0, 2), np.int64)
    if is_network(model):
        edges = links(result, _MOST_LINKS)
        edges = np.searchsorted(shown, edges[np.isin(edges, shown).all(axis=1)])
        if len(edges) < (total := len(model.linked.graph.indices) // 2):
            notes.append(f"{len(edges):,} of {total:,} edges are drawn")
    before, after, kept = download or own_download(result, ids, names)
    (heading, *lines), tails = csv_lines(before), [f",{line}" for line in csv_lines(after)]
    rows = None if kept is None or kept.all() else np.cumsum(kept) * kept
    lines = [] if rows is None and lines == ids else lines  # which the page can make itself
    return value_columns(model, shown, about) | {
        "noun": row_noun(model),
        "notes": [note for note in notes if note],
        "ids": [] if are_row_numbers else ids,
        "names": names,
        "download": {
            "heading": f"{heading},cluster",
            "before": lines,
            "after": tails,
            "rows": rows,
        },
        "bundles": bundles,
        "cuts": stops,
        "palette": hex_codes(np.arange(-1, max(max(stop["colors"]) for stop in stops))),
        "alternatives": sorted({stop["count"] for stop in stops} & {*result.alternatives}),
        "shown": shown,
        "xy": places.in_unit_square()[shown].astype(np.float32),
        "keepsShape": places.keeps_shape,
        "edges": edges,
        "links": _neighbours(result, shown) if is_network(model) else None,
    }


def _slider_stops(result: Clustering, shown: Ints, profiler: Profiler) -> tuple[Ints, list[Any]]:
    """Each row's bundle, and the stops by rising count. A bundle is rows that no stop separates.

    Slot 0 is noise and slot c + 1 is cluster c, in both a stop's `slots` and its `colors`.
    """

    def stop(cut: Clustering, colors: Ints) -> dict[str, Any]:
        profiles = [
            {"name": each.name, "description": each.description, "typical": each.typical.tolist()}
            for each in profiler.describe(cut)[:_MOST_NAMED]
        ]
        slots = (cut.labels + 1).astype(np.min_scalar_type(len(cut.sizes)))
        found = {"count": cut.n_clusters, "isOwn": cut is result, "profiles": profiles}
        return found | {"slots": slots, "colors": [0, *(colors + 1).tolist()]}

    own_colors, counts = np.arange(len(result.sizes)), _offered_counts(result)
    stops = [stop(result, own_colors)]
    coarser = [count for count in reversed(counts) if count < result.n_clusters]
    for path in coarser, counts[len(coarser) :]:
        earlier, colors = result, own_colors
        for count in path:
            cut = result.cut(count)
            # A result that chose its own count may differ from the cut at that count.
            is_twin = count == result.n_clusters
            is_same = is_twin and np.array_equal(
                *(pd.factorize(c.labels)[0] for c in (cut, result))
            )
            if cut.n_clusters == count and not is_same:
                earlier, colors = cut, _inherited(earlier.labels[shown], colors, cut, shown)
                stops.append(stop(cut, colors))
    bundles = np.zeros(len(result.labels), np.int64)
    for each in stops:
        bundles = pd.factorize(bundles * len(each["colors"]) + each["slots"])[0]
    examples = np.empty(bundles.max() + 1, np.int64)
    examples[bundles] = np.arange(len(bundles))
    stops.sort(key=lambda each: each["count"])
    return bundles, [each | {"slots": each["slots"][examples]} for each in stops]


def _offered_counts(result: Clustering) -> list[int]:
    """Few, as each cut refines its borders, which costs a good part of a fit."""
    model, own, budget = result.model, result.n_clusters, budget_of(result.model.sites)
    counts = {1, *range(own - 1, own + 3), *result.alternatives[:_ALTERNATIVES]}
    # Past the number of sub-clusters, or what condensed points can show, a cut is a whole fit.
    counts = {n for n in counts if n in result.possible_counts and n <= model.hierarchy.n_leaves}
    need = partial(budget_for, model.source, model.options, model.space)
    return sorted(n for n in counts if budget is None or (need(n) or np.inf) <= budget)


def _inherited(earlier: Ints, colors: Ints, cut: Clustering, shown: Ints) -> Ints:
    """A cluster takes the colour of the earlier one that it overlaps most, or else a free one."""
    later = cut.labels[shown]
    clustered = (earlier >= 0) & (later >= 0)
    givers, heirs, _ = overlaps(earlier[clustered], later[clustered])
    origins = forebears(givers, heirs, len(cut.sizes))
    wishes = np.append(colors, -1)[origins]
    is_new = wishes < 0
    wishes[is_new] = np.setdiff1d(np.arange(len(wishes)), wishes)[: is_new.sum()]
    return wishes


def _neighbours(result: Clustering, shown: Ints) -> dict[str, np.ndarray]:
    """Each node's neighbours as CSR, the closest first; in a very large graph, only a few."""
    graph = result.row_graph
    degrees = listed = np.diff(graph.indptr)
    if len(graph.indices) > _MOST_NEIGHBOURS:
        listed = np.zeros_like(degrees)
        listed[shown] = np.minimum(degrees[shown], _FEWEST_NEIGHBOURS)
    arcs = np.flatnonzero(listed[graph.tails])
    tails = graph.tails[arcs]
    heads = graph.indices[arcs[np.lexsort((-graph.weights[arcs], tails))]]
    heads = heads[arcs - graph.indptr[tails] < listed[tails]]
    return {"starts": run_starts(listed), "ends": heads, "degrees": degrees}


def _packed(values: np.ndarray) -> dict[str, str]:
    """The name and bytes of the smallest JavaScript typed array that holds `values`."""
    dtype = values.dtype if values.dtype.kind == "f" else np.min_scalar_type(values.max(initial=0))
    data = values.astype(dtype.newbyteorder("<")).tobytes()
    return {"type": f"{dtype.name.capitalize()}Array", "bytes": base64.b64encode(data).decode()}


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
