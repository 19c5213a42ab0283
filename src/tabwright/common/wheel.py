"""The running Tabwright as a wheel, so that a pipeline or a served model installs exactly this code."""

import base64
import hashlib
import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from tabwright import __version__

WHEEL_NAME = f"tabwright-{__version__}-py3-none-any.whl"
_INFO = f"tabwright-{__version__}.dist-info"
_HEADER = b"Wheel-Version: 1.0\nGenerator: tabwright\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def wheel_bytes() -> bytes:
    """Equal code gives equal bytes, so Git sees a change only when there is one."""
    files = _package_files() | _metadata_files()
    lines = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{_INFO}/RECORD"] = "".join([*lines, f"{_INFO}/RECORD,,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _package_files() -> dict[str, bytes]:
    package = Path(__file__).parents[1]
    paths = sorted(path.relative_to(package) for path in package.rglob("*") if path.is_file())
    kept = (path for path in paths if "__pycache__" not in path.parts)
    return {f"tabwright/{path.as_posix()}": (package / path).read_bytes() for path in kept}


def _metadata_files() -> dict[str, bytes]:
    installed = distribution("tabwright")
    texts = {name: installed.read_text(name) for name in ("METADATA", "entry_points.txt", "licenses/LICENSE")}
    files = {f"{_INFO}/{name}": text.encode() for name, text in texts.items() if text}
    return files | {f"{_INFO}/WHEEL": _HEADER}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
