"""What a pool's processes take of their machine."""

import contextlib
import json
import os
import time
from pathlib import Path

from measure import Pool


def children(pid: int) -> list[int]:
    with contextlib.suppress(FileNotFoundError):
        return [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return []


def processes(pool: Pool) -> dict[str, list[int]]:
    """The pids of each kind of daemon. The relay's are its own, and then its carriers'."""
    found: dict[str, list[int]] = {}
    for daemon in json.loads(pool.run("xpool", "status", "-json")):
        kind, pid = daemon["name"], daemon["pid"]
        if pid:
            found.setdefault(kind, []).extend([pid, *(children(pid) if kind == "relay" else [])])
    return found


def all_pids(pool: Pool) -> list[int]:
    return [pid for pids in processes(pool).values() for pid in pids]


def memory_mb(pids: list[int]) -> float:
    """Proportional set size, which counts a shared page once."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(text.partition("\nPss:")[2].split()[0]) for text in rollups) * 1024 / 1e6


def cpu_seconds(pids: list[int]) -> float:
    """From each process's CPU clock, which is far finer than the ticks in /proc."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))
