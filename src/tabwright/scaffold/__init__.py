"""`tabwright init`: a job, and the files that run it on every push."""

import json
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from tabwright.common.extras import is_named
from tabwright.common.wheel import WHEEL_NAME, wheel_bytes
from tabwright.data import atomic_path, read_table
from tabwright.errors import SettingsError
from tabwright.settings import DEFAULT_SECONDS, DEFAULT_TEST_SHARE, Settings

OUT = "runs/job"
COPIED = {  # where each template goes
    "Jenkinsfile": "Jenkinsfile",
    ".github/workflows/tabwright.yml": "workflow.yml",
    "ci/Dockerfile": "Dockerfile",
    "ci/compose.yaml": "compose.yaml",
    "ci/jenkins.yaml": "jenkins.yaml",
    "ci/.env.example": "env.example",
    "ci/.dockerignore": "dockerignore",
}
IGNORED = ("/ci/.env", f"/{OUT}/", "/.venv-job/", "/mlflow.db", "/mlruns/")


def write_pipeline(
    folder: Path, data: str, target: str, settings: dict[str, Any], overwrite: bool
) -> list[str]:
    """Returns the files written. Nothing is written unless all can be."""
    checked = Settings.of(settings)
    extras = ["mlflow", data.partition(":")[0]] if is_named(data) else ["mlflow"]
    if not is_named(data):
        target, data = read_table(data, checked.read_options()).find(target), _within(folder, data)
    contents = {
        "job.toml": _job(data, target, settings).encode(),
        **{
            name: files(__package__).joinpath("templates", source).read_bytes()
            for name, source in COPIED.items()
        },
        "ci/requirements.txt": f"./ci/{WHEEL_NAME}[{','.join(extras)}]\n".encode(),
        f"ci/{WHEEL_NAME}": wheel_bytes(),
    }
    if not overwrite and (found := [name for name in contents if (folder / name).exists()]):
        raise SettingsError(
            f"{folder} already has {', '.join(found)}. Nothing was written; --overwrite replaces them."
        )
    for name, content in (contents | {".gitignore": _with_ignored(folder / ".gitignore")}).items():
        with atomic_path(folder / name) as path:
            path.write_bytes(content)
    return [*contents, ".gitignore"]


def _within(folder: Path, data: str) -> str:
    path = Path(os.path.abspath(Path(data).expanduser()))  # noqa: PTH100 - a link stays a link
    if data == "-" or not path.parent.resolve().is_relative_to(folder.resolve()):
        raise SettingsError(
            f"A fresh clone would not have {data}. Put it in the repository, or use kaggle: or openml:."
        )
    return (path.parent.resolve().relative_to(folder.resolve()) / path.name).as_posix()


def _job(data: str, target: str, settings: dict[str, Any]) -> str:
    search = {"time_budget": DEFAULT_SECONDS} if "trials" not in settings else {}
    search |= {name: value for name, value in settings.items() if name != "floor"}
    floor = f"floor = {_toml(settings['floor'])}" if "floor" in settings else "# floor = 0.8"
    lines = [
        "# Run by `tabwright fit --config job.toml`. Any setting of `tabwright.Settings` may stand here.",
        *_assignments({"data": data, "target": target, "test_share": DEFAULT_TEST_SHARE} | search),
        "",
        *_assignments({"out": OUT, "overwrite": True}),
        "track = true  # to MLFLOW_TRACKING_URI, or else to mlflow.db",
        "",
        "# The gate. The job exits with status 3 if the held-back score is worse than the floor,",
        "# or worse than the champion's beyond noise. The champion is the folder of an earlier run.",
        floor,
        '# champion = "champion"',
    ]
    return "\n".join(lines) + "\n"


def _assignments(values: dict[str, Any]) -> list[str]:
    return [f"{name} = {_toml(value)}" for name, value in values.items()]


def _toml(value: Any) -> str:
    """JSON's strings, numbers, booleans and lists are TOML's too."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _with_ignored(file: Path) -> bytes:
    own = file.read_bytes() if file.exists() else b""
    missing = [line for line in map(str.encode, IGNORED) if line not in own.splitlines()]
    return b"".join([own, b"\n" * bool(own and not own.endswith(b"\n")), *(line + b"\n" for line in missing)])
