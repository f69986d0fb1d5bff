"""What the commands share: reading a table, and describing its rows and columns."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphcluster.cli import columns
from graphcluster.readers.contents import read_contents
from graphcluster.readers.tables import Table, TableOptions, read_table
from graphcluster.readers.tables.features import Features
from graphcluster.readers.tables.roles import Roles
from graphcluster.support.extras import require
from graphcluster.support.names import displaced
from graphcluster.support.phrases import counted, listing
from graphcluster.views.columns import ColumnUse


def is_folder(arguments: Namespace) -> bool:
    """Whether the input is a folder of Parquet files, which Dask reads a piece at a time."""
    if arguments.file == "-" or not Path(arguments.file).is_dir():
        if arguments.scheduler is not None:
            raise ValueError(f"--scheduler needs a folder of Parquet files, not {arguments.file}")
        return False
    require("dask.array", "dask")
    require("pyarrow", "parquet")
    return True


def read_input(arguments: Namespace) -> Table:
    contents, options = read_contents(arguments.file, arguments.encoding), table_options(arguments)
    table = read_table(contents, options)
    if options.header is None and _starts_with_names(table):
        return read_table(contents, replace(options, header=int(table.cells.index[0])))
    return table


def _starts_with_names(table: Table) -> bool:
    """With no numbers to show where the data starts, names are the texts that never recur."""
    if table.named or any(map(table.holds_numbers, table.names)):
        return False
    return 2 * (table.cells[1:] == table.cells.iloc[0]).any().sum() < len(table.names)


def table_options(arguments: Namespace) -> TableOptions:
    return TableOptions(arguments.delimiter, arguments.decimal, arguments.header, arguments.sheet)


def carried_columns(table: Table, roles: Roles, everything: bool) -> dict[str, list[str]]:
    """The input's columns for the output. Rows that nothing else identifies are numbered."""
    carried = set(roles.carried)
    texts = table.texts([name for name in table.names if everything or name in carried])
    if roles.id is None:
        name = "row" if "row" not in table.names else displaced("row", table.names)
        return {name: list(map(str, range(len(table))))} | texts
    if roles.id.startswith("column") and roles.id[6:].isdecimal() and "id" not in texts:
        return {"id" if name == roles.id else name: cells for name, cells in texts.items()}
    return texts


def describe(
    table: Table, roles: Roles, features: Features, uses: list[ColumnUse]
) -> tuple[list[str], dict[str, Any]]:
    """Lines for the summary, and the same facts for scripts."""
    (read, *notes), facts = describe_rows(len(table), int((~features.kept).sum()), roles, uses)
    return [read, *table.notes, *notes, *features.notes], facts


def describe_rows(
    n_rows: int, n_dropped: int, roles: Roles, uses: list[ColumnUse]
) -> tuple[list[str], dict[str, Any]]:
    lines, column_facts = columns.report(uses)
    notes = [f"Read {counted(n_rows, 'row')}", f"Columns used: {listing(roles.features)}", *lines]
    if roles.left_out:
        reasons = (f"{name} ({reason})" for name, reason in roles.left_out.items())
        notes.append(f"Not clustered: {listing(reasons, 60)}")
    if column_facts["scaled"]:
        notes.append("Scaling: as above, since units differ (--scale none keeps them)")
    facts = {
        "n_rows": n_rows,
        "n_dropped": n_dropped,
        "columns": roles.features,
        "not_clustered": roles.left_out,
        "id": roles.id,
    }
    return notes, facts | column_facts
