"""MatrixMarket adjacency matrices, read by SciPy once the banner is in order."""

import io
import re

from graphcluster.data.readers.graphs.draft import Draft, numbered_nodes

_BANNER = re.compile(r"\s*%+\s*MatrixMarket(.*)", re.IGNORECASE)
_DATA_LINE = re.compile(r"^[ \t]*[^%\s].*", re.MULTILINE)
_NOT_A_NUMBER = re.compile(r"^(?!%).*?([^\s\d.eE+-]|[\d.][-+])", re.MULTILINE)


def is_matrix_market(text: str) -> bool:
    """Whether there is a banner, or else a first line "n n m" with m lines below it."""
    if _BANNER.match(text):
        return True
    first = _DATA_LINE.search(text)
    size = re.fullmatch(r"\s*(\d+)\s+\1\s+(\d+)\s*", first[0]) if first else None
    if size is None or int(size[2]) != len(lines := _DATA_LINE.findall(text)) - 1:
        return False
    ends = [end for line in lines[1:] for end in line.split()[:2]]
    return bool(ends) and all(end.isdecimal() and 1 <= int(end) <= int(size[1]) for end in ends)


def read_matrix_market(text: str) -> Draft:
    import scipy.io
    import scipy.sparse

    banner = _BANNER.match(text)
    lines = [line.strip() for line in _DATA_LINE.findall(text)]
    if banner:
        kind = banner[1].lower().split()
    elif is_matrix_market(text):
        field = "real" if len(lines[1].split()) > 2 else "pattern"
        kind = ["matrix", "coordinate", field, "general"]
    else:
        raise ValueError(
            "there is no %%MatrixMarket banner, and the first line is not the matrix's size: "
            "add the banner, or use --format edgelist if every line is an edge"
        )
    if len(kind) != 4 or kind[2] == "complex":
        raise ValueError(f"cannot use a MatrixMarket {' '.join(kind)!r} as a graph")
    size = [int(field) for field in lines[0].split() if field.isdecimal()] if lines else []
    if len(size) != (3 if kind[1] == "coordinate" else 2):
        raise ValueError("the line after the MatrixMarket banner must give the matrix's size")
    if size[0] != size[1]:
        raise ValueError(
            f"the matrix is {size[0]} by {size[1]}, but a graph's must be square: to cluster its "
            "rows as points, pass scipy.io.mmread(path) to graphcluster.cluster"
        )
    draft = Draft(numbered_nodes(size[0], text))
    entries = size[2] if kind[1] == "coordinate" else size[0] * (size[0] - 1) // 2
    if entries >= len(lines):
        raise ValueError(
            f"the file is cut short: the header claims {entries:,} entries, "
            f"but there are {len(lines) - 1:,}"
        )

    if kind[2] == "integer":
        kind[2] = "real"  # SciPy would cut 0.5 down to 0.
    repaired = "\n".join([" ".join(["%%MatrixMarket", *kind]), *lines, ""])
    repaired = re.sub(r"(?<=[\d.])[dD](?=[-+]?\d)", "e", repaired)  # Fortran's exponent
    if stray := _NOT_A_NUMBER.search(repaired):  # SciPy would silently stop at it
        raise ValueError(f"bad MatrixMarket data: {stray[0]!r} is not a number")
    try:
        matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(repaired.encode())))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"bad MatrixMarket data (comments not counted): {error}") from None
    is_mirrored = kind[3] != "general"
    draft.directed = not is_mirrored if banner else None
    cells = zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    for row, column, weight in cells:
        if row >= column or not is_mirrored:
            draft.add_edge(row + 1, column + 1, {} if kind[2] == "pattern" else {"weight": weight})
    return draft
