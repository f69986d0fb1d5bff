"""Reading cells: numbers as people write them, and a whole table as one matrix of floats."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from graphcluster.data.tables.columns import (
    CATEGORY,
    DATE,
    EPOCH,
    LATITUDE,
    NUMERIC_KINDS,
    UNSEEN,
    BadCell,
    Column,
)
from graphcluster.support.arrays import Floats, Ints
from graphcluster.support.text import folded

_TRUTHS = {"true": "True", "TRUE": "True", "false": "False", "FALSE": "False"}
_FLAGS = {"1": "True", "1.0": "True", "0": "False", "0.0": "False"}
# What counts as empty. pandas.read_csv takes nearly the same, so a file and its DataFrame agree.
EMPTY_TEXTS = {"", "?", "NA", "N/A", "n/a", "n.a.", "#N/A", "#NA", "<NA>"}
EMPTY_TEXTS |= {"NULL", "null", "None", "NaN", "nan"}
_EMPTY_IN_ANY_CASE = frozenset(map(str.lower, EMPTY_TEXTS))
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"} | dict.fromkeys("$€£¥₹"))
_UNITS = (
    "[kcmμn]?m[23]?|[kmμ]?g|[mμ]?l|m?s|min|h|ft|in|mi|lbs?|oz|km/h|m/s|mph|°[CF]?|k?Wh?|[kM]?Hz"
    "|[kMG]B|kcal|px|years?|days?|USD|EUR|GBP|CHF"
)
_UNIT = re.compile(rf"(?<=\d)\s?({_UNITS})$")
_UNIT_HEADING = re.compile(rf"[(\[].*[)\]]|-|%|[$€£]|units?|{_UNITS}")
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group} ']\d{{3}})+|(?:,\d\d)+,\d{{3}}))"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, group in [(".", ","), (",", ".")]
}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def encode(frame: pd.DataFrame, columns: Sequence[Column]) -> np.ndarray:
    """The frame has just these columns. Messages name a row by the frame's index."""
    dtypes = set(frame.dtypes)
    are_plain = all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes)
    if are_plain and all(c.kind in NUMERIC_KINDS and not c.empty_codes for c in columns):
        precision = np.float32 if dtypes == {np.dtype(np.float32)} else np.float64
        cells = frame.to_numpy(precision)  # often no copy
    else:
        cells = np.empty(frame.shape, order="F")
        for position, column in enumerate(columns):
            cells[:, position] = encode_column(frame.iloc[:, position], column)
    limits = np.array([90 if c.kind == LATITUDE else np.finfo(float).max for c in columns])
    sizes = np.fmax(np.fmax.reduce(cells, initial=0), -np.fmin.reduce(cells, initial=0))
    for position in np.flatnonzero(sizes > limits).tolist():
        expected = "a latitude in degrees" if limits[position] == 90 else "a finite number"
        refuse(frame.iloc[:, position], abs(cells[:, position]) > limits[position], expected)
    return cells


def spellings(cells: pd.Series, levels: Iterable[str] = ()) -> tuple[Ints, np.ndarray]:
    """Each cell's place among the sorted texts of the column, or -1 if it is empty.

    One of the `levels` is never empty, even if it is called None or NA.
    """
    try:
        codes, values = pd.factorize(cells)
    except (TypeError, NotImplementedError):  # lists and the like have no hash
        codes, values = pd.factorize(np.array(as_text(cells), object))
    values = pd.Series(values)
    if values.dtype.kind == "f" and (values % 1 == 0).all():  # an empty cell made them floats
        values = values.map(int)
    texts = pd.Series([_TRUTHS.get(text, text) for text in as_text(values)], dtype=object)
    places, found = pd.factorize(texts.mask(texts.isin(EMPTY_TEXTS.difference(levels))), sort=True)
    return np.append(places, -1)[codes], np.asarray(found, object)


def decode(column: Column, cells: Floats) -> Any:
    """A column's cells as values that `encode` would read back."""
    if column.levels:
        return pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), column.levels)
    if column.kind == DATE:
        return np.datetime64(EPOCH, "s") + (cells * 86400).round().astype("timedelta64[s]")
    return cells


