"""`tabwright.fit`. It imports little, so that workers start before anything else takes time."""

import time
import warnings
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from tabwright.errors import TabwrightWarning
from tabwright.machine import usable_cores
from tabwright.search.executors import LocalExecutor
from tabwright.settings import Settings

if TYPE_CHECKING:
    from tabwright.run import Run


def fit(data: Any, target: Any, **settings: Any) -> "Run":
    """Find the best model of the column `target` that the time allows.

    `data` is a path, a data frame or an array. The settings are the fields of `tabwright.Settings`;
    the commonest are `time_budget`, `metric`, `task` and `out`.
    """
    started = time.time()
    checked = Settings.of(settings)
    run = fit_with(data, target, checked, started)
    if checked.verbose:
        from tabwright.summary import print_summary

        print_summary(run)
    else:
        for message in run.record.warnings:
            warnings.warn(message, TabwrightWarning, stacklevel=2)
    return run


def fit_with(data: Any, target: Any, settings: Settings, started: float) -> "Run":
    """A run whose clock began at `started`, a `time.time()`."""
    cores = usable_cores(settings.cores)
    with ExitStack() as stack:
        executor = LocalExecutor(cores)
        stack.callback(executor.close)

        import pyarrow
        from threadpoolctl import threadpool_limits

        from tabwright.engine import Engine
        from tabwright.intake import take_in
        from tabwright.progress import Progress
        from tabwright.reporting import Reporter
        from tabwright.run import claim_folder

        stack.enter_context(threadpool_limits(1))
        stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
        pyarrow.set_cpu_count(cores)
        folder = (
            None
            if settings.out is None
            else claim_folder(settings.out, settings.overwrite or settings.resume)
        )
        intake = take_in(data, target, settings)
        engine, reporter = Engine(intake, settings, started, executor), Reporter(intake, settings)
        return reporter.finish(engine.run(folder, [Progress()] if settings.verbose else []), folder)
