"""Numbers as people write them: 1,234.5 and 1.234,5, (12), $3, 40% and 7 kg."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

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


def is_missing(cell: str) -> bool:
    """Among numbers or dates, where "none" or a lone dash cannot be a value either."""
    return cell.lower() in _EMPTY_IN_ANY_CASE or not cell.strip("-–—.")


def is_unit(cell: str) -> bool:
    """Whether a cell could stand in a row of units below the header."""
    return bool(_UNIT_HEADING.fullmatch(unicodedata.normalize("NFKC", cell)))


def is_number(cell: str) -> bool:
    return bool(_marks(_undress(cell)[0]))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of most cells that can be read in only one way, if there are any."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if ("." in cell or "," in cell) and len(marks := _marks(_undress(cell)[0])) == 1:
            votes[marks] += 1
            if votes[marks] == 100:
                break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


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


def _marks(digits: str) -> str:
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
