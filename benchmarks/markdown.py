"""Markdown tables, printed row by row as the results arrive."""

from collections.abc import Iterable, Mapping

Row = Mapping[str, object]


def print_table(title: str, rows: Iterable[Row]) -> None:
    """The first row's keys are the header. Floats get three decimals, and None a blank."""
    print(f"\n## {title}\n")
    for position, row in enumerate(rows):
        if position == 0:
            _print_line(row)
            print("|---" * len(row) + "|")
        _print_line(row.values())


def _print_line(cells: Iterable[object]) -> None:
    texts = (f"{c:.3f}" if isinstance(c, float) else "" if c is None else str(c) for c in cells)
    print("|", " | ".join(texts), "|", flush=True)
