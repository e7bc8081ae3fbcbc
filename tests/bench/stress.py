"""Trials of what a production machine does to a profiler. Each is bounded, and stops by itself."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

from bench_slowdown import work
from harness import Bench, Figure, Word
from processes import family, memory_bytes, read
from profilers import perfd_daemon

PIPES: dict[str, Any] = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def trial(name: str, seen: str, must: str, held: bool, note: str = "") -> Figure:
    return Figure(name, seen, "", must, held, note)


def accounted_s(report: Any) -> float:
    return float(report["cpu_seconds"] + report["lost"] / report["session"]["rate_hz"])


def sums(bench: Bench) -> Iterator[Figure]:
    """The job prints the CPU time that it and its children took."""
    for name, shape, sessions in (("2,000 threads", "threads", 1),
                                  ("200 short processes a second", "processes", 1),
                                  ("32 sessions at once", "threads", 32)):
        with perfd_daemon(bench), bench.spawn("crowd", shape, **PIPES) as job:
            for i in range(sessions):
                bench.run("perfd", "start", "--pid", job.pid, "--name", f"{shape}{sessions}-{i}")
            true_s = work(job, 6)
            reports = []
            for i in range(sessions):
                bench.run("perfd", "stop", f"{shape}{sessions}-{i}")
                reports.append(bench.json("perfd", "report", f"{shape}{sessions}-{i}", "--json"))
        worst = max((accounted_s(report) / true_s - 1 for report in reports), key=abs)
        yield trial(name, f"{worst:+.1%}", "within 3%", abs(worst) <= 0.03,
                    f"Samples kept and lost, against {true_s:.1f} s of CPU time.")


def kills(bench: Bench) -> Iterator[Figure]:
    count, readable, dice = bench.rounds(200), 0, random.Random(6)
    with bench.spawn("crowd", "endless") as job:
        for _ in range(count // 8):
            with perfd_daemon(bench) as daemon:
                names = [f"killed-{dice.getrandbits(32)}" for _ in range(8)]
                for name in names:
                    bench.run("perfd", "start", "--pid", job.pid, "--name", name)
                time.sleep(dice.uniform(0, 1.2))
                victims = family(daemon)
                dice.shuffle(victims)
                for victim in victims:
                    time.sleep(dice.uniform(0, 0.02))
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(victim, signal.SIGKILL)
            for name in names:
                readable += bench.json("perfd", "report", name, "--json")["complete"] is False
        unharmed = job.poll() is None and ") R" in read(job.pid, "stat")
    yield trial(f"{count} kills at random moments", f"{readable} readable", "all; job unharmed",
                readable == count // 8 * 8 and unharmed,
                "Every daemon, worker and reader of each session is killed, in random order.")


def leaks(bench: Bench) -> Iterator[Figure]:
    def holdings() -> tuple[int, int]:
        time.sleep(0.3)
        return len(os.listdir(f"/proc/{daemon}/fd")), memory_bytes([daemon])

    count = bench.rounds(1000)
    with perfd_daemon(bench) as daemon, bench.spawn("crowd", "endless") as job:
        for i in range(count):
            bench.run("perfd", "start", "--pid", job.pid, "--name", "brief")
            bench.run("perfd", "stop")
            bench.run("perfd", "rm", "brief")
            if i == count // 5:
                early = holdings()
        late = holdings()
    yield trial(f"{count:,} starts and stops", f"{late[0] - early[0]:+} fds, "
                f"{(late[1] - early[1]) / 1e3:+.0f} kB", "no growth",
                late[0] <= early[0] and late[1] <= early[1] + 200e3,
                "The daemon's descriptors, which hold its BPF objects, and its memory.")


def length(bench: Bench) -> Iterator[Figure]:
    def record(length_s: float) -> tuple[int, int]:
        with perfd_daemon(bench) as daemon:
            bench.run("perfd", "start", "--pid", job.pid, "--name", f"for{length_s:g}")
            time.sleep(length_s)
            used = memory_bytes(family(daemon))
            return used, Path(bench.json("perfd", "stop", "--json")["path"]).stat().st_size

    with bench.spawn(bench.build / "workloads/containers-gcc-O2", "1000s") as job:
        record(1)
        short, long = record(4 * bench.scale), record(40 * bench.scale)
    yield trial("A session ten times as long", f"{long[0] / short[0] - 1:+.0%}, "
                f"{long[1] / short[1]:.1f}x", "10%, 2x",
                long[0] <= 1.1 * short[0] and long[1] <= 2 * short[1], "Memory, and file size.")


def sharing(bench: Bench) -> Iterator[Figure]:
    with contextlib.ExitStack() as stack:
        jobs = [stack.enter_context(bench.spawn("victim", "spin", **PIPES)) for _ in range(9)]
        bare = min(work(job, 0.5) for job in jobs[-2:] * 3)
        stack.enter_context(perfd_daemon(bench))
        for job in jobs[:8]:
            bench.run("perfd", "start", "--pid", job.pid)
        for job in jobs:
            print(2, file=job.stdin, flush=True)
        slowdowns = [float(job.stdout.readline()) - bare for job in jobs if job.stdout]
    yield trial("Eight sessions and a bystander", f"{max(slowdowns):.2%}", "1% at most",
                max(slowdowns) <= 0.01, "The most time that any of the nine lost to interrupts.")


def is_elf(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
    return False


def system_files(bench: Bench) -> Iterator[Figure]:
    folders = [Path("/usr/bin"), Path("/usr/sbin"), *Path("/usr/lib").glob("*-linux-gnu")]
    paths: list[Word] = [path for folder in folders for path in sorted(folder.iterdir())
                         if path.is_file() and not path.is_symlink() and is_elf(path)]
    paths = paths[::max(1, round(1 / bench.scale))]
    faults = []
    for path in paths:
        with bench.spawn("perfd", "analyze", path) as analysis:
            with contextlib.suppress(subprocess.TimeoutExpired):
                analysis.wait(120)
            if analysis.returncode not in (0, 1):
                faults.append(str(path))
    yield trial(f"analyze on {len(paths):,} system files", f"{len(faults)} faults",
                "no crash, no hang", not faults, " ".join(faults))


TRIALS = {function.__name__: function
          for function in (sums, kills, leaks, length, sharing, system_files)}
