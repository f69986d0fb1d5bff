"""Tables: from a file, in whichever format its contents show, to a DataFrame."""

from dataclasses import replace

from graphcluster.data.readers.contents import Contents
from graphcluster.data.readers.tables.arff import is_arff, read_arff
from graphcluster.data.readers.tables.delimited import Delimited
from graphcluster.data.readers.tables.excel import Sheet
from graphcluster.data.readers.tables.layout import Grid, find_layout
from graphcluster.data.readers.tables.table import Table, TableOptions, read_npy, read_parquet
from graphcluster.data.tables.numbers import holds_numbers

__all__ = ["Table", "TableOptions", "read_binary", "read_table"]


def read_binary(contents: Contents, options: TableOptions) -> Table | Sheet | None:
    """None if the file is text."""
    data = contents.data
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or password-protected workbook: save it as .xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return Sheet(data, options.sheet)
    if data.startswith(b"PAR1\x15") or contents.suffix == ".parquet":
        return read_parquet(data)
    return read_npy(data) if data.startswith(b"\x93NUMPY") else None


def read_table(contents: Contents, options: TableOptions) -> Table:
    found: Table | Grid | None = read_binary(contents, options)
    if found is None:
        text = contents.text()
        if text[:1000].lstrip().startswith(("<?xml", "<graphml", "<gexf", "*Vert", "%%Matrix")):
            raise ValueError("this is not a table: for a graph file, use 'graphcluster graph'")
        found = read_arff(text) if is_arff(text) else Delimited(text, options)
        if isinstance(found, Delimited) and not options.delimiter and found.is_prose():
            found = Delimited(text, replace(options, delimiter=","))
    table = found if isinstance(found, Table) else _table_in(found, options)
    if not len(table.cells):
        raise ValueError("the table has no rows of data")
    return table


def _table_in(grid: Grid, options: TableOptions) -> Table:
    table = grid.table(find_layout(grid.head, options.header), options)
    cells = table.cells
    if options.header or table.named or any(holds_numbers(each) for _, each in cells.items()):
        return table
    # With no numbers to show where the data starts, names are the texts that never recur.
    if 2 * (cells[1:] == cells.iloc[0]).any().sum() >= cells.shape[1]:
        return table
    return grid.table(find_layout(grid.head, int(cells.index[0])), options)
