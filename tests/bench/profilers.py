"""Attaches perfd, or perf, to a running job for the length of a block."""

import contextlib
import os
import signal
import subprocess
from typing import Iterator

from harness import Bench, BenchError, Word, wait_until
from processes import family

PERF_DATA = "perf.data"
# Spares the second that perf spends on its way out; a sample costs the same.
PERF_QUICK_EXIT = ("--no-bpf-event", "--no-buildid", "--no-buildid-cache")


@contextlib.contextmanager
def perfd_daemon(bench: Bench) -> Iterator[int]:
    """Gives the pid of a daemon, whose family has the workers and readers."""
    if os.geteuid() != 0:
        raise BenchError("it needs root; run `sudo make bench`")
    with bench.spawn("perfd", "daemon") as daemon:
        wait_until(lambda: any(path.is_socket() for path in bench.perfd_dir.rglob("*")),
                   "the daemon's socket")
        yield daemon.pid


@contextlib.contextmanager
def perfd_attached(bench: Bench, pid: int, *options: Word) -> Iterator[int]:
    """Gives the daemon's pid. Afterwards the session is the latest, which `report` reads."""
    with perfd_daemon(bench) as daemon:
        bench.run("perfd", "start", "--pid", pid, *options)
        yield daemon
        bench.run("perfd", "stop")


@contextlib.contextmanager
def perf_attached(bench: Bench, pid: int, *options: Word) -> Iterator[int]:
    """Gives perf's pid once it samples. Afterwards its profile is PERF_DATA."""
    for _ in range(3):  # It gives up if one of the job's processes has just ended.
        pids = ",".join(str(member) for member in family(pid))
        with bench.spawn("perf", "record", "-p", pids, "-o", PERF_DATA, "--control", "fd:0,1",
                         *options, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as perf:
            assert perf.stdin and perf.stdout
            print("ping", file=perf.stdin, flush=True)
            if "ack" in perf.stdout.readline():
                yield perf.pid
                perf.send_signal(signal.SIGINT)
                perf.wait(60)
                return
    raise BenchError("perf record did not start")
