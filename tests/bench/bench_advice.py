"""The gain that perfd predicts for each kind of advice, beside the gain of following it."""

from pathlib import Path
from typing import Iterator, Optional

from harness import Bench, Figure

RUN_LENGTH = "0.1s"
PROFILE_LENGTH = "1.5s"


def repeat_s(bench: Bench, program: Path) -> float:
    """The CPU time of one repeat of the kernel, at best."""
    runs = (bench.json(program, RUN_LENGTH) for _ in range(bench.rounds(3)))
    return min(float(run["loops"][0]["share"] * run["cpu_seconds"] / run["repeats"])
               for run in runs)


def predicted_gain(bench: Bench, program: Path, kind: str) -> Optional[float]:
    profile = f"{program.name}.perfd"
    bench.run("perfd", "record", "-o", profile, "--", program, PROFILE_LENGTH)
    for advice in bench.json("perfd", "report", "-i", profile, "--json")["advice"]:
        if advice["kind"] == kind and advice["gain"]:
            return float(advice["gain"])
    return None


def run(bench: Bench) -> Iterator[Figure]:
    for slow in sorted((bench.build / "workloads" / "advice").glob("*-slow")):
        kind = slow.name.removesuffix("-slow")
        predicted = predicted_gain(bench, slow, kind)
        measured = repeat_s(bench, slow) / repeat_s(bench, slow.with_name(f"{kind}-fixed"))
        yield Figure(f"Gain of advice: {kind}",
                     f"{predicted:.2f}x predicted" if predicted else "not given",
                     f"{measured:.2f}x measured", "given", predicted is not None)
