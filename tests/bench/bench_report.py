"""The wait from the end of sampling to a report and annotated source, with cold caches."""

import time
from typing import Iterator

import jobs
from harness import Bench, Figure
from profilers import PERF_DATA, perf_attached, perfd_daemon

LENGTH_S = 10


def run(bench: Bench) -> Iterator[Figure]:
    with jobs.python(bench) as pid:
        with perfd_daemon(bench):
            bench.run("perfd", "start", "--pid", pid)
            time.sleep(LENGTH_S)
            ours_s = {command: bench.run("perfd", command).wall_s
                      for command in ("stop", "report", "annotate")}
        with perf_attached(bench, pid):
            time.sleep(LENGTH_S)
    perf_s = (bench.run("perf", "report", "-i", PERF_DATA, "--stdio", "--sort", "srcline").wall_s
              + bench.run("perf", "annotate", "-i", PERF_DATA, "--stdio").wall_s)

    total_s = sum(ours_s.values())
    parts = ", ".join(f"{command} {1000 * wall_s:.0f} ms" for command, wall_s in ours_s.items())
    yield Figure("Stop to report and annotated source", f"{total_s:.3f} s", f"perf {perf_s:.1f} s",
                 "30x faster", 30 * total_s <= perf_s,
                 f"{perf_s / total_s:.0f}x, on {LENGTH_S} s of python3.11d: {parts}. "
                 "The time that perf record takes to stop is left out.")
