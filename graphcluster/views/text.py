"""Users' names and numbers, made fit to show."""

import math


def one_line(name: object, longest: int = 32) -> str:
    """Short, and free of line breaks and terminal control codes."""
    text = " ".join(str(name).split())
    text = text if len(text) <= longest else text[: longest - 3] + "..."
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def number(value: float, digits: int) -> str:
    """About `digits` significant digits, with no exponent for everyday magnitudes."""
    is_large = math.isfinite(value) and 10**digits - 1 <= abs(value) < 1e15
    return f"{value:.0f}" if is_large else f"{value:.{digits}g}"
