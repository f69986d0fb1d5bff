"""One self-contained page for exploring the clusters at several counts."""

import base64
import json
import zlib
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.outputs.views.about import Side
from graphcluster.outputs.views.colors import hex_codes
from graphcluster.outputs.views.layout import layout
from graphcluster.outputs.views.profiles import Profiler
from graphcluster.outputs.views.sites import is_network, links, row_noun
from graphcluster.outputs.writers.explorer.cuts import slider_stops
from graphcluster.outputs.writers.explorer.values import value_columns
from graphcluster.outputs.writers.labels import TextColumns, safe_cells
from graphcluster.support.arrays import Ints, Mask, sample_rows
from graphcluster.support.atomic import StrPath, check_writable, writing_text
from graphcluster.support.names import displaced
from graphcluster.support.runtime import using_threads

MOST_SHOWN = 100_000
_MOST_LINKS = 20_000  # drawn
_MOST_NEIGHBOURS, _FEWEST_NEIGHBOURS = 2_000_000, 20  # listed in all, and for one node
_SCRIPTS = ("rows", "picture", "coloring", "controls")


class Download(NamedTuple):
    """The CSV that the page offers: all of it but the labels, which depend on the slider."""

    before: TextColumns  # the columns in front of the labels
    after: TextColumns  # those behind them, which hold only for the result's own labels
    kept: Mask | None = None  # the lines that were clustered, if not all

    def lines(self, ids: list[str]) -> dict[str, Any]:
        """Lines that are just the ids are left for the page to make."""
        heading, *before = _csv_lines(self.before)
        rows = None if self.kept is None or self.kept.all() else np.cumsum(self.kept) * self.kept
        before = [] if rows is None and before == ids else before
        after = [f",{line}" for line in _csv_lines(self.after)]
        return {"heading": f"{heading},cluster", "before": before, "after": after, "rows": rows}


def write_html(
    result: Clustering, path: StrPath, about: Side | None = None, download: Download | None = None
) -> None:
    """`about` has more columns for the rows, and `download` the other columns of the CSV."""
    check_writable(path)
    with using_threads(result.model.options.n_jobs):
        found = page_data(result, about, download)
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


def page_data(result: Clustering, about: Side | None, download: Download | None) -> dict[str, Any]:
    """Everything that the page knows. Only the `shown` rows are drawn."""
    source, model = result.source, result.model
    shown, places = sample_rows(result.labels, MOST_SHOWN), layout(result)
    profiler = Profiler(result, source.left_out if about is None else about, with_own=True)
    bundles, stops = slider_stops(result, shown, profiler)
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
    return value_columns(model, shown, about) | {
        "noun": row_noun(model),
        "notes": [note for note in notes if note],
        "ids": [] if are_row_numbers else ids,
        "names": names,
        "download": (download or _own_download(result, ids, names)).lines(ids),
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


def _own_download(result: Clustering, ids: list[str], names: list[str]) -> Download:
    """Each row's id, and the names and other columns that were not clustered."""
    after = {name: cells.tolist() for name, cells in result.name_column.items()}
    columns = {"id": ids} if names in ([], ids) else {"id": ids, "name": names}
    for name, cells in () if result.source.left_out is None else result.source.left_out.items():
        name = displaced(name, columns) if name in (*columns, "cluster", *after) else str(name)
        columns[name] = list(map(str, cells.astype(object).to_numpy(na_value="").tolist()))
    return Download(columns, after)


def _csv_lines(columns: TextColumns) -> list[str]:
    cells = (safe_cells([name, *column]) for name, column in columns.items())
    return list(map(",".join, zip(*cells, strict=True)))


def _neighbours(result: Clustering, shown: Ints) -> dict[str, Ints]:
    """Each node's neighbours in CSR form, the closest first. A very large graph lists some."""
    graph = result.row_graph
    degrees = listed = np.diff(graph.indptr)
    if len(graph.indices) > _MOST_NEIGHBOURS:
        listed = np.zeros_like(degrees)
        listed[shown] = np.minimum(degrees[shown], _FEWEST_NEIGHBOURS)
    arcs = np.flatnonzero(listed[graph.tails])
    tails = graph.tails[arcs]
    heads = graph.indices[arcs[np.lexsort((-graph.weights[arcs], tails))]]
    heads = heads[arcs - graph.indptr[tails] < listed[tails]]
    return {"starts": np.append(0, np.cumsum(listed)), "ends": heads, "degrees": degrees}


def _packed(values: np.ndarray) -> dict[str, str]:
    """The name and bytes of the smallest JavaScript typed array that holds `values`."""
    dtype = values.dtype if values.dtype.kind == "f" else np.min_scalar_type(values.max(initial=0))
    data = values.astype(dtype.newbyteorder("<")).tobytes()
    return {"type": f"{dtype.name.capitalize()}Array", "bytes": base64.b64encode(data).decode()}


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
