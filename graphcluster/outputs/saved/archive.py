"""The container of a saved result: a ZIP file of named JSON values and NumPy arrays."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphcluster import __version__
from graphcluster.outputs.saved.values import decode, encode
from graphcluster.support.arrays import is_sparse
from graphcluster.support.atomic import StrPath, replacing

FORMAT = "graphcluster result"
VERSION = 5
_HEADER, _VALUES = "header.json", "values.json"
_CSR_PARTS = "data indices indptr"
# Fields that have another name in the file.
_FILE_NAMES = {"bucket_size": "search_cell_size", "volumes": "bulks", "split_ranks": "urgencies"}

# A folder in the file, and the fields of an object that are stored in it. They are listed, not
# found by inspection, so that the format changes only on purpose.
Folder = tuple[str, str]

# What zipfile, NumPy and our own readers raise on bytes that they did not write.
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError,
    ArithmeticError, AttributeError, LookupError, TypeError, ValueError,
)  # fmt: skip


class Writer:
    """Stores arrays as .npy members, and collects all other values for one JSON member."""

    def __init__(self, members: zipfile.ZipFile) -> None:
        self._members = members
        self.values: dict[str, Any] = {}

    def put(self, name: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            with self._members.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
        elif is_sparse(value):
            self.put(f"{name}/shape", np.array(value.shape))
            self.put_fields({(f"{name}/", _CSR_PARTS): value})
        else:
            self.values[name] = encode(value)
            try:
                decode(self.values[name])  # or the fault would show only when it is too late
            except _DAMAGE as error:
                raise ValueError(
                    f"cannot save the result: a value in its {name} could not be loaded again "
                    f"({error}). Convert it to numbers, text, lists or dictionaries"
                ) from error

    def put_fields(self, holders: Mapping[Folder, Any]) -> None:
        """A field that its holder lacks is stored as null."""
        for folder, holder in holders.items():
            for field, name in _entries(folder):
                self.put(name, getattr(holder, field, None))


class Reader:
    """Gives back what a `Writer` stored."""

    def __init__(self, members: zipfile.ZipFile, version: int) -> None:
        self._members, self._names = members, set(members.namelist())
        self._values, self._version = {**json.loads(members.read(_VALUES))}, version
        self.loaded: dict[str, Any] = {}

    def get(self, name: str) -> Any:
        if name not in self.loaded:
            self.loaded[name] = self._load(name)
        return self.loaded[name]

    def _load(self, name: str) -> Any:
        if name in self._values:
            return decode(self._values[name])
        if f"{name}/shape.npy" in self._names:
            from scipy.sparse import csr_array

            parts = tuple(self.get_fields((f"{name}/", _CSR_PARTS)).values())
            matrix = csr_array(parts, shape=tuple(self.get(f"{name}/shape")))
            matrix.check_format()
            return matrix
        if self._version < VERSION and f"{name}.npy" not in self._names:
            return None  # an entry that a later version added
        with self._members.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def get_fields(self, folder: Folder) -> dict[str, Any]:
        return {field: self.get(name) for field, name in _entries(folder)}


def _entries(folder: Folder) -> list[tuple[str, str]]:
    return [(field, folder[0] + _FILE_NAMES.get(field, field)) for field in folder[1].split()]


@contextmanager
def writing(path: StrPath) -> Iterator[Writer]:
    header = {"format": FORMAT, "version": VERSION, "written_by": f"graphcluster {__version__}"}
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as members:
        # A bare ZipInfo has a fixed date, so equal results give equal files.
        members.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        writer = Writer(members)
        yield writer
        text = json.dumps(writer.values, separators=(",", ":"), allow_nan=False)
        members.writestr(zipfile.ZipInfo(_VALUES), text, zipfile.ZIP_DEFLATED, compresslevel=1)


@contextmanager
def reading(path: StrPath) -> Iterator[Reader]:
    """Open a saved result. Whatever goes wrong in the block is reported as damage to the file."""
    foreign = ValueError(f"{path} is not a saved graphcluster result")
    with open(path, "rb") as file:
        if not (start := file.read(2)):
            raise ValueError(f"{path} is empty, so it is not a saved graphcluster result")
        if start != b"PK":
            raise foreign
        with _reporting_damage(path):
            members = zipfile.ZipFile(file)
            header = json.loads(members.read(_HEADER)) if _HEADER in members.namelist() else None
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise foreign
        if not isinstance(version := header.get("version"), int) or not 1 <= version <= VERSION:
            raise ValueError(
                f"{path} has format version {version!r}, but graphcluster {__version__} "
                f"reads up to version {VERSION}: a newer graphcluster is needed"
            )
        with _reporting_damage(path):
            if broken := members.testzip():
                raise ValueError(f"{broken} fails its checksum")
            yield Reader(members, version)


@contextmanager
def _reporting_damage(path: StrPath) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ValueError(f"{path} is truncated or damaged ({error})") from error
