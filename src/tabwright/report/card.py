"""The model card: what a model is for, what it cannot do, and how to make it again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tabwright.common.plain import size_of
from tabwright.model.model import Model
from tabwright.model.readout import Classes
from tabwright.report.page import counted, show
from tabwright.settings import Settings

if TYPE_CHECKING:
    from tabwright.runs.run import Record

_UNREMARKABLE = ("out", "overwrite", "resume", "verbose", "report", "intended_use", "random_state", "recipe")


def intended_use(model: Model, record: Record) -> str:
    columns = counted(len(model.schema.columns) - len(model.schema.of_kind("ignored")), "column")
    usual = f"To predict {model.target.name!r} from {columns}, for rows like those of {record.data}."
    return record.settings.get("intended_use") or usual


def limits(model: Model, record: Record) -> Iterator[str]:
    if holds_rows(model):
        yield (
            "The model file holds training rows, as nearest neighbours and support vectors do. "
            "Share it only with those who may see the data."
        )
    else:
        yield (
            "The model file holds no training rows. "
            "It does hold column names, category names and summaries such as deciles."
        )
    if record.settings.get("time_column") is None:
        yield (
            "Time was not taken into account. If the world changes, later rows will score differently: "
            "check them with tabwright evaluate."
        )
    if record.settings.get("group") is None:
        yield (
            "Rows were taken to be independent. If several are of one person or thing, "
            "the score is too good for new ones: name a group column."
        )
    if not record.settings.get("subgroups"):
        yield "No subgroups were examined. A good score overall can hide a poor one for some people."
    yield "It finds associations, not causes, and repeats any bias in the labels that it learned from."


def holds_rows(model: Model) -> bool:
    members = (member for part in model.blend.parts for member in part.members)
    return any(getattr(form, "holds_rows", False) for member in members for form in member.forms)


def facts(model: Model, record: Record) -> dict[str, str]:
    members = sum(len(part.members) for part in model.blend.parts)
    held_back = f"; {counted(record.test.rows, 'row')} held back for the score" if record.test else ""
    found = {
        "Task": f"{model.task}; {model.target.reason}",
        "Data": f"{record.data}, {counted(model.card.profile.rows, 'row')}",
        "Fingerprint": model.card.fingerprint,
        "Validation": record.validation + held_back,
        "Recipe": model.card.recipe,
        "Seed": str(record.settings["random_state"]),
        "Settings": ", ".join(_settings(record.settings)) or "the defaults",
        "Started": record.started.replace("T", " ").replace("+00:00", " UTC"),
        "Model": f"{counted(members, 'member')}, {show(size_of(model.blend) / 1e6, 'sig')} MB in memory",
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    if isinstance(model.readout, Classes) and model.task == "binary":
        positive = model.target.labels[model.readout.positive]
        return {"Decision": f"{positive!r} from a probability of {model.readout.threshold:.3g}"} | found
    return found


def _settings(settings: dict[str, Any]) -> list[str]:
    usual = Settings().describe()
    changed = (name for name in settings if settings[name] != usual.get(name) and name not in _UNREMARKABLE)
    return [f"{name}={settings[name]!r}" for name in changed]
