"""Tables of points: from a file to a `Table`, and from that to the matrix that is clustered."""

from graphcluster.readers.contents import Contents
from graphcluster.readers.tables.arff import is_arff, read_arff
from graphcluster.readers.tables.arrays import read_npy, read_parquet
from graphcluster.readers.tables.delimited import read_delimited
from graphcluster.readers.tables.excel import read_excel
from graphcluster.readers.tables.table import Table, TableOptions

__all__ = ["Table", "TableOptions", "is_binary_table", "read_table"]

_ZIP, _OLD_EXCEL, _PARQUET, _NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"\x93NUMPY"


def is_binary_table(contents: Contents) -> bool:
    return contents.data.startswith((_ZIP, _OLD_EXCEL, _PARQUET, _NPY))


def read_table(contents: Contents, options: TableOptions) -> Table:
    """Read a table in whichever format the contents show, so that a pipe needs no file name."""
    data = contents.data
    if data.startswith(_OLD_EXCEL):
        raise ValueError("this is an old or password-protected workbook: save it as .xlsx or CSV")
    if data.startswith(_ZIP):
        table = read_excel(data, options)
    elif data.startswith(_PARQUET) or contents.suffix == ".parquet":
        table = read_parquet(data)
    elif data.startswith(_NPY):
        table = read_npy(data)
    else:
        text = contents.text()
        if text[:1000].lstrip().startswith(("<?xml", "<graphml", "<gexf", "*Vert", "%%Matrix")):
            raise ValueError("this is not a table: for a graph file, use 'graphcluster graph'")
        table = read_arff(text) if is_arff(text) else read_delimited(text, options)
    is_header_alone = len(table) == 1 and not any(map(table.holds_numbers, table.names))
    if not len(table) or (is_header_alone and not table.named):
        raise ValueError("the table has no rows of data")
    return table
