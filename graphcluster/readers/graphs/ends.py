"""Which two columns of a table hold the ends of its edges."""

from graphcluster.readers.tables.layout import Row
from graphcluster.readers.tables.table import Table
from graphcluster.support.names import words

_END_WORDS = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("head", "tail"),
    ("start", "end"),
    ("u", "v"),
]
_TIME_WORDS = {"date", "time", "year", "day", "timestamp", "valid"}

Ends = tuple[str | None, str | None]  # As the user names them.


def choose_ends(table: Table, ends: Ends) -> tuple[str, str]:
    names = table.names
    if len(names) < 2:
        raise ValueError("an edge needs two columns, but there is one: check --delimiter, --format")
    found = (named_ends(names) or paired_ends(names)) if table.named else None
    if found is None:
        has_row_ids = table.named and len(names) > 2 and names[0].lower() in ("column1", "id")
        found = (1, 2) if has_row_ids else (0, 1)
    source, target = (
        names[position] if end is None else table.find(end)
        for end, position in zip(ends, found, strict=True)
    )
    if source == target:
        raise ValueError(f"column {source!r} cannot be both ends: give --source and --target")
    for name in (source, target):
        if ends == (None, None) and _are_measurements(table, name):
            raise ValueError(
                f"column {name!r} holds fractions, not node names: use 'graphcluster points' "
                "for coordinates, or name the ends with --source and --target"
            )
    return source, target


def named_ends(names: Row) -> tuple[int, int] | None:
    parts = [[] if _TIME_WORDS.intersection(p := words(name)) else p for name in names]
    for pair in _END_WORDS:
        # The shortest name wins: "Source" over "Source type".
        sources, targets = (
            sorted((len(p), position) for position, p in enumerate(parts) if word in p[:1] + p[-1:])
            for word in pair
        )
        if not sources or not targets or sources[0][1] == targets[0][1]:
            continue
        is_period = pair[0] == "start" and sources[0][0] == 1 and sources[0][1] >= 2
        if not is_period:
            return sources[0][1], targets[0][1]
    return None


def paired_ends(names: Row) -> tuple[int, int] | None:
    """Columns such as node1 and node2, or Gene A and Gene B."""
    parts = [words(name) for name in names[:20]]
    for position, part in enumerate(parts):
        partner = {"1": "2", "a": "b", "i": "j"}.get(part[-1]) if len(part) > 1 else None
        if partner and [*part[:-1], partner] in parts:
            return position, parts.index([*part[:-1], partner])
    return None


def _are_measurements(table: Table, name: str) -> bool:
    column = table.cells[name]
    if column.dtype.kind != "f" or (column % 1 > 0).mean() < 0.5:
        return False
    return len(column) >= 10 and column.nunique() > 0.9 * len(column)  # Nodes would recur.
