"""Tables: from a file, in whichever format its contents show, to a DataFrame."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd

from graphcluster.data.readers.contents import Contents
from graphcluster.data.readers.tables.arff import ARFF_START, read_arff
from graphcluster.data.readers.tables.delimited import Delimited
from graphcluster.data.readers.tables.excel import Sheet
from graphcluster.data.readers.tables.layout import Grid, find_layout
from graphcluster.data.readers.tables.table import Table, TableOptions, default_names, typed_table
from graphcluster.data.tables.numbers import holds_numbers


def read_table(contents: Contents, options: TableOptions) -> Table:
    found = read_binary(contents, options)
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


def read_binary(contents: Contents, options: TableOptions) -> Table | Grid | None:
    """None if the file is text."""
    data = contents.data
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or password-protected workbook: save it as .xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return Sheet(data, options.sheet)
    if data.startswith(b"PAR1\x15") or contents.suffix == ".parquet":
        import pyarrow.parquet

        try:
            return typed_table(pyarrow.parquet.read_table(io.BytesIO(data)))
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(f"the Parquet file is damaged: {error}") from None
    return _read_npy(data) if data.startswith(b"\x93NUMPY") else None


def _read_npy(data: bytes) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(f"the .npy file is cut short, or is not plain numbers: {error}") from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise ValueError(f"expected rows of real numbers, not {array.dtype} of shape {array.shape}")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.names:
        return typed_table(pd.DataFrame(array))
    frame = pd.DataFrame(array.view(np.uint8) if array.dtype == bool else array, copy=False)
    frame.columns = default_names(frame.shape[1])
    frame.index += 1
    return Table(frame, named=False)


def _table_in(grid: Grid, options: TableOptions) -> Table:
    table = grid.table(find_layout(grid.head, options.header), options)
    cells = table.cells
    if options.header or table.named or any(holds_numbers(each) for _, each in cells.items()):
        return table
    # With no numbers to show where the data starts, names are the texts that never recur.
    if 2 * (cells[1:] == cells.iloc[0]).any().sum() >= cells.shape[1]:
        return table
    return grid.table(find_layout(grid.head, int(cells.index[0])), options)
