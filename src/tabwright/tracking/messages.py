"""What passes from a run to its courier, one JSON line each."""

import msgspec

Series = dict[str, list[tuple[int, float]]]  # by metric, its steps and values


class Entry(msgspec.Struct, frozen=True):
    """Things to log to one MLflow run."""

    params: dict[str, str] = {}
    tags: dict[str, str] = {}
    metrics: dict[str, float] = {}
    series: Series = {}


class Opening(msgspec.Struct, frozen=True, tag=True):
    """A fit has begun: the parent run."""

    name: str
    started: float
    entry: Entry


class Child(msgspec.Struct, frozen=True, tag=True):
    """A trial has ended. `progress` is for the parent."""

    name: str
    started: float
    ended: float
    status: str
    entry: Entry
    progress: Series


class Closing(msgspec.Struct, frozen=True, tag=True):
    """The model is ready, and its files are to be uploaded, the model's first."""

    files: list[str]
    columns: list[str]
    entry: Entry


class Batch(msgspec.Struct, frozen=True, tag=True):
    """A reading of a model on new rows: the next step of that model's monitoring run."""

    name: str
    model: str
    data: str
    entry: Entry


class Destination(msgspec.Struct, frozen=True):
    uri: str
    experiment: str | None
    silence: float  # seconds that the tracker may take over one step, once the run is waiting for it
    linger: float  # seconds that the run waits for trials that are still to be sent


class Receipt(msgspec.Struct, frozen=True):
    """The courier's last word."""

    link: str = ""  # to the run, if it was made
    model: str = ""  # as `mlflow models serve` takes it
    problem: str = ""


Message = Opening | Child | Closing | Batch
MODEL_TAG = "tabwright.model"  # equal on a fit's run and on the run that monitors its model
