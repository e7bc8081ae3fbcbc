"""What a benchmark works with: a scratch folder, bounded commands, and figures to report.

A benchmark is a file bench_NAME.py beside this one, with a function
`run(bench: Bench) -> Iterator[Figure]`. A C file here is built as build/bench/NAME, linked
with perfd's own code. Commands find those programs, and the perfd under test, on their PATH.
"""

import contextlib
import json
import os
import resource
import signal
import subprocess
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Optional, Union

ROOT = Path(__file__).resolve().parents[2]
Word = Union[str, int, Path]


class BenchError(Exception):
    """A benchmark could not take its figures."""


@dataclass
class Figure:
    """One row of results, each value with its unit. `met` is None if there is no target."""

    name: str
    perfd: str
    peer: str
    target: str
    met: Optional[bool]
    note: str = ""


@dataclass
class Outcome:
    out: str
    wall_s: float
    cpu_s: float  # Of the command and the children that it waited for.


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def signal_group(process: "subprocess.Popen[str]", number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def wait_until(condition: Callable[[], bool], what: str, limit_s: float = 30) -> None:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {limit_s:g} s for {what}")
        time.sleep(0.01)


class Bench:
    """Commands run in `scratch`, which is also their home: every cache starts cold."""

    def __init__(self, build: Path, scratch: Path, scale: float) -> None:
        self.build = build
        self.scratch = scratch
        self.scale = scale  # Multiplies lengths of time and numbers of rounds.
        self.perfd_dir = scratch / "perfd"
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"},
            "PATH": f"{build}:{build / 'bench'}:{os.environ['PATH']}",
            "PERFD_DIR": str(self.perfd_dir),
            "HOME": str(scratch),
        }

    def rounds(self, usual: int) -> int:
        return max(2, round(usual * self.scale))

    @contextlib.contextmanager
    def spawn(self, *argv: Word, **options: Any) -> Iterator["subprocess.Popen[str]"]:
        """Runs a command until the block ends. The options are Popen's."""
        quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            process = subprocess.Popen([str(word) for word in argv], cwd=self.scratch,
                                       env=self.environment, start_new_session=True,
                                       text=True, errors="replace", **{**quiet, **options})
        except FileNotFoundError as error:
            raise BenchError(f"{argv[0]} is not installed; run `sudo make bench`") from error
        with process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    signal_group(process, signal.SIGTERM)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(3)
                    signal_group(process, signal.SIGKILL)

    def run(self, *argv: Word, stdin: str = "", limit_s: float = 120) -> Outcome:
        """Runs a command to its end, which must be a success."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = textwrap.shorten(" ".join(str(word) for word in argv), 300)
        begin_s, begin_cpu_s = time.monotonic(), children_cpu_s()
        with self.spawn(*argv, **pipes) as process:
            try:
                out, err = process.communicate(stdin, limit_s * max(1, self.scale))
            except subprocess.TimeoutExpired as error:
                raise BenchError(f"`{command}` did not end in {error.timeout:g} s") from error
        if process.returncode != 0:
            raise BenchError(f"`{command}` exited with {process.returncode}: {err.strip()}")
        return Outcome(out, time.monotonic() - begin_s, children_cpu_s() - begin_cpu_s)

    def json(self, *argv: Word) -> Any:
        return json.loads(self.run(*argv).out)
