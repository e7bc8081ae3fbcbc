"""The gain that perfd predicts for each kind of advice, beside the gain of following it.

ADVICE_CASES="alias fma" runs only those kinds.
"""

import os
from pathlib import Path
from typing import Iterator, Optional

from harness import Bench, Figure

RUN_LENGTH = "0.1s"
PROFILE_LENGTH = "1.5s"
# Advice that gains less is rightly left out.
LEAST_GAIN = 1.15
# What each basis promises: in words, and as the range of the measured over the predicted gain.
PROMISES = {
    "model": ("within 1.5x", 1 / 1.5, 1.5),
    "ceiling": ("no more", 0.0, 1.1),
    "guess": ("within 2.5x", 1 / 2.5, 2.5),
}


def repeat_s(bench: Bench, program: Path) -> float:
    """The CPU time of one repeat of the kernel, at best."""
    runs = (bench.json(program, RUN_LENGTH) for _ in range(bench.rounds(3)))
    return min(float(run["loops"][0]["share"] * run["cpu_seconds"] / run["repeats"])
               for run in runs)


def find_advice(bench: Bench, program: Path, kind: str) -> Optional[tuple[float, str]]:
    """The gain of the first advice of that kind, and its basis."""
    profile = f"{program.name}.perfd"
    bench.run("perfd", "record", "-o", profile, "--", program, PROFILE_LENGTH)
    for advice in bench.json("perfd", "report", "-i", profile, "--json")["advice"]:
        if advice["kind"] == kind and advice["gain"]:
            return float(advice["gain"]), str(advice["gain_basis"])
    return None


def run(bench: Bench) -> Iterator[Figure]:
    for slow in sorted((bench.build / "workloads" / "advice").glob("*-slow")):
        kind = slow.name.removesuffix("-slow")
        if kind not in os.environ.get("ADVICE_CASES", kind).split():
            continue
        advice = find_advice(bench, slow, kind)
        measured = repeat_s(bench, slow) / repeat_s(bench, slow.with_name(f"{kind}-fixed"))
        title, truth = f"Gain of advice: {kind}", f"{measured:.2f}x measured"
        if not advice:
            yield Figure(title, "not given", truth, f"given from {LEAST_GAIN}x",
                         measured < LEAST_GAIN)
            continue
        gain, basis = advice
        target, least, most = PROMISES[basis]
        yield Figure(title, f"{gain:.2f}x, {basis}", truth, target,
                     least <= measured / gain <= most)