def encode_column(cells: pd.Series, column: Column, is_strict: bool = True) -> Floats:
    """Unless it `is_strict`, a cell that cannot be read counts as empty."""
    if column.levels:
        codes, texts = spellings(cells, column.levels)
        if set(column.levels) <= {"True", "False"}:
            texts = np.array([_FLAGS.get(text.lower(), text) for text in texts], object)
        places = pd.Index(column.levels, dtype=object).get_indexer(texts).astype(float)
        # Another case or spacing, or 2.0 or 02 for 2, does not make a value new.
        if (places < 0).any():
            alike = {_plain(level): place for place, level in enumerate(column.levels)}
            places[places < 0] = [alike.get(_plain(text), -1) for text in texts[places < 0]]
        places[places < 0] = UNSEEN if column.kind == CATEGORY else np.nan
        return np.append(places, np.nan)[codes]
    if column.kind == DATE:
        values = _days(cells, column.date_format)
        expected = f"a date like the others ({column.date_format or '%Y-%m-%d'})"
    elif cells.dtype.kind == "m":
        return (cells / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    else:
        values, expected = column_numbers(cells), "a number"
    if column.empty_codes:
        is_code = np.isin(values, column.empty_codes)
        cells, values = cells.mask(is_code), np.where(is_code, np.nan, values)
    if not is_strict:
        return np.where(np.isinf(values), np.nan, values)
    if (is_stray := stray_cells(cells, values)).any():
        refuse(cells, is_stray, expected)
    return values


def _plain(text: str) -> str:
    return re.sub(r"^0+(?=\d)|\.0*$|(?<=\.\d)0+$", "", folded(text))


def _days(cells: pd.Series, date_format: str | None) -> Floats:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind != "M":
        codes, texts = spellings(cells)
        moments = pd.to_datetime(texts, "coerce", format=date_format or "ISO8601", utc=True)
        return np.append(_days(pd.Series(moments), None), np.nan)[codes]
    moments = cells.dt.tz_convert(None) if cells.dt.tz else cells  # in UTC
    return (moments.to_numpy("datetime64[us]") - np.datetime64(EPOCH)) / np.timedelta64(1, "D")


def refuse(cells: pd.Series, is_wrong: np.ndarray, expected: str, remedy: str = "") -> NoReturn:
    row = int(is_wrong.argmax())
    (label,), (value,) = cells.index[[row]].tolist(), cells.iloc[[row]].tolist()
    found = f"holds {value!r:.60}, which is not {expected}"
    problem = f"row {label!r}, column {cells.name!r} "
    problem += "is empty" if pd.isna(value) is True else found
    raise ValueError(f"{problem}: {remedy}") if remedy else BadCell(problem)


def is_missing(cell: str) -> bool:
    """Among numbers or dates, where "none" or a lone dash cannot be a value either."""
    return cell.lower() in _EMPTY_IN_ANY_CASE or not cell.strip("-–—.")


def is_unit(cell: str) -> bool:
    """Whether a cell could stand in a row of units below the header."""
    return bool(_UNIT_HEADING.fullmatch(unicodedata.normalize("NFKC", cell)))


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of most cells that can be read in only one way, if there are any."""
    readings = (_marks(cell) for cell in cells if "." in cell or "," in cell)
    votes = list(islice((marks for marks in readings if len(marks) == 1), 199))
    return max(".,", key=votes.count) if votes else None


def parse_numbers(cells: Collection[str], mark: str | None) -> np.ndarray:
    """Each cell's value, or NaN. With no decimal mark given, no cell may depend on it."""
    values, column_unit = np.full(len(cells), np.nan), ""
    for position, cell in enumerate(cells):
        digits, unit = _undress(cell)
        if not _PATTERNS[mark or "."].fullmatch(digits):
            continue
        if mark is None and ("," in digits or "." in digits):
            raise ValueError(
                f"{cell!r} could hold a decimal mark or a thousands separator: "
                "say which with --decimal point or --decimal comma"
            )
        column_unit = column_unit or unit
        if unit in ("", column_unit):  # 2 km among metres is not 2
            value = float(digits.translate(_TO_PLAIN[mark or "."]))
            values[position] = value / 100 if unit == "%" else value
    return values


def _marks(cell: str) -> str:
    digits = _undress(cell)[0]
    return "".join(mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(digits))


def _undress(cell: str) -> tuple[str, str]:
    """Split a cell into its digits, with any sign in front, and its unit."""
    text, unit = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip(), ""
    if text.endswith("%"):
        text, unit = text[:-1].rstrip(), "%"
    elif not text[-2:].isdigit() and (match := _UNIT.search(text)):
        text, unit = text[: match.start()], match[1]
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    return text, unit


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_objects(column: pd.Series, empty: object = None) -> list[Any]:
    return column.astype(object).to_numpy(na_value=empty).tolist()


def as_text(column: pd.Series) -> list[str]:
    return list(map(str.strip, map(str, as_objects(column, ""))))


def are_whole(values: np.ndarray) -> bool:
    """Whether none has a fraction. The first few nearly always settle it."""
    return not any((np.floor(part) < part).any() for part in (values[:100], values))


def is_zero_padded(column: pd.Series) -> bool:
    """Whether it has texts such as 007, which are codes and not amounts."""
    return not is_numeric(column) and bool(re.search(r"(?m)^0\d{2,}$", "\n".join(as_text(column))))


def holds_numbers(column: pd.Series) -> bool:
    """Whether at least half of a column's filled cells are numbers."""
    if is_numeric(column):
        return bool(column.notna().any())
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    for stride in max(1, len(column) // 1000), 1:
        sample = [cell for cell in as_text(column.iloc[::stride].dropna()) if not is_missing(cell)]
        if sample:
            spellings, counts = np.unique(sample, return_counts=True)
            return 2 * counts[[is_number(cell) for cell in spellings]].sum() >= len(sample)
    return False


def column_numbers(column: pd.Series, mark: str | None = ".", is_given: bool = False) -> np.ndarray:
    """NaN for each cell that is no number. Unless given, `mark` yields to the column's own."""
    if is_numeric(column) or column.dtype.kind == "b":
        precision = np.float32 if column.dtype == np.float32 else np.float64
        return column.to_numpy(precision, na_value=np.nan)
    codes, spellings = pd.factorize(np.array(as_text(column), dtype=object))
    mark = mark if is_given else decimal_mark(spellings) or mark
    values = np.full(len(spellings), np.nan)
    if mark == ".":
        values[:] = pd.to_numeric(spellings, errors="coerce")
    refused = np.isnan(values)
    try:
        values[refused] = parse_numbers(spellings[refused], mark)
    except ValueError as error:
        raise ValueError(f"column {column.name!r}: {error}") from None
    values = values[codes]
    if mark != "." and column.dtype == object:  # a float among texts has no decimal mark to doubt
        is_float = np.array([isinstance(cell, float) for cell in column])
        values[is_float] = column[is_float]
    return values


def stray_cells(column: pd.Series, values: np.ndarray) -> np.ndarray:
    """Which cells gave NaN as their value, though they are not empty."""
    is_stray = np.isnan(values) & column.notna().to_numpy()
    is_stray[is_stray] = [not is_missing(text) for text in as_text(column[is_stray])]
    return is_stray
