"""Counts, lists, names and numbers, worded for messages."""

from collections.abc import Iterable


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
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def number(value: float, digits: int) -> str:
    """About `digits` significant digits, with no exponent for everyday magnitudes."""
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e15 else f"{value:.{digits}g}"
