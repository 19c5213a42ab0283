"""Run a process on fixed cores, watch its time and memory, and end it together with its children."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_POLL_SECONDS = 0.5  # the watcher shares the job's cores, so it looks seldom


@dataclass(frozen=True)
class Exit:
    status: int | None  # None if it was killed for running out of time
    phase: str
    peak_bytes: int


def available_cores() -> list[int]:
    return (
        sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [*range(psutil.cpu_count())]
    )


def supervise(
    command: Sequence[str | Path], folder: Path, log: Path, cores: int, limits: Mapping[str, float]
) -> Exit:
    """Run `command` in `folder`, giving each phase the seconds in `limits`.

    The process starts in the first phase, and enters a later one by creating a file of that name.
    """
    with log.open("wb") as output:
        process = psutil.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    family = {process}
    try:
        with suppress(AttributeError, psutil.NoSuchProcess):  # macOS cannot pin a process
            process.cpu_affinity(available_cores()[:cores])
        return _watch(process, family, folder, limits)
    finally:
        _kill(process, family)


def _watch(
    process: psutil.Popen, family: set[psutil.Process], folder: Path, limits: Mapping[str, float]
) -> Exit:
    phase, since, peak = next(iter(limits)), time.monotonic(), 0
    while True:
        family.update(_descendants(process))
        peak = max(peak, sum(map(_resident_bytes, family)))
        status = _wait(process)
        reached = [name for name in limits if name == phase or (folder / name).exists()][-1]
        if reached != phase:
            phase, since = reached, time.monotonic()
        if status is not None or time.monotonic() - since > limits[phase]:
            return Exit(status, phase, peak)


def _wait(process: psutil.Popen) -> int | None:
    try:
        return int(process.wait(_POLL_SECONDS))
    except psutil.TimeoutExpired:
        return None


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return process.children(recursive=True)
    except psutil.Error:
        return []


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss if process.is_running() else 0
    except psutil.Error:
        return 0


def _kill(process: psutil.Popen, family: set[psutil.Process]) -> None:
    """The group holds orphans too young to have been seen; the family holds those that left the group."""
    family.update(_descendants(process))
    with suppress(AttributeError, OSError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
