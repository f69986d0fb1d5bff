"""One self-contained page for exploring the clusters at any count."""

from __future__ import annotations

import json
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from graphcluster.clustering import Clustering
from graphcluster.support.atomic import StrPath, check_writable, writing_text
from graphcluster.support.runtime import using_threads
from graphcluster.writers.explorer.data import page_data
from graphcluster.writers.explorer.download import Download

if TYPE_CHECKING:
    import pandas as pd


_SCRIPTS = ("rows", "picture", "coloring", "gestures", "controls")


def write_html(
    result: Clustering,
    path: StrPath,
    about: pd.DataFrame | None = None,
    download: Download | None = None,
) -> None:
    """`about` has more columns for the rows, and `download` the other columns of the CSV."""
    check_writable(path)
    with using_threads(result.model.options.n_jobs):
        found = page_data(result, about, download)
    # With no "<" in the data, no name in it can close the element that holds it.
    data = json.dumps(found, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_read("page.html")).substitute(
        style=_read("page.css"),
        data=data,
        script="\n".join(_read(f"{name}.js") for name in _SCRIPTS),
    )
    with writing_text(path) as file:
        file.write(page)


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
