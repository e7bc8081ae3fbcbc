"""`perfd analyze --json` on all of OpenBLAS, beside disassembling it."""

from pathlib import Path
from typing import Iterator

from harness import Bench, BenchError, Figure, Outcome

LIBRARY = "/usr/lib/x86_64-linux-gnu/openblas-pthread/libopenblas.so.0"


def discard_output(bench: Bench, *argv: str) -> Outcome:
    return bench.run("sh", "-c", 'exec "$@" > /dev/null', "sh", *argv)


def run(bench: Bench) -> Iterator[Figure]:
    if not Path(LIBRARY).exists():
        raise BenchError("OpenBLAS is not installed; run `sudo make bench`")
    rounds = [(discard_output(bench, "perfd", "analyze", "--json", LIBRARY),
               discard_output(bench, "objdump", "-d", LIBRARY)) for _ in range(bench.rounds(2))]
    ours = min((ours for ours, _ in rounds), key=lambda outcome: outcome.wall_s)
    peer = min((peer for _, peer in rounds), key=lambda outcome: outcome.wall_s)
    yield Figure("analyze --json on all of OpenBLAS", f"{ours.wall_s:.1f} s",
                 f"objdump -d {peer.wall_s:.1f} s", "no slower", ours.wall_s <= peer.wall_s,
                 f"The best of {len(rounds)} runs each. perfd uses up to five threads, and took "
                 f"{ours.cpu_s:.1f} s of CPU time; objdump took {peer.cpu_s:.1f} s.")
