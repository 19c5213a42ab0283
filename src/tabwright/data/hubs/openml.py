"""OpenML's datasets. Its client describes and parses them; it has no time-out, so we fetch the bytes."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError

import openml
import pandas as pd
import requests

from tabwright.common.machine import cache_folder
from tabwright.common.redaction import redacted
from tabwright.data.hubs import transfer
from tabwright.data.write import write_table
from tabwright.errors import DataError, SettingsError


def fetch(number: str) -> Path:
    """A dataset never changes under its number, so one that is in the cache needs no request."""
    name = f"openml:{number}"
    if not (number.isascii() and number.isdigit()):
        raise SettingsError(f"An OpenML table is named by its dataset's number, as in openml:61, not {name}.")
    server = urlsplit(openml.config.server)
    path = cache_folder("openml", server.hostname or "", f"{int(number)}.parquet")
    if not path.exists():
        with fetching(name), tempfile.TemporaryDirectory(prefix="tabwright-") as scratch:
            dataset = _describe(int(number))
            _download(name, dataset, Path(scratch))
            write_table(frame_of(dataset), path)
    return path


def frame_of(dataset: Any) -> pd.DataFrame:
    """Without the row ids and the columns that OpenML marks to be ignored."""
    frame = dataset.get_data()[0]
    sparse = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.SparseDtype)]
    return frame.assign(**{name: frame[name].sparse.to_dense() for name in sparse}).reset_index(drop=True)


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """The client's errors quote addresses, which may hold the API key."""
    try:
        yield
    except (openml.exceptions.PyOpenMLError, OSError, ExpatError, NotImplementedError) as error:
        cause = redacted(error).replace(openml.config.apikey or "\0", "...")
        raise DataError(f"Cannot fetch {name}: {' '.join(cause.split())[:300]}") from None


def _describe(number: int) -> Any:
    """In a thread that can be left behind. The client retries by itself."""
    answer: Future = Future()

    def ask() -> None:
        try:
            answer.set_result(openml.datasets.get_dataset(number, download_data=False))
        except Exception as error:
            answer.set_exception(error)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(seconds := 2 * transfer.TIMEOUT_SECONDS)
    if not answer.done():
        raise TimeoutError(f"the server gave no answer in {seconds:g} s.")
    return answer.result()


def _download(name: str, dataset: Any, folder: Path) -> None:
    """Parquet where there is one, and otherwise ARFF."""
    with transfer.with_timeouts(requests.Session()) as session:
        get = partial(session.get, stream=True)
        if dataset._parquet_url and "sparse" not in dataset.format.lower():
            with suppress(transfer.Refused, transfer.Unreachable):
                transfer.download(name, partial(get, dataset._parquet_url), folder / "dataset.pq")
                dataset.data_file = dataset.parquet_file = str(folder / "dataset.pq")
                return
        path, own_server = folder / "dataset.arff", _site(dataset.url) == _site(openml.config.server)
        key = {"api_key": openml.config.apikey or None} if own_server else {}
        transfer.download(name, partial(get, dataset.url, params=key), path)
    with path.open("rb") as file:
        if dataset.md5_checksum not in (None, hashlib.file_digest(file, "md5").hexdigest()):
            raise DataError(f"The download of {name} is damaged: its checksum is not OpenML's. Try again.")
    dataset.data_file = str(path)


def _site(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.removeprefix("www.").removeprefix("api.")
