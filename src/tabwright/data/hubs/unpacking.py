"""Taking one table out of a stranger's archive. No name in it is ever used as a path."""

import re
import shutil
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath

from tabwright.data.hubs.transfer import require_room
from tabwright.data.labels import listing
from tabwright.data.write import atomic_path
from tabwright.errors import DataError, suggestion

_TABLE = re.compile(r".*\.(csv|tsv|parquet|pq|xls[xb]?|ods|jsonl?)(\.(gz|bz2|xz|zst|zip))?", re.IGNORECASE)
_ZIP_FORMATS = (".xlsx", ".xlsb", ".ods", ".zip")


def unpack_table(name: str, download: Path, file: str | None, path: Path) -> None:
    """Put at `path` the named file, or the archive's only table. A named file may have come as it is."""
    if file and not zipfile.is_zipfile(download):
        download.replace(path)
        return
    with zipfile.ZipFile(download) as archive:
        entries = _entries(name, archive)
        own = file and next((entry for entry in (file, PurePosixPath(file).name) if entry in entries), None)
        if own or not (file and file.lower().endswith(_ZIP_FORMATS) and download.name != "archive.zip"):
            entry = archive.getinfo(own or _only_table(name, entries, file))
            require_room(name, entry.file_size, download.parent)
            with atomic_path(path) as draft, draft.open("wb") as target, archive.open(entry) as source:
                shutil.copyfileobj(source, target)
            return
    download.replace(path)


def _entries(name: str, archive: zipfile.ZipFile) -> list[str]:
    for entry in archive.namelist():
        if PureWindowsPath(entry).anchor or ".." in PureWindowsPath(entry).parts:  # it knows both slashes
            raise DataError(
                f"The archive of {name} is refused: its entry {entry!r} points outside its folder."
            )
    return [entry for entry in archive.namelist() if not entry.endswith("/") and "__MACOSX" not in entry]


def _only_table(name: str, entries: list[str], file: str | None) -> str:
    if file:
        raise DataError(f"There is no {name}.{suggestion(file, entries)} The files are {listing(entries)}.")
    tables = [entry for entry in entries if _TABLE.fullmatch(entry)] or entries
    if len(tables) != 1:
        raise DataError(f"{name} holds {len(tables)} files: {listing(tables)}. Name one, as in {name}/FILE.")
    return tables[0]
