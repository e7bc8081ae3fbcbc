"""How near the iterations of hot loops are to the truth, and how much of real jobs gets counts.

The truth is callgrind's count for one repeat, times the repeats. COUNTS_SECONDS sets the CPU time
of each run (2), and COUNTS_ONLY a pattern that the cases' names must match.
"""

import os
import re
import time
from typing import Any, Iterator

from harness import ROOT, Bench, Figure
from jobs import JOBS
from profilers import perfd_daemon

WORKLOADS = ("containers", "hash", "nbody", "sgemm", "shapes", "stencil", "stream", "wave")
SHAPES = ("long", "down", "wrap", "stride", "short", "callee", "triangle", "vector", "slot",
          "ragged", "sentinel", "list", "collatz", "search", "decode", "long-list")
HOT_SHARE = 0.05
TOLERANCE = 0.05
WANTED_SHARE = 0.9
ONE_TEAM = ("env", "OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive", "OPENBLAS_NUM_THREADS=1")


def record(bench: Bench, *words: Any) -> tuple[Any, Any]:
    """What the command printed, and the report."""
    printed = bench.json(*ONE_TEAM, "perfd", "record", "-o", "counts.perfd", *words)
    return printed, bench.json("perfd", "report", "--json", "-i", "counts.perfd")


def hot_counts(bench: Bench, name: str, seconds: float) -> Iterator[tuple[str, Any, float]]:
    """For each hot loop: its name, its MEASURE or None, and the truth."""
    build, *shape = name.split()
    program = bench.build / "workloads" / build
    _, exact = record(bench, "--exact", "--", program, "1x", *shape)
    once = {(loop["module"], loop["address"]): loop["iterations"]["value"]
            for loop in exact["loops"] if loop["iterations"]}
    truth, report = record(bench, "--event", "cpu-clock", "--", program, f"{seconds}s", *shape)
    for loop in report["loops"]:
        each = once.get((loop["module"], loop["address"]))
        if loop["self"] >= HOT_SHARE and each:
            yield f"{name}:{loop['line']}", loop["iterations"], each * truth["repeats"]


def judge_loops(bench: Bench, title: str, names: list[str],
                seconds: float) -> Iterator[Figure]:
    loops = [loop for name in names for loop in hot_counts(bench, name, seconds)]
    misses = [(name, abs(count["value"] / truth - 1), count["error"])
              for name, count, truth in loops if count]
    unknown = [name for name, count, _ in loops if not count]
    far = [f"{name} {miss:.0%}" for name, miss, _ in misses if miss > TOLERANCE]
    outside = [f"{name} {miss:.1%} > {error:.1%}" for name, miss, error in misses if miss > error]
    near = len(misses) - len(far)
    inside = len(misses) - len(outside)
    yield Figure(f"{title}: hot loops with iterations within 5%", f"{near} of {len(loops)}", "-",
                 "nine in ten", near >= WANTED_SHARE * len(loops),
                 f"{seconds:g} s each. Unknown: {', '.join(unknown) or 'none'}. "
                 f"Off: {', '.join(far) or 'none'}.")
    yield Figure(f"{title}: errors that contain the truth", f"{inside} of {len(misses)}", "-",
                 "nine in ten", inside >= WANTED_SHARE * len(misses),
                 f"Outside: {', '.join(outside) or 'none'}.")


def judge_coverage(job: str, report: Any, has_target: bool) -> Figure:
    counted = sum(loop["self"] for loop in report["loops"] if loop["iterations"])
    hottest = bool(report["loops"] and report["loops"][0]["iterations"])
    return Figure(f"Time of {job} in counted loops", f"{counted:.0%}", "-",
                  "its hottest loop" if has_target else "-", hottest if has_target else None,
                  f"{report['in_loops']:.0%} of its time is in loops.")


def judge_dgemm(bench: Bench, seconds: float) -> Iterator[Figure]:
    bench.run("gcc", "-O2", "-o", "dgemm", ROOT / "tests/programs/dgemm.c", "-l:libopenblas.so.0")
    truth, report = record(bench, "--", "./dgemm", str(seconds))
    gflop = sum(loop["iterations"]["value"] * loop["paths"][0]["flop"] / 1e9
                for loop in report["loops"] if loop["iterations"] and loop["paths"])
    ours, true = gflop / truth["cpu_seconds"], truth["flop"] / 1e9 / truth["cpu_seconds"]
    yield judge_coverage("dgemm", report, True)
    yield Figure("GFLOP/s of dgemm", f"{ours:.1f}", f"2n^3/time {true:.1f}", "within 5%",
                 abs(ours / true - 1) <= TOLERANCE)


def judge_mix(bench: Bench, seconds: float) -> Figure:
    """Setting up runs once, so a repeat's truth is the difference between two and one."""
    program = bench.build / "workloads" / "stencil-gcc-O2"

    def count(*words: Any) -> tuple[int, dict[str, float]]:
        truth, _ = record(bench, *words)
        mix = bench.json("perfd", "mix", "--json", "-i", "counts.perfd")
        return truth["repeats"], {"all": mix["instructions"]["value"], **mix["opcodes"]}

    once, twice = (count("--exact", "--", program, f"{times}x")[1] for times in (1, 2))
    repeats, ours = count("--event", "cpu-clock", "--", program, f"{seconds}s")
    true = {name: once[name] + (twice[name] - once[name]) * (repeats - 1) for name in once}
    worst = max(abs(ours.get(name, 0) / true[name] - 1)
                for name in sorted(true, key=true.__getitem__)[-6:])
    return Figure("Stencil's instructions and top five opcodes", f"{worst:.1%} off at most", "-",
                  "within 3%", worst <= 0.03)


def judge_job(bench: Bench, job: str, seconds: float) -> Figure:
    with JOBS[job](bench) as pid:
        bench.run("perfd", "start", "--pid", pid)
        time.sleep(2 * seconds)
        bench.run("perfd", "stop")
    return judge_coverage(job, bench.json("perfd", "report", "--json"), job == "LAMMPS")


def run(bench: Bench) -> Iterator[Figure]:
    seconds = float(os.environ.get("COUNTS_SECONDS", 2)) * bench.scale
    wanted = re.compile(os.environ.get("COUNTS_ONLY", "")).search
    builds = [path.name for name in WORKLOADS
              for path in sorted((bench.build / "workloads").glob(f"{name}-*-O[23]"))]
    alone = [f"{build} {shape}" for build in builds if "shapes" in build for shape in SHAPES]
    with perfd_daemon(bench):
        for title, names in (("Workloads", builds), ("Shapes, each alone", alone)):
            if any(map(wanted, names)):
                yield from judge_loops(bench, title, list(filter(wanted, names)), seconds)
        if wanted("mix"):
            yield judge_mix(bench, seconds)
        if wanted("dgemm"):
            yield from judge_dgemm(bench, seconds)
        for job in filter(wanted, JOBS):
            yield judge_job(bench, job, seconds)
