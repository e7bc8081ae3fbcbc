"""Runs benchmarks and prints their figures. A missed target is a result; a failed trial is not."""

import argparse
import importlib
import signal
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Callable, Iterator

import stress
from harness import Bench, BenchError, Figure

VERDICTS = {True: "met", False: "MISSED", None: ""}


def print_row(name: str, perfd: str, peer: str, target: str, verdict: str) -> None:
    print(f"{name:<44} {perfd:<16} {peer:<26} {target:<16} {verdict}".rstrip(), flush=True)


def print_figure(figure: Figure) -> None:
    print_row(figure.name, figure.perfd, figure.peer, figure.target, VERDICTS[figure.met])
    for line in textwrap.wrap(figure.note, 100):
        print(f"    {line}", flush=True)


def run_benchmark(name: str, run: Callable[[Bench], Iterator[Figure]], build: Path,
                  scale: float) -> bool:
    with tempfile.TemporaryDirectory(prefix="perfd-bench-", ignore_cleanup_errors=True) as scratch:
        try:
            held = True
            for figure in run(Bench(build, Path(scratch), scale)):
                print_figure(figure)
                held &= figure.met is not False or name not in stress.TRIALS
        except BenchError as error:
            print(f"{name} failed: {error}", file=sys.stderr, flush=True)
            return False
    return held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--scale", type=float, default=1, help="how many times longer to run")
    parser.add_argument("names", nargs="*", help="the benchmarks to run; by default, all")
    parser.add_argument("--stress", action="store_true", help="run the stress trials instead")
    options = parser.parse_args()
    known = stress.TRIALS if options.stress else {
        path.stem.removeprefix("bench_"): importlib.import_module(path.stem).run
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))}
    for name in options.names:
        if name not in known:
            parser.error(f"there is no benchmark '{name}'; choose from {', '.join(known)}")
    if not 0 < options.scale <= 100:
        parser.error("the scale must be above 0 and at most 100")

    # Unwinding ends the jobs that a benchmark started.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    print_row("Figure", "perfd", "Peer", "Target", "")
    results = [run_benchmark(name, known[name], options.build.resolve(), options.scale)
               for name in options.names or known]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
