"""The HTML page for LAMMPS: its size, the time to write it, and the time until it can be used."""

import contextlib
import importlib
import sys
import time
from typing import Iterator

import jobs
from harness import ROOT, Bench, Figure
from profilers import perfd_attached

LENGTH_S = 10


def time_to_draw(bench: Bench) -> tuple[float, float]:
    """Wall and CPU seconds of the best of a few loads, in a browser that is already running."""
    sys.path.append(str(ROOT / "tests/ecosystem"))
    with contextlib.closing(importlib.import_module("browser").Browser()) as browser:
        browser.call("Performance.enable", timeDomain="threadTicks")
        times_s = []
        for _ in range(bench.rounds(3)):
            browser.open(bench.scratch / "page.html")
            wall_s = float(browser.evaluate("performance.now()")) / 1000
            metrics = browser.call("Performance.getMetrics")["metrics"]
            times_s += [(wall_s, float(metric["value"])) for metric in metrics
                        if metric["name"] == "TaskDuration"]
        return min(times_s)


def run(bench: Bench) -> Iterator[Figure]:
    with jobs.lammps(bench) as pid, perfd_attached(bench, pid):
        time.sleep(LENGTH_S * bench.scale)
    written_s = min(bench.run("perfd", "export", "--format", "html", "-o", "page.html").wall_s
                    for _ in range(bench.rounds(3)))
    megabytes = (bench.scratch / "page.html").stat().st_size / 1e6
    drawn_s, cpu_s = time_to_draw(bench)

    yield Figure("HTML page of LAMMPS, size", f"{megabytes:.2f} MB", "", "under 5 MB",
                 megabytes < 5)
    yield Figure("HTML page of LAMMPS, written in", f"{written_s:.2f} s", "", "1 s", written_s <= 1)
    yield Figure("HTML page of LAMMPS, usable in", f"{drawn_s:.2f} s", "", "1 s", drawn_s <= 1,
                 "From navigation to the first frame of the summary, in headless Chromium; "
                 f"its main thread took {cpu_s:.2f} s of CPU time.")
