"""Text: the names of columns and attributes, and counts, lists and numbers worded for messages."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence


def words(name: str) -> list[str]:
    """The lower-case words and numbers of a name: "CustomerID_2" has customer, id and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+|#", spaced.casefold())


def find_name(wanted: str, names: Sequence[str]) -> str | None:
    """`wanted` itself, or else the only name that differs from it just in case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if folded(name) == folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def as_seen(name: str) -> str:
    """The same text for names that look the same, whatever their accents and spaces are made of."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def distinct(names: Iterable[str]) -> list[str]:
    """The names in order, with _2, _3 and so on after those that repeat."""
    names = list(names)
    taken = set(names)
    if len(taken) == len(names):
        return names
    uses: dict[str, int] = {}
    for position, name in enumerate(names):
        if name not in uses:
            uses[name] = 1
            continue
        while names[position] in taken:
            uses[name] += 1
            names[position] = f"{name}_{uses[name]}"
        taken.add(names[position])
    return names


def displaced(name: str, taken: Container[object]) -> str:
    """A free name for an input value whose own name is needed for a result."""
    name = f"input_{name}"
    return displaced(name, taken) if name in taken else name


def listing(names: Iterable[object], limit: int = 12) -> str:
    """The first few names, for a message."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def one_line(name: object, longest: int = 32) -> str:
    """Short, and free of line breaks and terminal control codes."""
    text = " ".join(str(name).split())
    text = text if len(text) <= longest else text[: longest - 3] + "..."
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def number(value: float, digits: int) -> str:
    """About `digits` significant digits, with no exponent for everyday magnitudes."""
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e15 else f"{value:.{digits}g}"
