"""What one sample with its stack costs a job that is 20 frames deep, above the interrupt itself."""

import contextlib
import statistics
import subprocess
from typing import Iterator

from bench_slowdown import Attach, work
from harness import Bench, Figure
from profilers import PERF_QUICK_EXIT, perf_attached, perfd_attached

RATE_HZ = 10000


@contextlib.contextmanager
def empty(bench: Bench, _: int) -> Iterator[int]:
    with bench.spawn("empty_program", RATE_HZ, stdin=subprocess.PIPE,
                     stdout=subprocess.PIPE) as program:
        assert program.stdout
        program.stdout.readline()
        yield program.pid


PROFILERS: dict[str, Attach] = {
    "empty": empty,
    "perfd": lambda bench, pid: perfd_attached(bench, pid, "--frequency", RATE_HZ, "--event",
                                               "cpu-clock", "--no-breakpoints"),
    "perf": lambda bench, pid: perf_attached(bench, pid, "-e", "cpu-clock", "-F", RATE_HZ,
                                             "--call-graph", "dwarf", *PERF_QUICK_EXIT),
}


def run(bench: Bench) -> Iterator[Figure]:
    gaps_us: dict[str, list[float]] = {name: [] for name in PROFILERS}
    with bench.spawn("victim", "deep", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as victim:
        for _ in range(bench.rounds(5)):
            for name, attach in PROFILERS.items():
                with attach(bench, victim.pid):
                    work(victim, 0.5)
                    gaps_us[name].append(1e6 * work(victim, 0.3))
    floor_us, ours_us, perf_us = (statistics.median(gaps) for gaps in gaps_us.values())
    yield Figure("A sample's cost above an empty program's", f"{ours_us - floor_us:.2f} µs",
                 f"perf dwarf {perf_us - floor_us:.2f} µs", "a quarter",
                 4 * (ours_us - floor_us) <= perf_us - floor_us,
                 f"The median gap that the job sees at {RATE_HZ} Hz; the empty program's is "
                 f"{floor_us:.2f} µs.")
