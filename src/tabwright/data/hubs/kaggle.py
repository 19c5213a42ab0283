"""Kaggle's datasets, through `kagglesdk`, the client under Kaggle's own tools."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from kagglesdk import KaggleClient
from kagglesdk.datasets.types import dataset_api_service as api

from tabwright.common.machine import cache_folder
from tabwright.data.hubs.transfer import Refused, Unreachable, download, persist, with_timeouts
from tabwright.data.hubs.unpacking import unpack_table
from tabwright.errors import DataError, SettingsError, warn

_NAME = re.compile(r"(\w[\w.-]*)/(\w[\w.-]*)(?:/(.+))?", re.ASCII)
_SIGN_IN = "Put a token from kaggle.com/settings in KAGGLE_API_TOKEN or in ~/.kaggle/access_token."
_REFUSALS = {
    401: f"Kaggle did not accept the credentials. {_SIGN_IN}",
    403: f"Kaggle refused: it does not exist, is private, or has terms to accept on its page. {_SIGN_IN}",
    404: "Kaggle has no such dataset or file. `tabwright datasets search` finds names.",
}


def fetch(reference: str) -> Path:
    """The newest version. If Kaggle cannot be reached, the newest in the cache."""
    name = f"kaggle:{reference}"
    if not (match := _NAME.fullmatch(reference)):
        raise SettingsError(
            f"A Kaggle table is named kaggle:owner/dataset or kaggle:owner/dataset/file, not {name}."
        )
    owner, dataset, file = match.groups()
    home, table = cache_folder("kaggle", owner, dataset), quote(f"table-{file or ''}", safe="")
    with _service(name) as service:
        try:
            about = _request(api.ApiGetDatasetRequest, owner_slug=owner, dataset_slug=dataset)
            version = persist(name, partial(service.get_dataset, about)).current_version_number
        except Unreachable as error:
            return _cached(home, table, error)
        path = home / str(version) / table
        if not path.exists():
            wanted = {"file_name": file, "dataset_version_number": version or None}
            request = _request(
                api.ApiDownloadDatasetRequest, owner_slug=owner, dataset_slug=dataset, **wanted
            )
            _download_table(name, partial(service.download_dataset, request), file, path)
    return path


def search(words: str, max_bytes: int | None, limit: int) -> pd.DataFrame:
    """In Kaggle's order. Pages are asked for until there are enough rows, or a page brings nothing new."""
    found: dict[str, Any] = {}
    request = _request(api.ApiListDatasetsRequest, search=words, max_size=max_bytes, page=1)
    with _service("the search") as service:
        while len(found) < limit:
            page = persist("the search", partial(service.list_datasets, request))
            new = {dataset.ref: dataset for dataset in page.datasets or () if dataset.ref not in found}
            found |= new
            if not new or (request.page_token and not page.next_page_token):
                break
            request.page, request.page_token = request.page + 1, page.next_page_token or None
    rows = [
        (f"kaggle:{d.ref}", d.title, d.total_bytes, d.download_count, d.license_name) for d in found.values()
    ]
    return pd.DataFrame(rows[:limit], columns=["name", "title", "bytes", "downloads", "licence"])


@contextmanager
def _service(name: str) -> Iterator[Any]:
    """The client finds tokens and kaggle.json by itself, but not these two variables. It sets no time-out."""
    with KaggleClient(
        username=os.environ.get("KAGGLE_USERNAME"), password=os.environ.get("KAGGLE_KEY")
    ) as client:
        with_timeouts(client.http_client()._session)
        try:
            yield client.datasets.dataset_api_client
        except Refused as error:
            if error.status not in _REFUSALS:
                raise
            raise DataError(f"Cannot fetch {name}: {_REFUSALS[error.status]}") from None


def _request(kind: type, **values: Any) -> Any:
    request = kind()
    for name, value in values.items():
        setattr(request, name, value)
    return request


def _download_table(name: str, request: Any, file: str | None, path: Path) -> None:
    """A whole dataset's archive stays if it holds several tables, so that naming one fetches nothing more."""
    archive = path.with_name("archive.zip")
    if file and not archive.exists():  # one file, which Kaggle may or may not zip
        archive = path.with_name(f"packed-{path.name}")
    if not archive.exists():
        download(name, request, archive)
    try:
        unpack_table(name, archive, file, path)
    except (zipfile.BadZipFile, zlib.error) as error:
        archive.unlink()
        raise DataError(f"The download of {name} is damaged: {error}. Try again.") from None
    if archive.name != "archive.zip" or not file:
        archive.unlink(missing_ok=True)
    for older in set(path.parent.parent.iterdir()) - {path.parent}:
        shutil.rmtree(older, ignore_errors=True)


def _cached(home: Path, table: str, error: Unreachable) -> Path:
    if not (versions := [folder for folder in home.glob("*") if (folder / table).exists()]):
        raise error
    newest = max(versions, key=lambda folder: int(folder.name))
    warn(f"{error} Version {newest.name} from the cache is used.")
    return newest / table
