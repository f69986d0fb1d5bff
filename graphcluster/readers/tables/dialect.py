"""How a text file separates its cells and marks its comments, judged by its first rows."""

import csv
import re
from collections import Counter
from itertools import islice

from graphcluster.readers.tables.layout import Row
from graphcluster.tables.numbers import is_number

SPACES = " "  # Stands for any run of spaces and tabs.
HEAD_ROWS = 120
_HEAD_CHARACTERS = 1 << 21
COMMENT = re.compile(r"^[ \t]*(?:[#%]|//|```).*", re.MULTILINE)
_LONE_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def head_lines(text: str) -> list[str]:
    lines = text[:_HEAD_CHARACTERS].split("\n")
    if len(text) > _HEAD_CHARACTERS and len(lines) > 1:
        lines.pop()
    content = (n for n, line in enumerate(lines) if line.strip() and not COMMENT.match(line))
    return lines[: next(islice(content, HEAD_ROWS, None), None)]


def split_lines(lines: list[str], delimiter: str) -> list[Row]:
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    limit = csv.field_size_limit(2 * _HEAD_CHARACTERS)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    finally:
        csv.field_size_limit(limit)


def usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return width, count / max(1, widths.total())


def find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The delimiter that splits the rows most evenly and leaves the most numbers whole."""
    lines = [line for line in lines if line.strip()]
    body = lines[len(lines) // 2 :]
    if _is_one_column_of_decimal_commas(lines, decimal):
        return ";"
    scores = {}
    # A delimiter inside quotes is text, whichever the real one is.
    unquoted = re.sub(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"', "", "\n".join(body))
    for delimiter in ["\t", ";", "|", ",", SPACES]:
        rows = split_lines(lines, delimiter)
        rows = rows[len(rows) // 2 :]
        width, share = usual_width(rows)
        if width > 1 and share >= 0.5 and (delimiter == SPACES or delimiter in unquoted):
            cells = [cell for row in rows[:20] for cell in row[:100] if cell]
            scores[delimiter] = (share >= 0.8, all(map(is_number, cells)))
    if SPACES in scores and len(scores) > 1:
        # "1,5 2,5" is two numbers, but "1, 2" and "Ann Lee,3" are split at the comma.
        loose_commas = any(", " in line or " ," in line for line in body)
        if loose_commas or not scores[SPACES][1] or scores.get(",", (0, 0))[1]:
            del scores[SPACES]
    if decimal == "," and len(scores) > 1:
        scores.pop(",", None)
    if scores:
        return max(scores, key=scores.__getitem__)
    present = [mark for mark in "\t;," if all(mark in line for line in body)]
    return present[0] if present else SPACES


def _is_one_column_of_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    if not any(_LONE_DECIMAL_COMMA.fullmatch(line) for line in lines[1:]):
        return False
    if not all(is_number(line) and " " not in line.strip() for line in lines[1:]):
        return False
    one_word_header = not re.search(r"[,\s]", lines[0].strip()) and not is_number(lines[0])
    return decimal == "," or one_word_header
