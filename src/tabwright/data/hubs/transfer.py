"""Requests with time-outs and bounded retries, and downloads that are whole or absent."""

import shutil
from collections.abc import Callable
from pathlib import Path
from time import sleep
from typing import Any

import requests
from rich import progress
from rich.console import Console

from tabwright.data.write import atomic_path
from tabwright.errors import DataError

TIMEOUT_SECONDS = 30.0  # of silence
PAUSES = (1.0, 2.0, 4.0)  # before each retry
LONGEST_PAUSE = 30.0  # whatever the server asks for
PASSING = (408, 429, 500, 502, 503, 504)


class Unreachable(DataError):
    """The service gave no usable answer, however often it was asked."""


class Refused(DataError):
    """The service answered with an error that asking again will not mend."""

    def __init__(self, name: str, status: int) -> None:
        super().__init__(f"Cannot fetch {name}: the server answered with status {status}.")
        self.status = status


class _Timed(requests.adapters.HTTPAdapter):
    def send(self, request: Any, *arguments: Any, **options: Any) -> requests.Response:
        return super().send(request, *arguments, **{**options, "timeout": TIMEOUT_SECONDS})


def with_timeouts(session: requests.Session) -> requests.Session:
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Timed())
    return session


def persist[T](name: str, attempt: Callable[[], T]) -> T:
    """Errors are told in our own words, and not chained: the client's quote addresses that hold secrets."""
    for pause in (*PAUSES, None):
        try:
            return attempt()
        except requests.HTTPError as error:
            assert error.response is not None
            if (status := _status(error.response)) not in PASSING:
                raise Refused(name, status) from None
            cause = (
                "the server asks for fewer requests" if status == 429 else f"the server fails with {status}"
            )
            asked = error.response.headers.get("Retry-After", "")
            wait = min(float(asked), LONGEST_PAUSE) if asked.isdigit() else pause
        except requests.RequestException as error:
            cause, wait = _cause(error), pause
        except DataError:
            raise
        except ValueError:  # a page in place of JSON, or a header that cannot be sent
            hint = "Check the proxy, and that no credential holds a line break"
            raise Unreachable(
                f"Cannot fetch {name}: the request or its answer is malformed. {hint}."
            ) from None
        if pause is not None:
            sleep(wait or 0)
    raise Unreachable(f"Cannot fetch {name}: {cause}. It was tried {len(PAUSES) + 1} times.")


def download(name: str, request: Callable[[], requests.Response], path: Path) -> None:
    def attempt() -> None:
        with request() as response:
            response.raise_for_status()
            _save(name, response, draft)

    with atomic_path(path) as draft:
        persist(name, attempt)


def require_room(name: str, size: int, folder: Path) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise DataError(f"{name} takes {size / 1e9:,.1f} GB, and {folder} has {free / 1e9:,.1f} GB free.")


def _save(name: str, response: requests.Response, path: Path) -> None:
    size, console = int(response.headers.get("Content-Length") or 0), Console(stderr=True)
    require_room(name, size, path.parent)
    label = progress.TextColumn("{task.description}", markup=False)
    columns = (label, progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    shown = console.is_terminal or console.is_jupyter
    with progress.Progress(*columns, console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task(name, total=size or None)
        with path.open("wb") as file:
            for block in response.iter_content(1 << 18):
                bar.advance(task, file.write(block))


def _status(response: requests.Response) -> int:
    """Kaggle may put an error's code in the body of a 200."""
    return response.json()["code"] if response.ok else response.status_code


def _cause(error: requests.RequestException) -> str:
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return f"the server was silent for {TIMEOUT_SECONDS:g} s"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut short"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made"
    return "the server cannot be reached"
