"""One self-contained page for moving through the hierarchy."""

from __future__ import annotations

import json
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from graphcluster.support.atomic import StrPath, check_writable, writing_text
from graphcluster.writers.explorer.data import page_data

if TYPE_CHECKING:
    from graphcluster.result import Result


def write_html(result: Result, path: StrPath) -> None:
    check_writable(path)
    # With no "<" in the data, no name in it can close the element that holds it.
    data = json.dumps(page_data(result), separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_read("page.html")).substitute(
        style=_read("page.css"),
        data=data,
        picture=_read("picture.js"),
        controls=_read("controls.js"),
    )
    with writing_text(path) as file:
        file.write(page)


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
