"""The steps of a fit, from the user's table to a judged, reported and tracked run."""

import time
from contextlib import ExitStack
from typing import Any

import pyarrow
from threadpoolctl import threadpool_limits

from tabwright.common.extras import is_named
from tabwright.data import read_table
from tabwright.runs.engine import Engine
from tabwright.runs.gate import Gate
from tabwright.runs.progress import Progress
from tabwright.runs.reporting import Reporter
from tabwright.runs.run import Run, claim_folder
from tabwright.search.intake import take_in
from tabwright.settings import Settings
from tabwright.tracking.tracker import Tracker
from tabwright.workers.executors import Executor


def fit_on(executor: Executor, cores: int, data: Any, target: Any, settings: Settings, started: float) -> Run:
    with ExitStack() as stack:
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
