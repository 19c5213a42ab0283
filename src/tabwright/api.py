"""`tabwright.fit`. It imports little, so that workers start before anything else takes time."""

import time
from contextlib import closing
from typing import Any

from tabwright.common.extras import require_extra
from tabwright.common.machine import usable_cores
from tabwright.errors import SettingsError, warn
from tabwright.settings import Settings
from tabwright.workers.executors import Executor, LocalExecutor
lazy from tabwright.fitting import fit_on
lazy from tabwright.runs.precedent import inherited
lazy from tabwright.runs.run import Run
lazy from tabwright.runs.summary import print_summary
lazy from tabwright.workers.cluster import ClusterExecutor


def fit(data: Any, target: Any = None, **settings: Any) -> Run:
    """Find the best model of the column `target` that the time allows.

    `data` is a path, a data frame or an array. The settings are the fields of `tabwright.Settings`;
    the commonest are `time_budget`, `metric`, `task` and `out`.
    """
    started = time.time()
    target, checked = completed(target, settings)
    run = fit_with(data, target, checked, started)
    if checked.verbose:
        print_summary(run)
    else:
        for message in run.record.warnings:
            warn(message)
    if not run.passed:
        warn(run.gate_failure)
    return run


def completed(target: Any, given: dict[str, Any]) -> tuple[Any, Settings]:
    """The target and the checked settings, with what a run `like` another inherits."""
    if given.get("like") is not None:
        target, given = inherited(target, given)
    if target is None:
        raise SettingsError("Name the column to predict, with --target or target=.")
    return target, Settings.of(given)


def fit_with(data: Any, target: Any, settings: Settings, started: float) -> Run:
    """A run whose clock began at `started`, a `time.time()`."""
    cores = usable_cores(settings.cores)
    with closing(_executor(settings, cores)) as executor:
        return fit_on(executor, cores, data, target, settings, started)


def _executor(settings: Settings, cores: int) -> Executor:
    if settings.cluster is None:
        return LocalExecutor(cores)
    require_extra("dask")
    return ClusterExecutor(settings.cluster, settings.cores)
