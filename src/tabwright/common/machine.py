"""The cores and memory that this process may use, which in a container are less than the host's."""

import os
from pathlib import Path

lazy import psutil
lazy from joblib import cpu_count

CGROUP = Path("/sys/fs/cgroup")
PROCESS_BYTES = 500e6  # of a worker with its libraries loaded


def usable_cores(asked: int | None) -> int:
    """No more than there are, nor more than there is memory to give each a worker."""
    return max(1, min(asked or cpu_count(), cpu_count(), int(free_memory() // (1.5 * PROCESS_BYTES))))


def free_memory() -> float:
    free = float(psutil.virtual_memory().available)
    own = psutil.Process().memory_info().rss
    for file in (CGROUP / "memory.max", CGROUP / "memory" / "memory.limit_in_bytes"):
        if file.is_file() and (limit := file.read_text().strip()).isdigit():
            free = min(free, int(limit) - own)
    return free


def cache_folder(*parts: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tabwright", *parts)
