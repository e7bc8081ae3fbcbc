"""The size of a profile of ten minutes of a steady job.

A profile grows with the code that samples touch. A short run at a higher rate takes as many
samples as ten minutes would, and so touches as much. With SCALE=20 the run takes ten real minutes.
"""

import time
from typing import Iterator

import jobs
from harness import Bench, Figure
from profilers import PERF_DATA, PERF_QUICK_EXIT, perf_attached, perfd_daemon

FULL_LENGTH_S = 600


def record(bench: Bench, pid: int, name: str, length_s: float, *options: str) -> tuple[int, float]:
    """Gives the number of samples, and their rate."""
    bench.run("perfd", "record", "--pid", pid, "--duration", f"{length_s:g}s", "-o", name,
              *options, limit_s=length_s + 60)
    report = bench.json("perfd", "report", "--json", "-i", name)
    return report["samples"], report["samples"] / report["cpu_seconds"]


def perf_growth(bench: Bench, pid: int) -> tuple[float, float]:
    """Gives the bytes for each sample, and the default rate."""
    with perf_attached(bench, pid, *PERF_QUICK_EXIT):
        time.sleep(3)
    times = bench.run("perf", "script", "-i", PERF_DATA, "--fields", "time").out.split()
    length_s = float(times[-1].rstrip(":")) - float(times[0].rstrip(":"))
    return (bench.scratch / PERF_DATA).stat().st_size / len(times), len(times) / length_s


def run(bench: Bench) -> Iterator[Figure]:
    length_s = min(FULL_LENGTH_S, 30 * bench.scale)
    with jobs.python(bench) as pid:
        with perfd_daemon(bench):
            _, rate_hz = record(bench, pid, "probe.perfd", 1)
            faster = ["--frequency", f"{rate_hz * FULL_LENGTH_S / length_s:.0f}"]
            samples, _ = record(bench, pid, "long.perfd", length_s,
                                *(faster if length_s < FULL_LENGTH_S else []))
        sample_bytes, perf_rate_hz = perf_growth(bench, pid)

    ours_bytes = (bench.scratch / "long.perfd").stat().st_size
    how = "Measured" if length_s == FULL_LENGTH_S else "Extrapolated"
    for name, perf_samples, note in (
            ("File size, 10 minutes", perf_rate_hz * FULL_LENGTH_S,
             f"{how}: {samples:,} samples of python3.11d in {length_s:g} s, where 10 minutes give "
             f"{rate_hz * FULL_LENGTH_S:,.0f}. perf's is extrapolated from {sample_bytes:.0f} "
             f"bytes a sample at {perf_rate_hz:.0f} Hz."),
            ("The same, with as many samples in each", samples, "")):
        perf_bytes = sample_bytes * perf_samples
        yield Figure(name, f"{ours_bytes / 1e6:.2f} MB", f"perf {perf_bytes / 1e6:.0f} MB",
                     "a tenth", 10 * ours_bytes <= perf_bytes, note)
