"""A file's bytes, unpacked if need be, and its first lines as text."""

import codecs
import io
import lzma
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy from charset_normalizer import from_bytes

from tabwright.errors import DataError

HEAD_BYTES = 1 << 20
ZIP_SIGNATURE = b"PK\x03\x04"
_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY&", "zstd": rb"\x28\xb5\x2f\xfd"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is right: cp1252 fits nearly anything


@dataclass(frozen=True)
class TextFile:
    path: Path
    origin: str
    encoding: str
    head: str  # whole lines from the start of the file


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def open_bytes(path: Path) -> Any:
    start = signature(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(ZIP_SIGNATURE):
        return _only_member(path)
    compression = next((name for name, pattern in _COMPRESSIONS.items() if re.match(pattern, start)), None)
    return pa.input_stream(path, compression=compression)


def open_text(path: Path, origin: str, encoding: str | None) -> TextFile:
    head = _whole_lines(path)
    encoding = encoding or _detect_encoding(head)
    if encoding is None or "\0" in (text := head.decode(encoding).lstrip("\ufeff")).partition("\n")[0]:
        raise DataError(
            f"{origin} is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
            "If it is text, name its --encoding."
        )
    if not text.strip():
        raise DataError(f"{origin} is empty.")
    return TextFile(path, origin, encoding, text)


@contextmanager
def open_utf8(file: TextFile) -> Iterator[pa.NativeFile]:
    """The text as a stream that needs no Python: Arrow reads ahead in a thread that could hang on the GIL."""
    with open_bytes(file.path) as stream:
        if isinstance(stream, pa.NativeFile) and codecs.lookup(file.encoding).name == "utf-8":
            yield stream
            return
        text = io.TextIOWrapper(stream, file.encoding, newline="")
        with (
            spooled(iter(lambda: text.read(HEAD_BYTES).encode(), b"")) as path,
            pa.input_stream(path) as copy,
        ):
            yield copy


@contextmanager
def spooled(blocks: Iterable[bytes]) -> Iterator[Path]:
    """A temporary file that holds these bytes."""
    with tempfile.TemporaryDirectory(prefix="tabwright-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "input")
        with path.open("wb") as file:
            file.writelines(blocks)
        yield path


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise DataError(f"{path} holds {len(names)} files. Unpack it, and name the one to read.")
        return archive.open(names[0])


def _whole_lines(path: Path) -> bytes:
    with open_bytes(path) as stream:
        head = block = stream.read(HEAD_BYTES)
        while len(block) == HEAD_BYTES and head.count(b"\n") < 8 and len(head) < 32 * HEAD_BYTES:
            head += (block := stream.read(HEAD_BYTES))
    if len(block) < HEAD_BYTES:
        return head
    end = max(head.rfind(b"\n"), head.rfind(b"\r"))
    return head[: end + end % 2]  # an even length keeps UTF-16 whole


def _detect_encoding(head: bytes) -> str | None:
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    return min(fitting, key=_ENCODINGS.index, default=None)
