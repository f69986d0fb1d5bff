"""Tables: from a file, in whichever format its contents show, to a DataFrame."""

from dataclasses import replace

from graphcluster.data.readers.contents import Contents
from graphcluster.data.readers.tables.binary import read_binary
from graphcluster.data.readers.tables.delimited import ARFF_START, Delimited, read_arff
from graphcluster.data.readers.tables.layout import Grid, find_layout
from graphcluster.data.readers.tables.table import Table, TableOptions
from graphcluster.data.tables.cells import holds_numbers


def read_table(contents: Contents, options: TableOptions) -> Table:
    found = read_binary(contents, options.sheet)
    if found is None:
        text = contents.text()
        if text[:1000].lstrip().startswith(("<?xml", "<graphml", "<gexf", "*Vert", "%%Matrix")):
            raise ValueError("this is not a table: for a graph file, use 'graphcluster graph'")
        if ARFF_START.search(text[:100_000]):
            return read_arff(text)
        if (found := Delimited(text, options)).is_prose() and not options.delimiter:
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
