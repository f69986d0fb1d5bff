"""CSV and its relatives. Once the dialect and the layout are known, pandas reads the rows."""

import io
import re
import warnings
from functools import cache
from typing import Any

import pandas as pd

from graphcluster.readers.tables.dialect import (
    COMMENT,
    SPACES,
    find_delimiter,
    head_lines,
    split_lines,
    usual_width,
)
from graphcluster.readers.tables.grid import Grid, too_many_cells
from graphcluster.readers.tables.table import Retype, TableOptions
from graphcluster.tables.numbers import is_numeric

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*$', re.MULTILINE)
# An integer that would not print as it was typed: 007 or -0.
_PADDED = re.compile(rb"0(?:(?<![\d.]0)\d|(?<=-0)(?!\.))")


class Delimited(Grid):
    """A text whose delimiter is known, with its comments blanked."""

    def __init__(self, text: str, options: TableOptions) -> None:
        text, delimiter = text.replace("\0", ""), options.delimiter
        if hint := _EXCEL_HINT.match(text):
            delimiter, text = delimiter or hint[1], text[hint.end() :]
        lines = head_lines(text)
        uncommented = [line for line in lines if not COMMENT.match(line)] or lines
        self.delimiter = delimiter = delimiter or find_delimiter(uncommented, options.decimal)
        width = usual_width(split_lines(uncommented, delimiter))[0]

        def is_comment(line: str) -> bool:
            # A row of a CSV file may well start with #12 or #hashtag.
            return delimiter == SPACES or len(split_lines([line], delimiter)[0]) < max(width, 2)

        for line in filter(str.strip, lines):
            if not (COMMENT.match(line) and is_comment(line)):
                break
            self.commented_names = split_lines([line.strip().lstrip("#%/ \t")], delimiter)[0]
        has_marks = any(mark in text for mark in "#%`/")  # This is far quicker than the search.
        if has_marks and (COMMENT.match(text) or re.search(r"\n[ \t]*[#%`/]", text)):
            # Inside a quoted cell, a line that starts with # is text.
            text = re.sub(
                f'{COMMENT.pattern}|(?<![^\n{re.escape(delimiter)}])"[^"]*+(?:""[^"]*+)*+"',
                lambda match: "" if match[0][0] != '"' and is_comment(match[0]) else match[0],
                text,
                flags=re.MULTILINE,
            )
        self.head = split_lines(head_lines(text), delimiter)
        self._data = text.encode("utf-8", "replace")

    def read(
        self, first: int, columns: list[str], decimal: str | None
    ) -> tuple[pd.DataFrame, Retype]:
        rows, data = self.head[first:], self._data
        has_padding = cache(lambda: b"+" in data or _PADDED.search(data))

        def as_text(names: list[str]) -> pd.DataFrame:
            wanted = None if any(len(row) < len(columns) for row in rows) else names
            return self._read_csv(first, columns, dtype=object, usecols=wanted)[names]

        def retype(names: list[str]) -> pd.DataFrame:
            numbers = [name for name in names if is_numeric(cells[name])]
            if not numbers or (
                all(cells[n].dtype.kind in "iu" for n in numbers) and not has_padding()
            ):
                return cells[names]
            return pd.concat([cells[names].drop(columns=numbers), as_text(numbers)], axis=1)[names]

        # pandas converts the columns that it cannot misread; the others stay text for now.
        plain = re.compile(rf"(?!0\d\d+$)[-+]?\d*[{decimal or '0'}]?\d*([eE][-+]?\d+)?")
        texts = {
            name: object
            for position, name in enumerate(columns)
            if not decimal
            or not all(plain.fullmatch(r[position]) for r in rows if position < len(r))
        }
        mark = decimal if decimal and decimal != self.delimiter else "."
        cells = self._read_csv(first, columns, dtype=texts, decimal=mark)
        if mixed := [name for name in columns if name not in texts and not is_numeric(cells[name])]:
            cells[mixed] = as_text(mixed)
        return cells, retype

    def _read_csv(self, skip: int, columns: list[str], **settings: Any) -> pd.DataFrame:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                cells = pd.read_csv(
                    io.BytesIO(self._data),
                    sep=r"\s+" if self.delimiter == SPACES else self.delimiter,
                    header=None,
                    names=columns,
                    skiprows=skip,
                    skip_blank_lines=False,  # They are dropped once every row has its number.
                    skipinitialspace=b" " in self._data,
                    keep_default_na=False,
                    na_values=[""],
                    **settings,
                )
        except pd.errors.ParserError as error:
            if match := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
                raise too_many_cells(match[2], match[3], match[1]) from None
            if match := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                raise ValueError(
                    f"row {int(match[1]) + 1} opens a quote that never closes"
                ) from None
            raise
        cells.index += skip + 1
        return cells
