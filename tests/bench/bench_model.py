"""The pipeline model beside llvm-mca: its error on timed loops, its speed, and its coverage.

Only means are printed, so that the held-out kernels stay out of all tuning.
"""

import re
from dataclasses import dataclass
from statistics import mean, median
from typing import Callable, Iterator

from harness import ROOT, Bench, Figure

KERNELS = ROOT / "tests/programs/kernels.c"
BUILDS = {
    "gcc-O1": "gcc -O1",
    "gcc-O2": "gcc -O2 -fno-tree-vectorize",
    "gcc-O3": "gcc -O3",
    "gcc-native": "gcc -O3 -march=native -ffast-math",
    "clang-O2": "clang -O2",
    "clang-native": "clang -O3 -march=native -ffast-math",
}
LIBRARIES = ("libc.so.6", "libm.so.6", "libopenblas.so.0")
MCA = ("llvm-mca-19", "-mcpu=native")
MCA_ITERATIONS = 200


@dataclass
class Loop:
    is_held_out: bool
    measured: float
    predicted: float
    bound: float
    predict_ns: float
    code: bytes
    mca: float = 0


def time_loops(bench: Bench) -> list[Loop]:
    kernels = [f"{kind.lower()}_{name}" for kind, name in
               re.findall(r"^(TUNED|HELD_OUT)\((\w+)", KERNELS.read_text(), re.M)]
    for name, command in BUILDS.items():
        bench.run(*command.split(), "-fno-math-errno", "-shared", "-fPIC", "-c", KERNELS)
        # Linked apart: with -ffast-math, the library would change the process's FP mode.
        bench.run("gcc", "-shared", "kernels.o", "-o", f"{name}.so")
    subjects = [f"./{build}.so:{kernel}" for build in BUILDS for kernel in kernels]
    lines = bench.run("model_loops", *subjects, limit_s=900).out
    return [Loop(":held_out" in name, float(measured), float(predicted), float(bound), float(ns),
                 bytes.fromhex(code))
            for name, measured, predicted, bound, ns, code in map(str.split, lines.splitlines())]


def disassemble(bench: Bench, loops: list[Loop]) -> list[str]:
    """INT3 parts the loops, so that one run of the disassembler does them all."""
    code = b"\xcc".join(loop.code for loop in loops)
    text = bench.run("llvm-mc-19", "--disassemble", stdin=" ".join(map(hex, code))).out
    return text.split("\tint3\n")


def ask_mca(bench: Bench, loops: list[Loop]) -> float:
    """Fills in llvm-mca's predictions, and gives the seconds that it takes for one loop."""
    listings = disassemble(bench, loops)
    regions = "".join(f"# LLVM-MCA-BEGIN\n{text}# LLVM-MCA-END\n" for text in listings)
    out = bench.run(*MCA, f"-iterations={MCA_ITERATIONS}", "-all-views=false", "-summary-view",
                    stdin=regions).out
    for loop, cycles in zip(loops, re.findall(r"Total Cycles: +(\d+)", out), strict=True):
        loop.mca = int(cycles) / MCA_ITERATIONS
    return mean(bench.run(*MCA, stdin=text).cpu_s for text in listings[::16])


def errors(loops: list[Loop], cycles: Callable[[Loop], float]) -> list[float]:
    return [abs(cycles(loop) / loop.measured - 1) for loop in loops]


def accuracy(name: str, loops: list[Loop], has_target: bool) -> Figure:
    ours, theirs = errors(loops, lambda loop: loop.predicted), errors(loops, lambda loop: loop.mca)
    above = sum(loop.bound > 1.05 * loop.measured for loop in loops)
    return Figure(name, f"{mean(ours):.1%}", f"llvm-mca {mean(theirs):.1%}",
                  "half, under 5%" if has_target else "",
                  mean(ours) < min(0.05, mean(theirs) / 2) if has_target else None,
                  f"{len(loops)} loops; medians {median(ours):.1%} and {median(theirs):.1%}. "
                  f"The lower bound is over 5% above the measured cycles for {above}.")


def coverage(bench: Bench) -> Figure:
    for library in LIBRARIES:
        path = bench.run("gcc", f"-print-file-name={library}").out.strip()
        bench.run("objcopy", "-O", "binary", "--only-section=.text", path, library + ".text")
    lines = bench.run("model_coverage", *(library + ".text" for library in LIBRARIES)).out
    counts = {name: [int(count) for count in rest]
              for name, *rest in map(str.split, lines.splitlines())}
    worst = max(counts, key=lambda name: counts[name][-1])
    *_, borrowed, unsupported, unknown = counts[worst]
    total = sum(counts[worst])
    return Figure("Instructions with model data", f"{1 - unknown / total:.3%}", "", "99.9%",
                  unknown <= total / 1000,
                  f"Of {total:,} in libc, libm and OpenBLAS, on the worst-covered core, {worst}. "
                  f"{borrowed / total:.2%} have borrowed data, and {unsupported / total:.1%} are "
                  "marked as not running on it.")


def run(bench: Bench) -> Iterator[Figure]:
    loops = time_loops(bench)
    mca_s = ask_mca(bench, loops)
    ours_s = mean(loop.predict_ns for loop in loops) / 1e9
    yield accuracy("Mean error of cycles, held-out loops",
                   [loop for loop in loops if loop.is_held_out], True)
    yield accuracy("The same, on the loops used for tuning",
                   [loop for loop in loops if not loop.is_held_out], False)
    yield Figure("Time to predict one loop", f"{ours_s * 1e6:.0f} µs",
                 f"llvm-mca {mca_s * 1e3:.0f} ms", "a hundredth", 100 * ours_s <= mca_s,
                 "perfd's is a call in a running process; llvm-mca's includes starting it.")
    yield coverage(bench)
