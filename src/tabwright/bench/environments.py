"""One virtual environment for each adapter, made by uv when first needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tabwright.bench.frameworks import Framework
from tabwright.common.machine import cache_folder
from tabwright.errors import TabwrightError

_WORKER_NEEDS = ("pandas", "pyarrow")


class InstallError(TabwrightError):
    """A framework's environment cannot be made."""


def environments_folder() -> Path:
    return cache_folder("environments")


def interpreter(framework: Framework) -> Path:
    """The Python that runs this framework, installing it first unless that was done for the same header."""
    if not framework.requirements:
        return Path(sys.executable)
    folder = environments_folder() / framework.adapter.stem
    receipt = folder / "installed.txt"
    wanted = "\n".join([f"python{framework.python or ''}", *framework.requirements])
    if not receipt.exists() or receipt.read_text() != wanted:
        _uv(framework, "venv", "--clear", "--python", framework.python or sys.executable, folder)
        packages = (*framework.requirements, *_WORKER_NEEDS)
        _uv(framework, "pip", "install", "--compile-bytecode", "--python", folder, *packages)
        receipt.write_text(wanted)
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _uv(framework: Framework, *arguments: str | Path) -> None:
    uv = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
    if uv is None:
        raise InstallError(f"{framework.name} needs its own environment, which uv makes: pip install uv")
    done = subprocess.run([uv, "--quiet", *arguments], capture_output=True, text=True)
    if done.returncode:
        cause = "\n".join(done.stderr.strip().splitlines()[-15:])
        raise InstallError(f"{framework.name} would not install:\n{cause}")
