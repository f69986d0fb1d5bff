"""A folder of Parquet files as pieces that a worker can read, and the folder of their labels."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
from dask.utils import natural_sort_key

from graphcluster.support.atomic import scratch_beside

_PIECE_ROWS = 1_000_000
_PIECE_BYTES = 32 * 2**20
_UNNAMED_INDEXES = ("__null_dask_index__", "__index_level_0__")
_PART = "clusters-{}.parquet"


@dataclass(frozen=True)
class Piece:
    """Consecutive row groups of one file."""

    fragment: Any
    schema: Any
    n_rows: int
    first_row: int  # its number in the file, counted from 1
    start: int  # among all the folder's rows
    file: str
    label_file: str

    def read(self) -> Any:
        return self.fragment.to_table(schema=self.schema, use_threads=False)


def list_pieces(folder: Path) -> list[Piece]:
    """In the natural order of the file names. Folders such as `year=2024` become columns."""
    folder = folder.resolve()  # workers have working folders of their own
    files = ds.dataset(folder, schema=pa.schema([]), format="parquet").files
    files = [file for file in files if file.lower().endswith((".parquet", ".pq"))] or files
    dataset = ds.dataset(
        sorted(files, key=natural_sort_key),
        format="parquet",
        partitioning=ds.HivePartitioning.discover(infer_dictionary=True),
        partition_base_dir=folder.as_posix(),
    )
    fragments = list(dataset.get_fragments())
    schema = _common_schema([dataset.schema, *(each.physical_schema for each in fragments)])
    pieces: list[Piece] = []
    start = 0
    for fragment in fragments:
        file_start = start
        groups = [group for group in fragment.row_groups if group.num_rows]
        sizes = (max(g.num_rows / _PIECE_ROWS, g.total_byte_size / _PIECE_BYTES) for g in groups)
        step = max(1, int(1 / max(sizes, default=1)))
        for first in range(0, len(groups), step):
            part = fragment.subset(row_group_ids=[g.id for g in groups[first : first + step]])
            n_rows = sum(group.num_rows for group in part.row_groups)
            names = fragment.path, _PART.format(f"{len(pieces):06}")
            pieces.append(Piece(part, schema, n_rows, start - file_start + 1, start, *names))
            start += n_rows
    if not pieces:
        raise ValueError("the folder holds no Parquet file with rows")
    return pieces


def _common_schema(schemas: list[Any]) -> Any:
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise ValueError(f"the files' columns do not agree: {error}") from None
    notes = [each.pandas_metadata for each in schemas if each.pandas_metadata]
    stored = (name for note in notes for name in note["index_columns"] if isinstance(name, str))
    index = list(dict.fromkeys(stored))
    are_unnamed = set(index) < {*_UNNAMED_INDEXES}
    if are_unnamed and all(pa.types.is_integer(schema.field(name).type) for name in index):
        # Row numbers, which each file may count for itself, tell nothing apart.
        schema, index = pa.schema([field for field in schema if field.name not in index]), []
    note = (notes or [{}])[0] | {"index_columns": index}
    return schema.with_metadata({"pandas": json.dumps(note)})


def check_label_folder(path: Path) -> None:
    """Only an empty folder, or the labels of an earlier run, may be replaced."""
    parent = path.resolve().parent
    if not parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {parent}")
    if not os.access(parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: the folder {parent} is read-only")
    if path.exists() and not (
        path.is_dir() and all(file.match(_PART.format("[0-9]" * 6)) for file in path.iterdir())
    ):
        raise ValueError(f"{path} exists and is not a folder of labels: choose another name")


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, and move it to `path` if the block succeeds."""
    target = path.resolve()
    with scratch_beside(target, path) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        check_label_folder(path)
        if target.exists():
            target.rename(Path(scratch, "old"))
        draft.rename(target)
