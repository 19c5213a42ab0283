"""Messages, as calls to MLflow."""

import os
import re
import tempfile
import time
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import mlflow
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema
from msgspec.structs import replace

from tabwright.common.redaction import redacted
from tabwright.common.wheel import WHEEL_NAME, wheel_bytes
from tabwright.tracking.messages import (
    MODEL_TAG,
    Batch,
    Child,
    Closing,
    Destination,
    Entry,
    Message,
    Opening,
    Receipt,
)
from tabwright.tracking.source import source_tags

EXPERIMENT = "tabwright"
RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"
KIND_TAG = "tabwright.kind"
FOR_TRAINING = {"mlflow.experimentKind": "custom_model_development"}  # or its pages open on language models
LONGEST_VALUE = 5000


class Store:
    def __init__(self, destination: Destination) -> None:
        self._uri, self._name = destination.uri, destination.experiment
        self.is_local = self._uri.startswith("sqlite:")
        self.receipt = Receipt()
        self._run, self._status = "", "FAILED"
        mlflow.set_tracking_uri(self._uri)

    def connect(self) -> None:
        """An address that is wrong from the start is told at once. Later, MLflow retries for minutes."""
        usual = os.environ.get(RETRIES, "7")
        os.environ[RETRIES] = "1"
        self._client = mlflow.MlflowClient()
        self._experiment = self._find_experiment()
        os.environ[RETRIES] = usual

    def log(self, message: Message) -> None:
        match message:
            case Opening():
                source = source_tags()
                self._adopt(self._create(message.name + _revision(source), "fit", message.started, source))
                self._write(self._run, message.entry)
            case Child():
                self._log_trial(message)
            case Closing():
                self._write(self._run, message.entry)
                self._upload(message.files, message.columns)
                self._status = "FINISHED"
            case Batch():
                self._log_batch(message)
                self._status = "FINISHED"

    def finish(self) -> None:
        if self._run:
            self._client.set_terminated(self._run, self._status)

    def _find_experiment(self) -> str:
        name = self._name or os.environ.get("MLFLOW_EXPERIMENT_NAME")
        if not name and (number := os.environ.get("MLFLOW_EXPERIMENT_ID")):
            return self._client.get_experiment(number).experiment_id
        name = name or EXPERIMENT
        if found := self._client.get_experiment_by_name(name):
            return found.experiment_id
        try:
            return self._client.create_experiment(name, self._artifact_folder(), FOR_TRAINING)
        except MlflowException:
            if found := self._client.get_experiment_by_name(name):  # another run has just made it
                return found.experiment_id
            raise

    def _artifact_folder(self) -> str | None:
        """Beside a local store, and not wherever the first run happened to start."""
        file = Path(self._uri.removeprefix("sqlite:///"))
        return file.resolve().with_name("mlruns").as_uri() if self.is_local else None

    def _create(self, name: str, kind: str, started: float, tags: dict[str, str]) -> str:
        tags = tags | {KIND_TAG: kind}
        return self._client.create_run(self._experiment, int(1000 * started), tags, name).info.run_id

    def _adopt(self, run: str) -> None:
        self._run, address = run, redacted(self._uri).rstrip("/")
        is_web = urlsplit(address).scheme in ("http", "https")
        page = f"{address}/#/experiments/{self._experiment}/runs/{run}"
        self.receipt = Receipt(page if is_web else f"run {run} in {address}")

    def _write(self, run: str, entry: Entry, step: int = 0) -> None:
        now = int(1000 * time.time())
        series = {name: [(step, value)] for name, value in entry.metrics.items()} | entry.series
        self._client.log_batch(  # which divides it into requests of the size that servers take
            run,
            [Metric(key(name), value, now, at) for name, points in series.items() for at, value in points],
            [Param(key(name), value[:LONGEST_VALUE]) for name, value in entry.params.items()],
            [RunTag(key(name), value[:LONGEST_VALUE]) for name, value in entry.tags.items()],
            synchronous=True,
        )

    def _log_trial(self, trial: Child) -> None:
        run = self._create(trial.name, "trial", trial.started, {"mlflow.parentRunId": self._run})
        self._write(run, trial.entry)
        self._client.set_terminated(run, trial.status, int(1000 * trial.ended))
        if trial.progress:
            self._write(self._run, Entry(series=trial.progress))

    def _upload(self, files: list[str], columns: list[str]) -> None:
        """Columns may be of any type: the model reads them as it reads any table."""
        inputs = Schema([ColSpec(AnyType(), name) for name in columns]) if columns else None
        with tempfile.TemporaryDirectory() as scratch:
            wheel = Path(scratch, WHEEL_NAME)
            wheel.write_bytes(wheel_bytes())
            mlflow.start_run(self._run)
            model = mlflow.pyfunc.log_model(
                name="model",
                loader_module="tabwright.tracking.pyfunc",
                data_path=files[0],
                code_paths=[str(wheel)],
                pip_requirements=[f"code/{WHEEL_NAME}"],
                signature=ModelSignature(inputs) if inputs else False,
            )
        self.receipt = replace(self.receipt, model=model.model_uri)
        for file in files:
            self._client.log_artifact(self._run, file)

    def _log_batch(self, batch: Batch) -> None:
        query = f"tags.`{KIND_TAG}` = 'monitor' and tags.`{MODEL_TAG}` = '{batch.model}'"
        earlier = self._client.search_runs([self._experiment], query, max_results=1)
        tags = {MODEL_TAG: batch.model}
        self._adopt(
            earlier[0].info.run_id if earlier else self._create(batch.name, "monitor", time.time(), tags)
        )
        step = len(self._client.get_metric_history(self._run, "rows"))
        self._write(
            self._run, replace(batch.entry, tags=batch.entry.tags | {f"batch.{step}": batch.data}), step
        )


def _revision(source: dict[str, str]) -> str:
    """What tells one push's run from another's in a chart's legend."""
    branch, commit = (source.get(f"mlflow.source.git.{name}", "") for name in ("branch", "commit"))
    return commit and f", {branch}@{commit[:7]}"


def key(name: str) -> str:
    """A name that MLflow takes on any system. Two names never become one."""
    group, slash, rest = name.partition("/")
    plain = re.sub(r"[^\w\- ]", "_", rest) if slash else re.sub(r"[^\w\-. ]", "_", group)
    found = (f"{group}/{plain}" if slash else plain)[:200]
    return name if found == name and not name.endswith("/") else f"{found}-{zlib.crc32(name.encode()):08x}"
