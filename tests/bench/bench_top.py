"""The part of a core that `perfd top` takes to follow a session, and how often it redraws."""

import os
import select
import termios
import time
from typing import Iterator

import jobs
from harness import Bench, BenchError, Figure
from processes import family_cpu_s
from profilers import perfd_attached

LEAD_S = 5
LENGTH_S = 15
PAUSE_S = 0.3


def count_frames(terminal: int, length_s: float) -> int:
    """Reads all that is drawn. Output after a pause is a new frame."""
    frames, last_s = 0, 0.0
    end_s = time.monotonic() + length_s
    while (left_s := end_s - time.monotonic()) > 0:
        if select.select([terminal], [], [], left_s)[0]:
            os.read(terminal, 1 << 16)
            frames += time.monotonic() - last_s > PAUSE_S
            last_s = time.monotonic()
    return frames


def measure(bench: Bench, name: str) -> Figure:
    length_s = LENGTH_S * bench.scale
    terminal, its_end = os.openpty()
    termios.tcsetwinsize(its_end, (50, 160))
    with bench.spawn("env", "TERM=xterm", "perfd", "top", stdin=its_end, stdout=its_end) as top:
        count_frames(terminal, LEAD_S)
        begin_cpu_s = family_cpu_s(top.pid)
        frames = count_frames(terminal, length_s)
        share = (family_cpu_s(top.pid) - begin_cpu_s) / length_s
        if top.poll() is not None:
            raise BenchError(f"perfd top ended with status {top.returncode}")
    os.close(terminal)
    os.close(its_end)
    return Figure(f"top, following {name}", f"{share:.2%} of a core", "", "under 2%", share < 0.02,
                  f"{frames} refreshes in {length_s:g} s, on 160 columns and 50 rows.")


def run(bench: Bench) -> Iterator[Figure]:
    for name in ("LAMMPS", "python3.11d"):
        with jobs.JOBS[name](bench) as pid, perfd_attached(bench, pid):
            figure = measure(bench, name)
        yield figure
