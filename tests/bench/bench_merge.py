"""Merging the profiles of many ranks."""

import resource
import shutil
import sqlite3
from typing import Iterator

import jobs
from harness import Bench, Figure
from profilers import perfd_daemon

RANKS = 1000
RECORDED = 5


def run(bench: Bench) -> Iterator[Figure]:
    with jobs.lammps(bench) as pid, perfd_daemon(bench):
        for i in range(RECORDED):
            bench.run("perfd", "record", "--pid", pid, "--duration", "1s", "--frequency", 10000,
                      "-o", f"recorded-{i}")
    names = [f"rank-{rank}" for rank in range(RANKS)]
    for rank, name in enumerate(names):
        shutil.copy(bench.scratch / f"recorded-{rank % RECORDED}", bench.scratch / name)
        database = sqlite3.connect(bench.scratch / name)
        database.executescript(
            f"PRAGMA synchronous = OFF; UPDATE threads SET rank_number = {rank + 1}")
        database.close()

    quarter_s = bench.run("perfd", "merge", *names[:RANKS // 4], "-o", "quarter").wall_s
    whole_s = bench.run("perfd", "merge", *names, "-o", "whole").wall_s
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    report_s = bench.run("perfd", "report", "whole").wall_s
    yield Figure(f"Merging {RANKS:,} ranks", f"{whole_s:.1f} s", "", "10 s", whole_s <= 10,
                 f"Copies of {RECORDED} profiles of LAMMPS, 10,000 samples each. A quarter of them "
                 f"take {quarter_s:.1f} s; the report on all takes {report_s:.1f} s.")
    yield Figure("Its memory", f"{peak_mb:.0f} MB", "", "500 MB", peak_mb <= 500,
                 "An upper bound: the peak of any command that the benchmarks have run so far.")
