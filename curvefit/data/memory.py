"""How much memory this process may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# The file that holds a control group's limit in version 2, and in version 1.
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def memory_limit(root: Path = Path("/")) -> int:
    """Bytes: the machine's total, or less where a container, a job scheduler or ulimit says so."""
    limits = [psutil.virtual_memory().total, *_group_limits(root)]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def _group_limits(root: Path) -> Iterator[int]:
    """Of the process's control groups and all those above them, since each of them binds it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text(errors="replace").splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in LIMIT_FILES:
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                # A group with no limit has no such file, or holds "max".
                with suppress(OSError, ValueError):
                    file = root / "sys/fs/cgroup" / controller / folder / LIMIT_FILES[controller]
                    yield int(file.read_text())
