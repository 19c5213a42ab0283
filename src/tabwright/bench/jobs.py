"""Jobs: one framework on one fold of one task, under one constraint."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from tabwright.bench.frameworks import Framework
from tabwright.bench.process import available_cores
from tabwright.bench.tasks import Task
from tabwright.errors import SettingsError

STOPPING_SUFFIXES = {True: "+stop", False: "+nostop"}
_SECONDS = {"h": 3600, "min": 60, "m": 60, "s": 1}


class Constraint(NamedTuple):
    seconds: float
    cores: int

    def __str__(self) -> str:
        hours, rest = divmod(self.seconds, 3600)
        return f"{self.seconds:g}s{self.cores}c" if rest else f"{hours:g}h{self.cores}c"

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """The time and cores in a name such as `60s2c` or AMLB's `4h8c_gp3`; None if it states neither."""
        match = re.match(r"(\d+(?:\.\d+)?)(h|min|m|s)(\d+)c", name)
        return cls(float(match[1]) * _SECONDS[match[2]], int(match[3])) if match else None


def usable_constraint(seconds: str | float, cores: int | None, remote: bool = False) -> Constraint:
    """A constraint that this machine can keep; without a number of cores, all of them.

    A remote job's cores are checked by its worker, and are one unless stated.
    """
    available = (cores or 1) if remote else len(available_cores())
    if cores is not None and cores > available:
        raise SettingsError(f"A job cannot have {cores} cores: {available} are available.")
    with suppress(ValueError):
        if 0 < float(seconds) < math.inf:
            return Constraint(float(seconds), cores or available)
    raise SettingsError(f"A time budget is a positive number of seconds, not {seconds!r}.")


class JobKey(NamedTuple):
    """What identifies a job in a results file."""

    framework: str
    task: str
    fold: int
    constraint: str


@dataclass(frozen=True)
class Job:
    framework: Framework
    task: Task
    fold: int
    constraint: Constraint
    early_stopping: bool
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The framework's name, followed by whatever departs from its defaults."""
        label = self.framework.name
        if self.settings:
            label += f"[{','.join(f'{name}={value}' for name, value in sorted(self.settings.items()))}]"
        if self.early_stopping != bool(self.framework.stops_early):
            label += STOPPING_SUFFIXES[self.early_stopping]
        return label

    @property
    def key(self) -> JobKey:
        return JobKey(self.label, self.task.name, self.fold, str(self.constraint))

    @property
    def params(self) -> dict[str, Any]:
        return {**self.framework.params, **self.settings}


def plan_jobs(
    frameworks: Iterable[Framework],
    tasks: Iterable[Task],
    constraints: Iterable[Constraint],
    *,
    folds: int = 1,
    stopping: Iterable[bool | None] = (None,),
    settings: Mapping[str, Any] | None = None,
) -> list[Job]:
    """Every combination, once. A `stopping` of None, or a framework without the switch, keeps its default."""
    jobs = {}
    for constraint, framework, task, stop in itertools.product(constraints, frameworks, tasks, stopping):
        if stop is None or framework.stops_early is None:
            stop = bool(framework.stops_early)
        for fold in range(min(folds, task.max_folds or folds)):
            job = Job(framework, task, fold, constraint, stop, settings or {})
            jobs[job.key] = job
    return list(jobs.values())
