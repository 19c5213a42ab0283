"""Run one job in its own process, and turn what it leaves into a row of results."""

import json
import re
import shutil
import time
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
lazy from llvmlite.binding import get_host_cpu_name

import tabwright
from tabwright.bench.environments import interpreter
from tabwright.bench.jobs import Job
from tabwright.bench.process import Exit, supervise
from tabwright.bench.scores import RESULT_METRICS, SKLEARN_METRICS, score

WORKER = Path(__file__).parent / "worker"
STARTUP_SECONDS = 30.0  # what a fit may spend on starting its own workers, on top of twice its budget
_UNTIMED_SECONDS = 600.0  # imports before the fit and predictions after it are only kept from hanging


def job_folder(job: Job, work: Path) -> Path:
    """Where the job's log and test predictions are kept."""
    parts = (job.label, str(job.constraint), f"{job.task.name}-{job.fold}")
    return work.joinpath(*(re.sub(r"[^\w.+=,\[\]-]|^\.", "_", part) for part in parts))


def execute(job: Job, work: Path, startup: float = STARTUP_SECONDS) -> dict[str, Any]:
    """The job's row. A framework's failure is a result too: its cause is in `info`."""
    folder = job_folder(job, work).resolve()
    scratch = folder / "scratch"
    shutil.rmtree(folder, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        truth, facts = _write_inputs(job, scratch)
        outcome = _run_worker(job, scratch, startup)
        if (scratch / "predictions.parquet").exists():
            predictions = pd.read_parquet(scratch / "predictions.parquet")
            outcome |= _score_and_keep(job, truth, predictions, folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return _identity(job) | facts | outcome


def _identity(job: Job) -> dict[str, Any]:
    return job.key._asdict() | {
        "id": job.task.id,
        "type": job.task.type,
        "metric": RESULT_METRICS[job.task.type],
        "mode": "local",
        "params": json.dumps(job.params) if job.params else "",
        "app_version": tabwright.__version__,
        "utc": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"),
        "seed": job.fold,
        "early_stopping": job.early_stopping,
        "processor": processor(),
    }


@cache
def processor() -> str:
    """The design as the compiler knows it, such as `znver3`: virtual machines hide the model's name."""
    return get_host_cpu_name()


def _write_inputs(job: Job, scratch: Path) -> tuple[pd.Series, dict[str, Any]]:
    """Returns the test rows' target, which the framework never sees, and the size of the table."""
    task = job.task
    frame = task.load()
    facts: dict[str, Any] = {"rows": len(frame), "features": frame.shape[1] - 1}
    if task.type != "regression":
        frame = frame.assign(**{task.target: pd.factorize(frame[task.target], sort=True)[0]})
        counts = frame[task.target].value_counts()
        facts |= {"classes": len(counts), "imbalance": counts.max() / counts.min()}
    # pandas 2 reads pandas 3's `str` columns as a type that frameworks do not expect.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("string").columns, object))
    train, test = task.split(frame, task.target, task.type, job.fold)
    train.to_parquet(scratch / "train.parquet", index=False)
    test.drop(columns=task.target).to_parquet(scratch / "test.parquet", index=False)
    description = {
        "adapter": str(job.framework.adapter),
        "requirements": job.framework.requirements,
        "target": task.target,
        "task": task.type,
        "classes": facts.get("classes"),
        "metric": SKLEARN_METRICS[task.type],
        "seconds": job.constraint.seconds,
        "cores": job.constraint.cores,
        "seed": job.fold,
        "early_stopping": job.early_stopping,
        "params": job.params,
    }
    (scratch / "job.json").write_text(json.dumps(description), encoding="utf-8")
    return test[task.target], facts


def _run_worker(job: Job, scratch: Path, startup: float) -> dict[str, Any]:
    seconds, cores = job.constraint
    limits = {
        "import": _UNTIMED_SECONDS,
        "fit": 2 * seconds + startup,
        "predict": max(_UNTIMED_SECONDS, seconds),
    }
    command = (interpreter(job.framework), "-u", WORKER)
    start = time.perf_counter()
    ended = supervise(command, scratch, scratch.parent / "log.txt", cores, limits)
    outcome: dict[str, Any] = {
        "duration": time.perf_counter() - start,
        "peak_memory_mb": ended.peak_bytes / 1e6,
    }
    if (scratch / "outcome.json").exists():
        outcome |= json.loads((scratch / "outcome.json").read_text(encoding="utf-8"))
    if "training_duration" in outcome:
        outcome["overrun_s"] = max(0.0, outcome["training_duration"] - seconds)
    if ended.status != 0:
        cause = outcome.get("info") or _cause(ended, limits[ended.phase])
        outcome["info"] = " ".join(cause.replace(str(scratch), ".").split())[:200]
    return outcome


def _cause(ended: Exit, limit: float) -> str:
    if ended.status is None:
        return f"Timeout: killed after {limit:g} s in {ended.phase}"
    return f"Crash: exit status {ended.status} in {ended.phase}"


def _score_and_keep(job: Job, truth: pd.Series, predictions: pd.DataFrame, folder: Path) -> dict[str, Any]:
    try:
        scores = score(job.task.type, truth, predictions)
    except ValueError as error:
        return {"info": f"Unusable predictions: {str(error).splitlines()[0]}"}
    predictions.set_axis(truth.index).assign(truth=truth).to_parquet(folder / "predictions.parquet")
    return dict(scores)
