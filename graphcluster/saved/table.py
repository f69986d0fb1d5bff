"""A table in a saved result: its columns, its cells and its preparation."""

from typing import Any

from graphcluster.saved.archive import Reader, Writer
from graphcluster.tables.columns import ID, IGNORED, NUMBER, Column
from graphcluster.tables.filling import Donors
from graphcluster.tables.preparation import Preparation
from graphcluster.tables.scales import Scales
from graphcluster.tables.table import CodedTable

COLUMN_FIELDS = ("name", "kind", "is_used", "levels", "date_format", "filler", "empty_codes")
TABLE_FIELDS = ("cells", "counts", "most_clusters", "is_weighted")
PREPARATION_FIELDS = ("weights", "measured", "n_levels", "loadings", "fold", "blur")
SCALE_FIELDS = ("origins", "knees", "centres", "spreads")
DONOR_FIELDS = ("values", "is_empty", "weights", "rates", "bandwidths")


def write_table(archive: Writer, table: CodedTable) -> None:
    assert table.preparation is not None
    records = [{field: getattr(c, field) for field in COLUMN_FIELDS} for c in table.columns]
    archive.put("table/columns", records)
    archive.put_fields("table", table, TABLE_FIELDS)
    archive.put_fields("table", table.preparation, PREPARATION_FIELDS)
    archive.put_fields("table/scales", table.preparation.scales, SCALE_FIELDS)
    archive.put_fields("table/donors", table.preparation.donors, DONOR_FIELDS)


def columns_noted_by_the_command(
    metadata: dict[str, Any],
) -> tuple[list[Column], list[Column]] | None:
    """Up to version 3 a result held no table, and the command noted the columns in its metadata.

    Returns all the columns, and the used ones in the order of the points.
    """
    try:
        note = metadata["table"]
        every = [Column(n, ID if n == note["id"] else IGNORED, False) for n in note["all_columns"]]
        pairs = zip(note["columns"], note["medians"], strict=True)
        return every, [Column(name, NUMBER, filler=median) for name, median in pairs]
    except (KeyError, TypeError):  # It was saved from Python.
        return None


def read_table(archive: Reader) -> CodedTable | None:
    if (records := archive.get("table/columns")) is None:
        return None
    preparation = Preparation(
        Scales(**archive.get_fields("table/scales", SCALE_FIELDS)),
        Donors(**archive.get_fields("table/donors", DONOR_FIELDS)),
        **archive.get_fields("table", PREPARATION_FIELDS),
    )
    columns = [Column(**record) for record in records]
    return CodedTable(columns, preparation=preparation, **archive.get_fields("table", TABLE_FIELDS))
