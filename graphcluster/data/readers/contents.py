"""The bytes of an input file, whether it is plain, compressed or piped in."""

import gzip
import io
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from graphcluster.support.atomic import StrPath

MAX_UNPACKED_BYTES = 2 << 30


@dataclass(frozen=True)
class Contents:
    data: bytes
    suffix: str  # In lower case, and without any ".gz".
    encoding: str | None = None

    def text(self) -> str:
        """The decoded file, with every kind of line ending as a newline."""
        encoding = self.encoding or "utf-8"
        try:
            return io.TextIOWrapper(io.BytesIO(self.data), encoding).read().removeprefix("\ufeff")
        except UnicodeError:
            remedy = "save it as UTF-8, or try --encoding cp1252 or --encoding utf-16"
            raise ValueError(f"the file is not {encoding} text: {remedy}") from None
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}: try cp1252 or utf-16") from None


def read_contents(path: StrPath, encoding: str | None = None) -> Contents:
    """Read `path`, or standard input for "-"."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    if data.startswith(b"\x1f\x8b"):  # gzip
        unpacked = io.BytesIO()
        try:
            with gzip.open(io.BytesIO(data)) as stream:
                while block := stream.read(1 << 24):
                    check_unpacked_size(unpacked.tell() + len(block))
                    unpacked.write(block)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"the gzip file is damaged or cut short: {error}") from None
        data = unpacked.getvalue()
    if not data or data.isspace():
        raise ValueError("the file is empty")
    return Contents(data, Path(Path(path).name.lower().removesuffix(".gz")).suffix, encoding)


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        raise ValueError(f"the file unpacks to more than {limit}: give it as uncompressed text")
