"""A table in a saved result: its columns, its cells and its preparation."""

from graphcluster.saved.archive import Reader, Writer
from graphcluster.tables.columns import Column
from graphcluster.tables.filling import Donors
from graphcluster.tables.preparation import Preparation
from graphcluster.tables.scales import Scales
from graphcluster.tables.table import CodedTable

COLUMN_FIELDS = ("name", "kind", "is_used", "levels", "date_format", "filler")
TABLE_FIELDS = ("cells", "counts", "most_clusters", "is_weighted")
PREPARATION_FIELDS = ("weights", "measured", "n_levels", "loadings", "fold", "blur")
SCALE_FIELDS = ("origins", "knees", "centres", "spreads")
DONOR_FIELDS = ("values", "is_empty", "weights", "rates", "bandwidths")


def write_table(archive: Writer, table: CodedTable | None) -> None:
    if table is None or table.preparation is None:
        archive.put("table/columns", None)
        return
    records = [{field: getattr(c, field) for field in COLUMN_FIELDS} for c in table.columns]
    archive.put("table/columns", records)
    archive.put_fields("table", table, TABLE_FIELDS)
    archive.put_fields("table", table.preparation, PREPARATION_FIELDS)
    archive.put_fields("table/scales", table.preparation.scales, SCALE_FIELDS)
    archive.put_fields("table/donors", table.preparation.donors, DONOR_FIELDS)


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
