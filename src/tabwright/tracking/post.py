"""The run's end of the line to the courier.

MLflow takes seconds to import and minutes to give up on a server, so it lives in a process of its own.
Sending never blocks, and the wait at the end is bounded.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec

from tabwright.common.extras import require_extra
from tabwright.common.redaction import redacted
from tabwright.errors import SettingsError
from tabwright.settings import TrackSettings
from tabwright.tracking.messages import Destination, Message, Receipt
from tabwright.workers.executors import child_environment

SILENCE_SECONDS = 10.0
LINGER_SECONDS = 20.0
LOCAL_STORE = "mlflow.db"
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}


def tracking_uri(track: bool | str | os.PathLike[str]) -> str:
    if track is True or track == "true":
        return os.environ.get("MLFLOW_TRACKING_URI") or tracking_uri(LOCAL_STORE)
    text = str(track)
    if "://" in text or text == "databricks":
        return text
    if text.endswith((".db", ".sqlite")):
        return f"sqlite:///{Path(text).expanduser().resolve().as_posix()}"
    raise SettingsError(
        f"track must be an address such as http://localhost:5000, or a .db file, not {redacted(text)!r}."
    )


class Post:
    def __init__(self, settings: TrackSettings) -> None:
        self.uri = tracking_uri(settings.track or True)
        self.address = redacted(self.uri)
        require_extra("mlflow")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tabwright.tracking.courier"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment() | QUIET,
            start_new_session=True,  # Ctrl-C ends the search, whose model is still to be logged
        )
        self._writer = ThreadPoolExecutor(1)
        self.send(Destination(self.uri, settings.experiment, SILENCE_SECONDS, LINGER_SECONDS))

    def send(self, message: Message | Destination) -> None:
        self._writer.submit(self._write, msgspec.json.encode(message) + b"\n")

    def close(self) -> Receipt:
        """Wait for the courier, which gives up by itself once its input has ended."""
        try:
            self._writer.shutdown()
            return msgspec.json.decode(self._process.communicate()[0], type=Receipt)
        except msgspec.DecodeError:
            return Receipt(problem=f"the process that logs died with status {self._process.returncode}")
        except KeyboardInterrupt:
            return Receipt(problem="it was interrupted")
        finally:
            self.abort()

    def abort(self) -> None:
        self._process.kill()
        self._writer.shutdown()
        with suppress(OSError), self._process:  # leaving it closes the pipes
            pass

    def _write(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # the courier has given up, and its receipt says why
            self._process.stdin.write(line)
            self._process.stdin.flush()
