"""Call stacks beside `perf record --call-graph dwarf`: how many are whole, the size of the file,
and the wait for the call tree. perf samples at 999 Hz, the most that perfd's budget allows.
"""

import re
import time
from typing import Iterator

import jobs
from harness import Bench, Figure
from profilers import PERF_DATA, PERF_QUICK_EXIT, perf_attached, perfd_attached, perfd_daemon

PERF_RATE_HZ = 999
PERF_STACKS = ("--call-graph", "dwarf", "-F", str(PERF_RATE_HZ))
FIRST_FRAME = re.compile(r"\b(main|__libc_start_(call_)?main\w*|start_thread|_*clone3?)\b")
# A thread that has ended has no stack. perf takes no samples from then on.
ENDED_THREAD = "[exit];"
LEAST_WHOLE = 0.999
SIZE_LENGTH_S = 60
TREE_LENGTH_S = 10


def count_ours(bench: Bench, pid: int, length_s: float) -> tuple[int, int]:
    """Gives the samples whose stacks reach their start, and all of them."""
    with perfd_attached(bench, pid):
        time.sleep(length_s)
    lines = [line.rsplit(" ", 1) for line in
             bench.run("perfd", "export", "--format", "folded").out.splitlines()]
    return (sum(int(count) for stack, count in lines
                if FIRST_FRAME.search(stack) and not stack.startswith("[")
                or stack.startswith(ENDED_THREAD)),
            sum(int(count) for _, count in lines))


def count_perfs(bench: Bench, pid: int, length_s: float) -> tuple[int, int]:
    with perf_attached(bench, pid, *PERF_STACKS, *PERF_QUICK_EXIT):
        time.sleep(length_s)
    script = bench.run("perf", "script", "-i", PERF_DATA, "--no-inline", "--fields", "tid,ip,sym")
    stacks = [stack for stack in script.out.split("\n\n") if stack.strip()]
    return sum(1 for stack in stacks if FIRST_FRAME.search(stack)), len(stacks)


def whole_figure(name: str, ours: list[tuple[int, int]], perfs: list[tuple[int, int]]) -> Figure:
    whole, count = map(sum, zip(*ours))
    perf_whole, perf_count = map(sum, zip(*perfs))
    return Figure(f"Stacks that reach main, {name}", f"{whole / count:.2%}",
                  f"perf {perf_whole / perf_count:.2%}", f"{LEAST_WHOLE:.1%}",
                  whole >= LEAST_WHOLE * count,
                  f"Or the thread's start: {whole:,} of {count:,} samples.")


def whole_stacks(bench: Bench) -> Iterator[Figure]:
    ours, perfs = [], []
    folder = bench.build / "workloads"
    for workload in sorted([*folder.glob("*-gcc-O2"), *folder.glob("*-clang-O3")]):
        with bench.spawn(workload, "3600s") as job:
            ours.append(count_ours(bench, job.pid, 0.5 * bench.scale))
            perfs.append(count_perfs(bench, job.pid, 0.2 * bench.scale))
    yield whole_figure("workloads", ours, perfs)
    for name in ("LAMMPS", "python3.11d"):
        with jobs.JOBS[name](bench) as pid:
            yield whole_figure(name, [count_ours(bench, pid, 5 * bench.scale)],
                               [count_perfs(bench, pid, 2 * bench.scale)])


def file_size(bench: Bench) -> Figure:
    """A shorter run at a higher rate takes as many samples, and so finds as many stacks."""
    length_s = min(SIZE_LENGTH_S, 10 * bench.scale)
    with jobs.lammps(bench) as pid:
        with perfd_daemon(bench):
            bench.run("perfd", "record", "--pid", pid, "--duration", f"{length_s:g}s", "-o", "p",
                      "--frequency", f"{PERF_RATE_HZ * SIZE_LENGTH_S / length_s:.0f}")
        _, perf_samples = count_perfs(bench, pid, 2)
    samples = bench.json("perfd", "status", "--json", "p")["samples"]
    ours_bytes = (bench.scratch / "p").stat().st_size
    sample_bytes = (bench.scratch / PERF_DATA).stat().st_size / perf_samples
    how = "Measured" if length_s == SIZE_LENGTH_S else "Extrapolated (SCALE=6 runs the full 60 s)"
    return Figure("File size with stacks, 60 s of LAMMPS", f"{ours_bytes / 1e6:.2f} MB",
                  f"perf {sample_bytes * samples / 1e6:.0f} MB", "a hundredth",
                  100 * ours_bytes <= sample_bytes * samples,
                  f"{how}: {samples:,} samples in {length_s:g} s. perf's is for as many, "
                  f"extrapolated from {sample_bytes:,.0f} bytes a sample.")


def wait_for_tree(bench: Bench) -> Figure:
    with jobs.python(bench) as pid:
        with perfd_daemon(bench):
            bench.run("perfd", "start", "--pid", pid)
            time.sleep(TREE_LENGTH_S)
            stop_s = bench.run("perfd", "stop").wall_s
            stacks_s = bench.run("perfd", "stacks").wall_s
        with perf_attached(bench, pid, *PERF_STACKS):
            time.sleep(TREE_LENGTH_S)
    perf_s = bench.run("perf", "report", "-i", PERF_DATA, "--stdio", limit_s=600).wall_s
    ours_s = stop_s + stacks_s
    return Figure("Stop to call tree, python3.11d", f"{ours_s:.3f} s", f"perf {perf_s:.1f} s",
                  "20x faster", 20 * ours_s <= perf_s,
                  f"{perf_s / ours_s:.0f}x, on {TREE_LENGTH_S} s: stop {1000 * stop_s:.0f} ms, "
                  f"stacks {1000 * stacks_s:.0f} ms. The time that perf record takes to stop is "
                  "left out.")


def run(bench: Bench) -> Iterator[Figure]:
    yield from whole_stacks(bench)
    yield file_size(bench)
    yield wait_for_tree(bench)
