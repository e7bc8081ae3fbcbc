"""What /proc says of a process and its descendants. One that has gone counts for nothing."""

import contextlib
import re
from pathlib import Path


def thread_files(pid: int, name: str) -> list[str]:
    texts = []
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                texts.append((thread / name).read_text(errors="replace"))
    return texts


def family(pid: int) -> list[int]:
    children = " ".join(thread_files(pid, "children")).split()
    return [pid] + [member for child in children for member in family(int(child))]


def family_cpu_s(pid: int) -> float:
    return sum(int(text.split()[0]) for member in family(pid)
               for text in thread_files(member, "schedstat")) / 1e9


def family_memory_bytes(pid: int) -> int:
    """Resident memory, apart from mapped files."""
    return sum(1024 * int(kilobytes) for member in family(pid)
               for text in thread_files(member, "status")[:1]
               for kilobytes in re.findall(r"^Rss(?:Anon|Shmem):\s*(\d+)", text, re.MULTILINE))
