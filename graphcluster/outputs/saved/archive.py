"""The container of a saved result: a ZIP file of named JSON values and NumPy arrays.

A value that JSON lacks, such as a date among the ids, becomes {"$": tag, "v": ...}.
"""

import json
import math
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

import numpy as np

from graphcluster import __version__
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

_PLAIN = {str, int, bool, type(None)}

# A type, its simpler form, and the way back.
Codec = tuple[type, Callable[[Any], Any], Callable[[Any], Any]]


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


def _made_of(kind: type, *attributes: str) -> Codec:
    """For a type that takes these attributes of its own as arguments."""
    return kind, lambda x: [getattr(x, name) for name in attributes], lambda v: kind(*v)


# By tag. The first type that matches is used.
_CODECS: dict[str, Codec] = {
    "float": (float, repr, float),
    "tuple": (tuple, list, tuple),
    "frozenset": (frozenset, list, frozenset),
    "set": (set, list, set),
    "dict": (Mapping, lambda x: [list(item) for item in x.items()], dict),
    "range": _made_of(range, "start", "stop", "step"),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "complex": (complex, repr, complex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "uuid": (UUID, str, UUID),
    "path": (PurePath, str, Path),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": _made_of(timedelta, "days", "seconds", "microseconds"),
    "datetime64": (np.datetime64, str, np.datetime64),
    "masked": (
        np.ma.MaskedArray,
        lambda x: [np.asarray(x), np.ma.getmaskarray(x)],
        lambda v: np.ma.MaskedArray(*v),
    ),
    "array": (
        np.ndarray,
        lambda x: [x.tolist(), x.dtype.descr if x.dtype.names else x.dtype.str],
        lambda v: np.array(v[0], np.lib.format.descr_to_dtype(v[1])),
    ),
}


def _pandas_codecs() -> dict[str, Codec]:
    import pandas as pd

    return {
        "pandas.RangeIndex": (
            pd.RangeIndex,
            lambda x: [x.start, x.stop, x.step, x.name],
            lambda v: pd.RangeIndex(*v[:3], name=v[3]),
        ),
        "pandas.MultiIndex": (
            pd.MultiIndex,
            lambda x: [x.tolist(), list(x.names)],
            lambda v: pd.MultiIndex.from_tuples(v[0], names=v[1]),
        ),
        "pandas.Index": (
            pd.Index,
            lambda x: [x.tolist(), x.name, x.dtype == object],
            lambda v: pd.Index(v[0], object if v[2] else None, name=v[1], tupleize_cols=False),
        ),
        "pandas.Timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
        "pandas.Timedelta": (pd.Timedelta, str, pd.Timedelta),
        "pandas.Period": (pd.Period, lambda x: [str(x), x.freqstr], lambda v: pd.Period(*v)),
        "pandas.Interval": _made_of(pd.Interval, "left", "right", "closed"),
        "pandas.NaT": (type(pd.NaT), str, lambda _: pd.NaT),
        "pandas.NA": (type(pd.NA), str, lambda _: pd.NA),
    }


class SavedObject:
    """Stands for an object that only its own class could rebuild. It equals only itself."""

    def __init__(self, text: str, representation: str) -> None:
        self._text, self._representation = text, representation

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._representation


def encode(value: Any) -> Any:
    return _encode(value, _pandas_codecs() | _CODECS if "pandas" in sys.modules else _CODECS)


def _encode(value: Any, codecs: dict[str, Codec]) -> Any:
    if isinstance(value, np.floating):
        value = float(value)
    elif isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return value if _is_plain(value) else [_encode(item, codecs) for item in value]
    if isinstance(value, dict) and "$" not in value and all(type(key) is str for key in value):
        return {key: _encode(item, codecs) for key, item in value.items()}
    for tag, (kind, simplify, _) in codecs.items():
        if isinstance(value, kind):
            return {"$": tag, "v": _encode(simplify(value), codecs)}
    return {"$": "object", "v": [str(value), repr(value)]}


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return value if _is_plain(value) else [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {key: decode(item) for key, item in value.items()}
    tag, simple = value["$"], decode(value["v"])
    if tag == "object":
        return SavedObject(*simple)
    return (_CODECS if tag in _CODECS else _pandas_codecs())[tag][2](simple)


def _is_plain(items: list[Any]) -> bool:
    """Whether JSON takes the list as it is, which saves a call for each of many items."""
    types = set(map(type, items))
    return types <= _PLAIN or (types == {float} and math.isfinite(sum(items)))
