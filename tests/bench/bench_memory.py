"""The peak memory of all of a profiler's processes, from attaching to annotated source."""

import time
from typing import Iterator

import jobs
from harness import Bench, BenchError, Figure, Word
from processes import family, memory_bytes
from profilers import perf_attached, perfd_daemon

LIMIT_BYTES = 64e6
POLL_S = 0.002


def peak_bytes_during(bench: Bench, service: int, *argv: Word) -> int:
    """Of the command and the service together."""
    peak_bytes = 0
    deadline_s = time.monotonic() + 120 * max(1, bench.scale)
    with bench.spawn(*argv) as command:
        while command.poll() is None and time.monotonic() < deadline_s:
            peak_bytes = max(peak_bytes, memory_bytes(family(service, command.pid)))
            time.sleep(POLL_S)
    if command.returncode != 0:
        raise BenchError(f"`{argv[0]} {argv[1]}` exited with {command.returncode}")
    return peak_bytes


def run(bench: Bench) -> Iterator[Figure]:
    length_s = 10 * bench.scale
    with jobs.python(bench) as pid:
        with perfd_daemon(bench) as daemon:
            ours_bytes = max(peak_bytes_during(bench, daemon, "perfd", *words) for words in (
                ["record", "--pid", str(pid), "--duration", f"{length_s:g}s"],
                ["report"], ["annotate"]))
        with perf_attached(bench, pid) as perf:
            perf_bytes = peak_bytes_during(bench, perf, "sleep", 2)
    yield Figure("Peak memory, mapped files aside", f"{ours_bytes / 1e6:.1f} MB",
                 f"perf record {perf_bytes / 1e6:.1f} MB", "64 MB", ours_bytes <= LIMIT_BYTES,
                 f"Daemon, worker, readers and CLI together, on {length_s:g} s of python3.11d, "
                 f"read every {1000 * POLL_S:g} ms. perf's leaves out its report; both leave "
                 "out the kernel's rings.")
