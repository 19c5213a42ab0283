"""Plain data in a zip: versioned JSON beside raw arrays. Reading one runs no stored code."""

import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Literal

import msgspec
import numpy as np

from tabwright import __version__
from tabwright.data.write import atomic_path
from tabwright.errors import ModelFileError

FORMAT = 1
MAX_UNPACKED_BYTES = 4 << 30
INDEX = "index.json"


class _Index(msgspec.Struct):
    format: int
    written_by: str = ""
    content: msgspec.Raw = msgspec.Raw(b"null")


class _Array(msgspec.Struct):
    entry: str
    dtype: Literal["|b1", "|u1", "|i1", "<i2", "<i4", "<i8", "<f4", "<f8"]
    shape: tuple[int, ...]


def write_archive(content: object, path: str | os.PathLike[str], compress: bool = True) -> None:
    with atomic_path(Path(path)) as temporary, Path(temporary).open("wb") as file:
        _pack(content, file, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)


def read_archive[T](kind: type[T], source: Path, check: Callable[[T], object] = lambda content: None) -> T:
    """Read, and `check` the indices and shapes before anything else sees them."""
    try:
        with zipfile.ZipFile(source) as archive:
            content = _unpack(kind, archive)
        check(content)
    except OSError as error:
        raise ModelFileError(f"Cannot read {source}: {error.strerror or error}.") from error
    except _Refused as error:
        raise ModelFileError(f"{source} {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, TypeError) as error:
        raise ModelFileError(f"{source} is damaged, or is not a Tabwright file: {error}.") from error
    return content


class _Refused(Exception):
    """A sound file that this release will not open."""


def _pack(content: object, file: IO[bytes], method: int) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def write(name: str, data: bytes) -> None:  # without a date, so equal content gives equal files
            archive.writestr(zipfile.ZipInfo(name), data, method, compresslevel=1)

        def store(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            entry = f"arrays/{len(archive.filelist)}"
            # All first bytes, then all second bytes, and so on: far more compressible than whole numbers.
            write(entry, np.ravel(value).view(np.uint8).reshape(-1, value.itemsize).T.tobytes())
            return _Array(entry, value.dtype.str, value.shape)

        body = msgspec.Raw(msgspec.json.encode(content, enc_hook=store))
        write(INDEX, msgspec.json.encode(_Index(FORMAT, __version__, body)))


def _unpack[T](kind: type[T], archive: zipfile.ZipFile) -> T:
    size = sum(entry.file_size for entry in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise _Refused(f"unpacks to {size / 2**30:.1f} GiB; the limit is {MAX_UNPACKED_BYTES >> 30} GiB.")
    index = msgspec.json.decode(archive.read(INDEX), type=_Index)
    if index.format > FORMAT:
        raise _Refused(
            f"has format {index.format}, written by Tabwright {index.written_by}. "
            f"This release, {__version__}, reads formats up to {FORMAT}: upgrade Tabwright."
        )
    unread = set(archive.namelist())

    def fetch(_: type, stored: Any) -> np.ndarray:
        array = msgspec.convert(stored, _Array)
        unread.remove(array.entry)  # each entry once, or a small file could fill the memory
        planes = np.frombuffer(archive.read(array.entry), np.uint8).reshape(
            np.dtype(array.dtype).itemsize, -1
        )
        return planes.T.copy().view(array.dtype).reshape(array.shape)

    return msgspec.json.decode(index.content, type=kind, dec_hook=fetch)
