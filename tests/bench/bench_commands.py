"""The wait for every command that reads a profile, in text and JSON, and for every export.

A short run at a higher rate stands for a long one. perf samples the same job at the same time, with
no stacks, and shows no source lines. Each time is the best of a few runs.
"""

import re
import shutil
from dataclasses import dataclass
from typing import Callable, ContextManager, Iterator

import jobs
from harness import Bench, Figure, Word
from profilers import PERF_DATA, PERF_QUICK_EXIT, perf_attached, perfd_daemon

LENGTH_S = 5
USUAL_RATE_HZ = 1600  # As many samples as 10 s at the default rate.
USUAL_LIMIT_S = 0.1
LARGE_LIMIT_S = 1
BINARY = "/usr/bin/python3.11d"

Times = dict[str, float]


@dataclass
class Input:
    name: str
    job: Callable[[Bench], ContextManager[int]]
    limit_s: float
    rate_hz: int = USUAL_RATE_HZ


def stencil(bench: Bench) -> ContextManager[int]:
    return jobs.running(bench, bench.build / "workloads" / "stencil-gcc-O2", "3600s")


USUAL = Input("python3.11d", jobs.python, USUAL_LIMIT_S)
TEN_TIMES = Input("ten times that", jobs.python, LARGE_LIMIT_S, 10 * USUAL_RATE_HZ)
POSTGRES = Input("PostgreSQL", jobs.postgres, LARGE_LIMIT_S)
INPUTS = [
    Input("a workload", stencil, USUAL_LIMIT_S),
    Input("LAMMPS", jobs.lammps, USUAL_LIMIT_S),
    USUAL,
    TEN_TIMES,
    Input("500 threads", jobs.python_threads, LARGE_LIMIT_S, 4 * USUAL_RATE_HZ),
    Input("GROMACS", jobs.gromacs, LARGE_LIMIT_S),
    POSTGRES,
    Input("clang", jobs.clang, LARGE_LIMIT_S),
    Input("Node.js", jobs.node, LARGE_LIMIT_S),
]


def milliseconds(time_s: float) -> str:
    return f"{1000 * time_s:,.0f} ms"


def best_s(bench: Bench, *argv: Word) -> float:
    """Only a command that is slow enough to matter is run again."""
    times_s: list[float] = []
    while len(times_s) < 3 and sum(times_s) < 1 and min(times_s, default=1) > USUAL_LIMIT_S / 2:
        (bench.scratch / "merged").unlink(missing_ok=True)
        times_s.append(bench.run("sh", "-c", 'exec "$@" > /dev/null', "sh", *argv).wall_s)
    return min(times_s)


def record(bench: Bench, one: Input) -> None:
    for name in ("profile", PERF_DATA):
        (bench.scratch / name).unlink(missing_ok=True)
    with one.job(bench) as pid, perfd_daemon(bench), perf_attached(
            bench, pid, "-F", one.rate_hz, *PERF_QUICK_EXIT):
        bench.run("perfd", "record", "--pid", pid, "--frequency", one.rate_hz, "-o", "profile",
                  "--duration", f"{LENGTH_S * bench.scale:g}s")
    shutil.copy(bench.scratch / "profile", bench.scratch / "copy")


def list_commands(bench: Bench) -> dict[str, list[str]]:
    functions = bench.json("perfd", "report", "--json", "profile")["functions"]
    hottest = next(function["name"] for function in functions
                   if function["address"] and function["module"].startswith("/"))
    views = {name: [name, "-i", "profile"]
             for name in ("report", "annotate", "blocks", "mix", "stacks")}
    views |= {"loop": ["loop", "1", "-i", "profile"],
              "function": ["function", hottest, "-i", "profile"],
              "diff": ["diff", "profile", "copy"], "status": ["status", "profile"],
              "list": ["list"]}
    formats = re.findall(r"(?m)^  ([\w-]+): ", bench.run("perfd", "export", "--help").out)
    return {**views, **{f"{name} --json": [*words, "--json"] for name, words in views.items()},
            **{f"export {name}": ["export", "--format", name, "profile"] for name in formats},
            "merge": ["merge", "profile", "copy", "-o", "merged"]}


def figures(bench: Bench, one: Input, times: Times) -> Iterator[Figure]:
    perf_s = best_s(bench, "perf", "report", "-i", PERF_DATA, "--stdio")
    samples = bench.json("perfd", "status", "--json", "profile")["samples"]
    size_mb = (bench.scratch / "profile").stat().st_size / 1e6
    ranked = sorted(times, key=lambda name: -times[name])
    late = sum(time_s > one.limit_s for time_s in times.values())
    yield Figure(f"report: {one.name}", milliseconds(times["report"]),
                 f"perf report {milliseconds(perf_s)}", milliseconds(one.limit_s),
                 times["report"] <= one.limit_s)
    yield Figure(f"  slowest: {ranked[0]}", milliseconds(times[ranked[0]]), "",
                 milliseconds(one.limit_s), late == 0,
                 f"{samples:,} samples, {size_mb:.1f} MB. {late} of {len(times)} miss. Next: "
                 + ", ".join(f"{name} {milliseconds(times[name])}" for name in ranked[1:3]) + ".")


def growth(usual: Times, ten_times: Times) -> Figure:
    worst = max(usual, key=lambda name: ten_times[name] / usual[name])
    factor = ten_times[worst] / usual[worst]
    return Figure(f"Most growth at ten times: {worst}", f"{factor:.1f}x", "", "10x", factor <= 10)


def binary_figures(bench: Bench) -> Iterator[Figure]:
    function = ("--function", "_PyEval_EvalFrameDefault")
    objdump_s = best_s(bench, "objdump", "-d", BINARY)
    for name, words in (("analyze python3.11d", ()), ("  --json", ("--json",)),
                        ("  its largest function", function)):
        time_s = best_s(bench, "perfd", "analyze", BINARY, *words)
        yield Figure(name, milliseconds(time_s), f"objdump -d {milliseconds(objdump_s)}",
                     milliseconds(LARGE_LIMIT_S), time_s <= LARGE_LIMIT_S)

    address = "0x" + re.findall(r"(\w+) T Py_Main\n", bench.run("nm", BINARY).out)[0]
    ours_s, peer_s = (min(bench.run(*words, "-e", BINARY, stdin=address).wall_s for _ in range(3))
                      for words in (("perfd", "symbolize"), ("llvm-symbolizer-19",)))
    yield Figure("symbolize one address of it", milliseconds(ours_s),
                 f"llvm-symbolizer {milliseconds(peer_s)}", milliseconds(USUAL_LIMIT_S),
                 ours_s <= USUAL_LIMIT_S)


def run(bench: Bench) -> Iterator[Figure]:
    times: dict[str, Times] = {}
    for one in INPUTS:
        if one is POSTGRES and not jobs.POSTGRES_PROGRAMS.exists():
            yield Figure(f"report: {one.name}", "not run", "", "", None,
                         "Install postgresql-15; that starts a server, so `make bench` does not.")
            continue
        record(bench, one)
        times[one.name] = {name: best_s(bench, "perfd", *words)
                           for name, words in list_commands(bench).items()}
        yield from figures(bench, one, times[one.name])
    yield growth(times[USUAL.name], times[TEN_TIMES.name])
    yield from binary_figures(bench)
