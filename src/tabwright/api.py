"""`tabwright.fit`. It imports little, so that workers start before anything else takes time."""

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from tabwright.common.extras import is_named, require_extra
from tabwright.common.machine import usable_cores
from tabwright.errors import SettingsError, warn
from tabwright.settings import Settings
from tabwright.workers.executors import Executor, LocalExecutor

if TYPE_CHECKING:
    from tabwright.runs.run import Run


def fit(data: Any, target: Any = None, **settings: Any) -> "Run":
    """Find the best model of the column `target` that the time allows.

    `data` is a path, a data frame or an array. The settings are the fields of `tabwright.Settings`;
    the commonest are `time_budget`, `metric`, `task` and `out`.
    """
    started = time.time()
    target, checked = completed(target, settings)
    run = fit_with(data, target, checked, started)
    if checked.verbose:
        from tabwright.runs.summary import print_summary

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
        from tabwright.runs.precedent import inherited

        target, given = inherited(target, given)
    if target is None:
        raise SettingsError("Name the column to predict, with --target or target=.")
    return target, Settings.of(given)


def fit_with(data: Any, target: Any, settings: Settings, started: float) -> "Run":
    """A run whose clock began at `started`, a `time.time()`."""
    cores = usable_cores(settings.cores)
    with ExitStack() as stack:
        executor = _executor(settings, cores)
        stack.callback(executor.close)

        import pyarrow
        from threadpoolctl import threadpool_limits

        from tabwright.data import read_table
        from tabwright.runs.engine import Engine
        from tabwright.runs.gate import Gate
        from tabwright.runs.progress import Progress
        from tabwright.runs.reporting import Reporter
        from tabwright.runs.run import claim_folder
        from tabwright.search.intake import take_in
        from tabwright.tracking.tracker import Tracker

        stack.enter_context(threadpool_limits(1))
        stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
        pyarrow.set_cpu_count(cores)
        folder = (
            None
            if settings.out is None
            else claim_folder(settings.out, settings.overwrite or settings.resume)
        )
        if tracker := Tracker(settings) if settings.track else None:
            stack.callback(tracker.close)
        if is_named(data):  # the download is not charged to the budget
            asked, data = time.time(), read_table(data, settings.read_options())
            started += time.time() - asked
        gate = Gate(settings)
        engine = Engine(take_in(data, target, settings, gate.hold_back), settings, started, executor)
        reporter = Reporter(engine.table, settings)
        observers = [observer for observer in (Progress() if settings.verbose else None, tracker) if observer]
        run = reporter.finish(gate.judged(engine.run(folder, observers), folder), folder)
        return tracker.deliver(run, folder) if tracker else run


def _executor(settings: Settings, cores: int) -> Executor:
    if settings.cluster is None:
        return LocalExecutor(cores)
    require_extra("dask")
    from tabwright.workers.cluster import ClusterExecutor

    return ClusterExecutor(settings.cluster, settings.cores)
