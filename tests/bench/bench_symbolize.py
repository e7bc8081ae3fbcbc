"""Symbolizing 20,000 random code addresses of python3.11d: CPU time, and agreement."""

import random
import re
from typing import Iterator

from harness import Bench, BenchError, Figure

BINARY = "/usr/bin/python3.11d"
PEER = "llvm-symbolizer-19"
ADDRESS_COUNT = 20_000


def random_code_addresses(bench: Bench) -> str:
    sections = bench.run("readelf", "--section-headers", "--wide", BINARY).out
    text = re.search(r" \.text +PROGBITS +(\w+) \w+ (\w+)", sections)
    if not text:
        raise BenchError(f"{BINARY} has no .text section")
    start, size_bytes = int(text[1], 16), int(text[2], 16)
    offsets = random.Random(1).sample(range(size_bytes), ADDRESS_COUNT)
    return "".join(f"{start + offset:#x}\n" for offset in offsets)


def places(output: str) -> list[list[str]]:
    """For each address, the file, line and column of each frame."""
    return [answer.split("\n")[1::2] for answer in output.strip().split("\n\n")]


def run(bench: Bench) -> Iterator[Figure]:
    addresses = random_code_addresses(bench)
    rounds = [(bench.run("perfd", "symbolize", "-e", BINARY, stdin=addresses),
               bench.run(PEER, "-e", BINARY, stdin=addresses)) for _ in range(bench.rounds(5))]
    ours_s = min(ours.cpu_s for ours, _ in rounds)
    peer_s = min(peer.cpu_s for _, peer in rounds)
    yield Figure("Symbolizing 20,000 addresses, CPU time", f"{ours_s:.3f} s",
                 f"{PEER} {peer_s:.2f} s", "half", 2 * ours_s <= peer_s,
                 f"The best of {len(rounds)} runs each.")

    same = sum(ours == peer for ours, peer in zip(*(places(side.out) for side in rounds[0])))
    yield Figure("The same file, line, column and inline depth", f"{same / ADDRESS_COUNT:.3%}",
                 PEER, "99.9%", same >= 0.999 * ADDRESS_COUNT)
