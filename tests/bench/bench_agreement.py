"""Whether perfd and perf find the same top functions, when both sample one run of a real job."""

import re
import time
from collections import Counter
from pathlib import Path
from typing import Any, Iterator

from harness import Bench, BenchError, Figure
from jobs import JOBS
from profilers import PERF_DATA, perf_attached, perfd_daemon

TOP = 10
LIMIT = 0.02
Function = tuple[str, str]  # A module's file name, and a function's name.


def key(module: str, name: str) -> Function:
    """perf prints C++ names without their parameters, and symbols with their versions."""
    return Path(module).name, re.split(r"\(|@@", name)[0]


def function_at(functions: list[Any], module: str, address: int) -> Function:
    """In a stripped binary perf has only addresses; perfd's function before each stands in."""
    before = [(int(one["address"], 16), one["name"]) for one in functions
              if one["address"] and Path(one["module"]).name == module
              and int(one["address"], 16) <= address]
    return key(module, max(before)[1] if before else "unknown")


def perf_weights(bench: Bench, functions: list[Any]) -> Counter[Function]:
    table = bench.run("perf", "report", "-i", PERF_DATA, "--stdio", "--quiet",
                      "--fields", "period,dso,sym", "--field-separator", "\t").out
    # Of several names for one function, perf may choose another.
    same = {key(one["module"], alias): key(one["module"], one["name"])
            for one in functions for alias in one["aliases"]}
    weights: Counter[Function] = Counter()
    for row in filter(str.strip, table.splitlines()):
        period, module, symbol = (cell.strip() for cell in row.split("\t"))
        name = symbol.split(" ", 1)[1]  # After "[.]" or "[k]".
        weights[function_at(functions, module, int(name, 16)) if name.startswith("0x")
                else same.get(key(module, name), key(module, name))] += int(period)
    return weights


def compare(bench: Bench, job: str) -> Figure:
    with JOBS[job](bench) as pid:
        # perfd starts and stops sooner, so with it inside both see nearly the same phases.
        with perfd_daemon(bench), perf_attached(bench, pid, "--no-bpf-event"):
            bench.run("perfd", "start", "--pid", pid)
            time.sleep(10 * bench.scale)
            bench.run("perfd", "stop")
    report = bench.json("perfd", "report", "--json")
    weights = perf_weights(bench, report["functions"])
    if not weights or not report["samples"]:
        raise BenchError(f"a profile of {job} is empty")

    perf = {function: weight / weights.total() for function, weight in weights.items()}
    ours: dict[Function, float] = {}
    for one in report["functions"]:
        function = key(one["module"], one["name"])
        ours[function] = ours.get(function, 0) + one["self"]
    gaps = {function: abs(ours.get(function, 0) - perf.get(function, 0))
            for shares in (ours, perf)
            for function in sorted(shares, key=shares.__getitem__)[-TOP:]}
    worst = max(gaps, key=gaps.__getitem__)
    return Figure(f"Top functions of {job}", f"{ours.get(worst, 0):.1%}",
                  f"perf {perf.get(worst, 0):.1%}", "within 2 points", gaps[worst] <= LIMIT,
                  f"The widest gap in either tool's top {TOP}: {worst[1]} in {worst[0]}; "
                  f"{report['samples']:,} samples.")


def run(bench: Bench) -> Iterator[Figure]:
    for job in JOBS:
        yield compare(bench, job)
