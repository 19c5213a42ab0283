"""The courier's main program: messages arrive on standard input, and a receipt leaves on the output."""

import itertools
import math
import os
import queue
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from tabwright.common.redaction import redacted
from tabwright.tracking.messages import Batch, Child, Closing, Destination, Message, Opening, Receipt
lazy from tabwright.tracking.store import Store

WORK_SECONDS = 120.0  # for what is done on this machine: importing MLflow, or making a local store
SLOWEST_UPLOAD = 100_000  # bytes a second
ORDER = (Opening, Batch, Closing, Child)  # behind a slow tracker, the model goes before waiting trials


class Courier:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what MLflow prints must not mix with the receipt
        self._inbox: queue.PriorityQueue[tuple[int, int, Message | None]] = queue.PriorityQueue()
        self._receipt = Receipt()
        self._due = math.inf  # when the step in hand counts as unanswered
        self._last_call = math.inf  # when waiting trials are dropped
        self._leaving = threading.Lock()

    def run(self) -> NoReturn:
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self._deliver()
        except Exception as error:
            self._leave(_cause(error))
        self._leave("")

    def _deliver(self) -> None:
        self._allow(WORK_SECONDS)
        store, dropped = Store(self._destination), 0
        silence = WORK_SECONDS if store.is_local else self._destination.silence
        self._allow(silence)
        store.connect()
        while message := self._next():
            if isinstance(message, Child) and time.monotonic() > self._last_call:
                dropped += 1
                continue
            self._allow(silence + _upload_seconds(message, silence))
            store.log(message)
            self._receipt = store.receipt
            if isinstance(message, Closing):
                self._last_call = time.monotonic() + self._destination.linger
        self._allow(silence)
        store.finish()
        if dropped:
            raise TimeoutError(f"it was too slow for the last {dropped} trials")

    def _next(self) -> Message | None:
        self._allow(math.inf)
        return self._inbox.get()[2]

    def _allow(self, seconds: float) -> None:
        self._due = time.monotonic() + seconds

    def _listen(self) -> None:
        """While the run lasts, a tracker may take its time, or come back. Afterwards, it may not."""
        decoder, count = msgspec.json.Decoder(Message), itertools.count()
        try:
            for message in map(decoder.decode, sys.stdin.buffer):
                self._inbox.put((ORDER.index(type(message)), next(count), message))
        finally:
            self._last_call = time.monotonic() + self._destination.linger
            self._inbox.put((len(ORDER), 0, None))
            while time.monotonic() < self._due:
                time.sleep(0.05)
            self._leave(f"it did not answer for {self._destination.silence:g} s")

    def _leave(self, problem: str) -> NoReturn:
        with self._leaving:
            try:
                self._output.write(msgspec.json.encode(replace(self._receipt, problem=problem)))
                self._output.flush()
            finally:
                os._exit(0)


def _cause(error: Exception) -> str:
    text = " ".join(redacted(error).split())
    unreachable = any(sign in text for sign in ("NewConnectionError", "NameResolutionError"))
    return "it cannot be reached" if unreachable else text[:300].rstrip(".") or type(error).__name__


def _upload_seconds(message: Message, silence: float) -> float:
    """Logging a model takes some thirty requests, and the model goes twice: alone, and as a pyfunc."""
    if not isinstance(message, Closing):
        return 0.0
    size = sum(Path(file).stat().st_size for file in message.files)
    return 2 * silence + 2 * size / SLOWEST_UPLOAD


if __name__ == "__main__":
    Courier(msgspec.json.decode(sys.stdin.buffer.readline(), type=Destination)).run()
