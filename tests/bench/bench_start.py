"""The wait from the command to the first sample of a busy job."""

import statistics
import time
from typing import Iterator

import jobs
from harness import Bench, BenchError, Figure
from profilers import PERF_DATA, perf_attached, perfd_daemon


def perfd_start_s(bench: Bench, pid: int) -> float:
    """`start` returns once sampling runs, so the first sample comes within one more period."""
    start_s = bench.run("perfd", "start", "--pid", pid).wall_s
    time.sleep(0.2)
    bench.run("perfd", "stop")
    report = bench.json("perfd", "report", "--json")
    if not report["samples"]:
        raise BenchError("perfd took no sample")
    return start_s + float(report["cpu_seconds"] / report["samples"])


def perf_start_s(bench: Bench, pid: int) -> float:
    begin_s = time.clock_gettime(time.CLOCK_MONOTONIC)
    with perf_attached(bench, pid, "--clockid", "CLOCK_MONOTONIC"):
        time.sleep(0.1)
    times = bench.run("perf", "script", "-i", PERF_DATA, "--fields", "time").out
    return min(float(word.rstrip(":")) for word in times.split()) - begin_s


def run(bench: Bench) -> Iterator[Figure]:
    count = bench.rounds(5)
    with jobs.python(bench) as pid:
        with perfd_daemon(bench):
            ours = [perfd_start_s(bench, pid) for _ in range(count)]
        perf_s = statistics.median(perf_start_s(bench, pid) for _ in range(count))
    ours_s = statistics.median(ours)
    yield Figure("Start to the first sample", f"{1000 * ours_s:.0f} ms",
                 f"perf {1000 * perf_s:.0f} ms", "half the time", 2 * ours_s <= perf_s,
                 f"Medians of {count}, with the daemon running; its first session took "
                 f"{1000 * ours[0]:.0f} ms. perfd's is an upper bound: `start` plus one period.")
