"""An executor on Dask. Each Dask worker hosts a local pool, so tasks run just as they do on one machine."""

import io
import pickle
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker
lazy import joblib

from tabwright import __version__
from tabwright.common.redaction import redacted
from tabwright.errors import SettingsError, TabwrightError, warn
from tabwright.workers.executors import ExecutorLost, TaskError, call_pickled
from tabwright.workers.station import Cargo, Janitor, Station, clear, run_at_station, survey

CONNECT_SECONDS = 10.0
CLOSING_SECONDS = 1.0  # a worker that does not answer must not hold up the model
MOST_SKEW = 0.5  # seconds between clocks; deadlines are times of day


class ClusterExecutor:
    """One slot for each thread of the workers that are there at the start, up to `most_slots`."""

    def __init__(self, cluster: Any, most_slots: int | None = None) -> None:
        if not isinstance(cluster, str | Client):
            raise SettingsError(f"cluster must be an address or a Dask client, not {cluster!r:.80}.")
        self._name = f"tabwright-{secrets.token_hex(4)}"
        self._own = isinstance(cluster, str)  # the user's own client stays open
        self._title = f"The cluster at {redacted(cluster)}" if self._own else "The cluster"
        self._running: dict[Future, Any] = {}
        self._closer = threading.Thread(target=self._leave, daemon=True)
        with self._reaching():
            self._client: Any = (
                Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False) if self._own else cluster
            )
        try:
            with self._reaching():
                self._settle(most_slots)
        except BaseException:
            self.close()
            raise

    def share[T](self, shared: T) -> T:
        file = io.BytesIO()
        joblib.dump(shared, file)
        with self._reaching():
            self._client.register_plugin(Cargo(self._name, file.getvalue()))
        return shared

    def submit(self, task: Callable[[Any], Any]) -> Future:
        if self._client.status != "running":
            raise ExecutorLost("the cluster was lost")
        # As bytes, so that neither the scheduler nor the Dask worker imports what the task needs.
        sealed = pickle.dumps(partial(call_pickled, pickle.dumps(task)))
        key = f"tabwright-{secrets.token_hex(8)}"
        future: Future = Future()
        remote = self._running[future] = self._client.submit(run_at_station, self._name, sealed, key=key)
        threading.Thread(target=self._await, args=(remote, future), daemon=True).start()
        return future

    def abandon(self, future: Future) -> None:
        """Dask cancels a task that nobody waits for, and then the station kills its process."""
        if remote := self._running.pop(future, None):
            remote.release()

    def close(self) -> None:
        if self._closer.ident is None:
            for future in list(self._running):
                self.abandon(future)
            self._closer.start()
        self._closer.join(CLOSING_SECONDS)

    def _settle(self, most_slots: int | None) -> None:
        self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        before = time.time()
        workers = list(self._client.run(survey).values())
        after = time.time()
        if other := {worker.version for worker in workers} - {__version__}:
            raise TabwrightError(f"A worker has Tabwright {other.pop()}, and this machine has {__version__}.")
        if (skew := max(max(before - w.clock, w.clock - after) for w in workers)) > MOST_SKEW:
            message = f"A worker's clock is {skew:.1f} s off, so it will misjudge deadlines."
            warn(message)
        threads = sum(worker.threads for worker in workers)
        self.slots = min(threads, most_slots or threads)
        self.slot_bytes: float = min(worker.slot_bytes for worker in workers)
        self._client.register_plugin(Janitor(self._name, self._client.id))
        self._client.register_plugin(Station(self._name))

    def _await(self, remote: Any, future: Future) -> None:
        try:
            succeeded, reply = remote.result()
            if not succeeded:
                raise TaskError(reply)
            future.set_result(pickle.loads(reply))
        except KilledWorker:
            future.set_exception(TaskError("every worker that took it died"))
        except (Exception, CancelledError) as error:
            future.set_exception(
                error if isinstance(error, TaskError) else TaskError(f"the cluster lost it: {error}")
            )
        finally:
            self.abandon(future)

    def _leave(self) -> None:
        with suppress(Exception):  # if the scheduler is out of reach, its janitor cleans up
            if self._client.status == "running":
                self._client.run_on_scheduler(clear, self._name)
        if self._own:
            self._client.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise TabwrightError(
                f"The scheduler and every worker need Tabwright installed: {error}."
            ) from error
        except (OSError, ValueError, RuntimeError) as error:
            raise TabwrightError(f"{self._title} cannot be used: {redacted(error)}") from error
