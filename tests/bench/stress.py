"""Trials of what a production machine does to a profiler. Each is bounded, and stops by itself."""

import contextlib
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

from bench_slowdown import work
from harness import ROOT, Bench, Figure, children_cpu_s, wait_until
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
    def holdings() -> tuple[int, int, int]:
        time.sleep(0.3)
        links = [os.readlink(path) for path in Path(f"/proc/{daemon}/fd").iterdir()]
        return (len(links), (" ".join(links) + read(daemon, "maps")).count("anon_inode:bpf"),
                memory_bytes([daemon]))

    count = bench.rounds(1000)
    with perfd_daemon(bench) as daemon, bench.spawn("crowd", "processes", **PIPES) as job:
        print(1e5, file=job.stdin, flush=True)
        for i in range(count):
            # The daemon keeps unwind tables for later sessions. A long first one makes them all.
            bench.run("perfd", "start", "--pid", job.pid, "--name", "brief")
            time.sleep(0 if i else 5)
            bench.run("perfd", "stop")
            bench.run("perfd", "rm", "brief")
            if i == count // 5:
                early = holdings()
        fds, objects, memory = (late - soon for late, soon in zip(holdings(), early))
    yield trial(f"{count:,} starts and stops", f"{fds:+}, {objects:+}, {memory / 1e3:+.0f} kB",
                "no growth", fds <= 0 and objects <= 0 and memory <= 100e3,
                "The daemon's descriptors, BPF objects and memory, on a job that keeps forking.")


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


def debug_bytes(bench: Bench, path: str) -> int:
    """Strings do not count, since the linker keeps one copy of each."""
    sizes = re.findall(r"^\.debug_(?!str|line_str)\S+ +(\d+)", bench.run("size", "-A", path).out,
                       re.MULTILINE)
    return sum(int(size) for size in sizes)


def link_heavy_program(bench: Bench, least_bytes: int) -> None:
    """Many copies of a C++ unit, and then a workload. As from clang, no index names its unit."""
    bench.run("g++", "-c", "-O1", "-g", "-fno-eliminate-unused-debug-types", "-include",
              "bits/stdc++.h", "-iquote", ROOT, ROOT / "workloads/containers.cpp", "-o", "unit.o")
    bench.run("objcopy", "--localize-symbol=main", "--remove-section=*.debug_aranges", "unit.o")
    bench.run("clang", "-c", "-O2", "-g", "-iquote", ROOT, ROOT / "workloads/stencil.c")
    copies = least_bytes // debug_bytes(bench, "unit.o") + 1
    bench.run("g++", "-fuse-ld=lld", "-Wl,--allow-multiple-definition", "-o", "heavy",
              *["unit.o"] * copies, "stencil.o", bench.build / "workloads/truth.o", limit_s=600)


def dwarf(bench: Bench) -> Iterator[Figure]:
    def has_lines() -> bool:
        used.append(memory_bytes(family(daemon)))
        loops = bench.json("perfd", "report", "--json")["loops"]
        return any((loop["file"] or "").endswith("stencil.c") for loop in loops)

    link_heavy_program(bench, 500 * 10**6)
    used: list[int] = []
    with perfd_daemon(bench) as daemon, bench.spawn("./heavy", "1000s") as job:
        begin_s = time.monotonic()
        bench.run("perfd", "start", "--pid", job.pid)
        wait_until(has_lines, "a report with the hot loop's line", 120)
        took_s = time.monotonic() - begin_s
        used.append(memory_bytes(family(daemon)))
        bench.run("perfd", "stop")
    yield trial(f"A binary with {debug_bytes(bench, 'heavy') / 1e6:.0f} MB of DWARF",
                f"{took_s:.1f} s, {max(used) / 1e6:.0f} MB", "5 s, 500 MB",
                took_s <= 5 and max(used) < 500e6,
                "From `start` to a report with the loop's line, and the memory of daemon, worker "
                "and reader, apart from mapped files.")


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


def list_system_files() -> list[Path]:
    paths = (Path(folder, name) for top in ("bin", "sbin", "lib", "lib64", "libexec")
             for folder, _, names in os.walk(f"/usr/{top}") for name in names)
    return sorted({path.stat().st_ino: path for path in paths
                   if path.is_file() and not path.is_symlink() and is_elf(path)}.values())


def system_files(bench: Bench) -> Iterator[Figure]:
    """A hang is told by CPU time, so that a busy machine makes none."""
    paths = list_system_files()[::max(1, round(1 / bench.scale))]
    faults, refused, begin_s = [], 0, children_cpu_s()
    for path in paths:
        limit_s = 20 + 2 * path.stat().st_size // 10**6
        with bench.spawn("prlimit", f"--cpu={limit_s}", "perfd", "analyze", path) as analysis:
            with contextlib.suppress(subprocess.TimeoutExpired):
                analysis.wait(20 * limit_s)
            refused += analysis.returncode == 1
            if analysis.returncode not in (0, 1):
                faults.append(str(path))
    yield trial(f"analyze on {len(paths):,} system files", f"{len(faults)} faults",
                "no crash, no hang", not faults,
                f"It took {children_cpu_s() - begin_s:.0f} s of CPU time, and refused {refused} "
                "with a reason. " + " ".join(faults))


def fuzz(bench: Bench) -> Iterator[Figure]:
    length_s = bench.rounds(600)
    for source in sorted(ROOT.glob("tests/fuzz/fuzz_*.c")):
        target = source.stem.removeprefix("fuzz_")
        with bench.spawn("make", "-C", ROOT, "fuzz", f"BUILD={os.path.relpath(bench.build, ROOT)}",
                         f"SECONDS={length_s}", f"TARGETS={target}", **PIPES) as make:
            said = re.search(rf"^{target}: (?:Done (\d+))?.*", make.communicate()[0], re.MULTILINE)
        yield trial(f"Fuzzing {target} for {length_s} s", f"{int(said and said[1] or 0):,} runs",
                    "no finding", make.returncode == 0,
                    said[0] if said else "`make fuzz` says why it did not run.")


TRIALS = {function.__name__: function
          for function in (sums, kills, leaks, length, dwarf, sharing, system_files, fuzz)}
