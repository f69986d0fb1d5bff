"""Pajek networks, including the list and matrix sections that NetworkX misreads."""

import re

from graphcluster.data.readers.graphs.draft import Draft, number_or_text, numbered_nodes

_FIELD = re.compile(r'"([^"]*)"|(\S+)')
_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(text: str) -> Draft:
    draft = Draft(directed=False)
    section = ""
    first_mode = cell = 0
    for number, line in enumerate(text.split("\n"), 1):
        fields = [quoted or bare for quoted, bare in _FIELD.findall(line)]
        if not fields or line.lstrip().startswith("%"):
            continue
        try:
            if line.lstrip().startswith("*"):
                section, cell = fields[0].lower(), 0
                if draft.nodes and section not in _LINKS:
                    draft.notes.append(f"Read the first network, which ends at line {number}")
                    break
                if section == "*vertices":
                    draft.nodes = numbered_nodes(_whole(fields, 1), text)
                    first_mode = _whole(fields, 2) if fields[2:] and fields[2].isdecimal() else 0
            elif section == "*vertices":
                _describe_node(draft, fields)
            elif section == "*matrix":
                _add_cells(draft, fields, cell, first_mode)
                cell += len(fields)
            elif section in _LINKS:
                _add_links(draft, fields, section)
            elif section not in ("", "*network"):  # before those, a line is a title
                raise ValueError("expected *Vertices")
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    if not section:
        raise ValueError("expected *Vertices")
    draft.name_nodes_by("label")
    return draft


def _whole(fields: list[str], position: int) -> int:
    if position >= len(fields) or not fields[position].removeprefix("-").isdecimal():
        raise ValueError(f"expected a whole number in {' '.join(fields)[:60]!r}")
    return int(fields[position])


def _node(draft: Draft, number: int) -> int:
    if number not in draft.nodes:
        raise ValueError(f"vertex {number} is not among the {len(draft.nodes)} of *Vertices")
    return number


def _describe_node(draft: Draft, fields: list[str]) -> None:
    values = draft.nodes[_node(draft, _whole(fields, 0))]
    if len(fields) > 1:
        values["label"] = fields[1]
    position = [number_or_text(field) for field in fields[2:4]]
    if len(position) == 2 and not any(isinstance(value, str) for value in position):
        values["x"], values["y"] = position


def _add_links(draft: Draft, fields: list[str], section: str) -> None:
    if fields[0].endswith(":"):  # The number of a relation.
        fields = fields[1:]
    draft.directed = draft.directed or section.startswith("*arcs")
    source = _node(draft, abs(_whole(fields, 0)))
    if section.endswith("list"):
        for position in range(1, len(fields)):
            draft.add_edge(source, _node(draft, abs(_whole(fields, position))), {})
        return
    # The weight may be left out before drawing options, such as "c Blue", or a time "[1-3]".
    has_weight = len(fields) > 2 and not re.fullmatch(r"[a-z]{1,2}\d?|\[.*", fields[2])
    values = {"weight": number_or_text(fields[2])} if has_weight else {}
    draft.add_edge(source, _node(draft, _whole(fields, 1)), values)


def _add_cells(draft: Draft, fields: list[str], start: int, first_mode: int) -> None:
    """Rows may wrap. A two-mode matrix has one mode in its rows and the other in its columns."""
    draft.directed = draft.directed or not first_mode
    for cell, field in enumerate(fields, start):
        row, column = divmod(cell, max(1, len(draft.nodes) - first_mode))
        if (weight := number_or_text(field)) != 0:
            draft.add_edge(_node(draft, row + 1), first_mode + column + 1, {"weight": weight})
