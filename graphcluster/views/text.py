"""Users' names and numbers, made fit to show."""

import math

_LONGEST = 32


def one_line(name: object) -> str:
    """Short, and free of line breaks and terminal control codes."""
    text = " ".join(str(name).split())
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def number(value: float, digits: int) -> str:
    """About `digits` significant digits, with no exponent for everyday magnitudes."""
    is_large = math.isfinite(value) and 10**digits - 1 <= abs(value) < 1e15
    return f"{value:.0f}" if is_large else f"{value:.{digits}g}"
