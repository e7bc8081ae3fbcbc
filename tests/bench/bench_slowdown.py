"""What samples and breakpoint bursts cost the job, with the default budget.

Each period with a profiler lies between two without one, so that drift cancels.
"""

import contextlib
import sqlite3
import subprocess
import time
from dataclasses import dataclass
from typing import Callable, Iterator

from estimate import Estimate, estimate_mean
from harness import Bench, BenchError, Figure
from processes import family_cpu_s
from profilers import PERF_QUICK_EXIT, perf_attached, perfd_attached

Attach = Callable[[Bench, int], contextlib.AbstractContextManager[int]]
BREAKPOINTS = 3  # As a source of evidence in a profile.


@dataclass
class Round:
    bare: float  # The victim's figure, with no profiler.
    profiled: float
    profiler_load: float  # The share of one CPU that the profiler's own processes used.


def perf_by_default(bench: Bench, pid: int) -> contextlib.AbstractContextManager[int]:
    return perf_attached(bench, pid, *PERF_QUICK_EXIT)


def work(victim: "subprocess.Popen[str]", length_s: float) -> float:
    assert victim.stdin and victim.stdout
    print(length_s, file=victim.stdin, flush=True)
    answer = victim.stdout.readline()
    if not answer:
        raise BenchError("the job ended early")
    return float(answer)


def alternate(bench: Bench, kind: str, attach: Attach, count: int, *, settle_s: float,
              profiled_s: float, bare_s: float) -> list[Round]:
    rounds = []
    with bench.spawn("victim", kind, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as victim:
        work(victim, 0.1)
        for _ in range(bench.rounds(count)):
            before = work(victim, bare_s)
            with attach(bench, victim.pid) as profiler:
                work(victim, settle_s)
                begin_s, begin_cpu_s = time.monotonic(), family_cpu_s(profiler)
                profiled = work(victim, profiled_s)
                load = (family_cpu_s(profiler) - begin_cpu_s) / (time.monotonic() - begin_s)
            rounds.append(Round((before + work(victim, bare_s)) / 2, profiled, load))
    return rounds


def spin(bench: Bench, attach: Attach, count: int) -> tuple[Estimate, Estimate]:
    """The slowdown by interrupts, and with the profiler's own processes added."""
    rounds = alternate(bench, "spin", attach, count, settle_s=1.5, profiled_s=4, bare_s=0.3)
    slowdowns = [(1 - one.bare) / (1 - one.profiled) - 1 for one in rounds]
    return (estimate_mean(slowdowns),
            estimate_mean([cost + one.profiler_load for cost, one in zip(slowdowns, rounds)]))


def ping_pong(bench: Bench, attach: Attach, count: int) -> Estimate:
    """It settles until the kernel's symbols have been read, which happens once in a session."""
    rounds = alternate(bench, "pingpong", attach, count, settle_s=0.3, profiled_s=0.2, bare_s=0.1)
    return estimate_mean([one.profiled / one.bare - 1 for one in rounds])


def check_bursts_ran(bench: Bench) -> None:
    path = bench.json("perfd", "status", "--json")["path"]
    with contextlib.closing(sqlite3.connect(path)) as profile:
        found = profile.execute("SELECT 1 FROM evidence WHERE source = ?", [BREAKPOINTS]).fetchone()
    if not found:
        raise BenchError("the job got no breakpoint bursts, so their cost would be missing")


def callgrind_slowdown(bench: Bench) -> float:
    """How many times as long loops of many shapes take, by their own clock."""
    job = (bench.build / "workloads" / "shapes-gcc-O2", "2x")
    counted = bench.json("valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", *job)
    return float(counted["cpu_seconds"] / bench.json(*job)["cpu_seconds"])


def figure(name: str, ours: Estimate, perf: Estimate, limit: float, note: str) -> Figure:
    if abs(ours.value - limit) < ours.error:
        note += " The target lies within the error; SCALE=4 halves that."
    return Figure(name, ours.percent(), f"perf {perf.percent()}", f"{limit:.0%} at most",
                  ours.value <= limit, note)


def run(bench: Bench) -> Iterator[Figure]:
    ours, perf = spin(bench, perfd_attached, 5), spin(bench, perf_by_default, 4)
    check_bursts_ran(bench)
    yield figure("Slowdown of a job", ours[0], perf[0], 0.01,
                 "The time that a spinning job loses to samples and breakpoints, with its 95% "
                 "interval. perf takes only samples.")
    yield Figure("The same beside a counting tool", ours[0].percent(),
                 f"callgrind {callgrind_slowdown(bench) - 1:.0%}", "1% at most",
                 ours[0].value <= 0.01, "callgrind runs the shapes workload.")
    yield figure("The same with no CPU to spare", ours[1], perf[1], 0.01,
                 "Adds the steady CPU time of the profiler's processes, all to this one job.")
    yield figure("Slowdown of a pipe ping-pong", ping_pong(bench, perfd_attached, 50),
                 ping_pong(bench, perf_by_default, 6), 0.02,
                 "CPU time for a round trip, with both processes on one CPU.")
