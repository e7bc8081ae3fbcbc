"""What /proc says of a process and its descendants. One that has gone counts for nothing."""

import contextlib
import os
import re
from pathlib import Path


def read(pid: int, name: str) -> str:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    return ""


def thread_files(pid: int, name: str) -> list[str]:
    with contextlib.suppress(OSError):
        return [read(pid, f"task/{tid}/{name}") for tid in os.listdir(f"/proc/{pid}/task")]
    return []


def perfd_dir(pid: int) -> list[str]:
    return re.findall(r"(?:^|\0)PERFD_DIR=([^\0]*)", read(pid, "environ"))


def family(*pids: int) -> list[int]:
    """A perfd daemon's family has its sessions' workers too, though their clients began them."""
    parents, names = {}, {}
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        if match := re.match(r"\d+ \((.*)\) \S (\d+)", read(pid, "stat"), re.DOTALL):
            names[pid], parents[pid] = match[1], int(match[2])
    members = list(pids)
    for member in members:
        folder = names.get(member) == "perfd-daemon" and perfd_dir(member)
        members += [pid for pid in parents if pid not in members and (
            parents[pid] == member
            or folder and names[pid] == "perfd-worker" and perfd_dir(pid) == folder)]
    return members


def cpu_s(members: list[int]) -> float:
    return sum(int(text.split()[0]) for member in members
               for text in thread_files(member, "schedstat") if text) / 1e9


def family_cpu_s(pid: int) -> float:
    return cpu_s(family(pid))


def reaped_cpu_s(pid: int) -> float:
    """Of the children that it has waited for."""
    ticks = read(pid, "stat").rpartition(")")[2].split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def memory_bytes(members: list[int]) -> int:
    """Resident memory, apart from mapped files."""
    return sum(1024 * int(kilobytes) for member in members for kilobytes in
               re.findall(r"^Rss(?:Anon|Shmem):\s*(\d+)", read(member, "status"), re.MULTILINE))
