"""Real programs from Debian, as steady jobs that run until their block ends."""

import contextlib
import re
from pathlib import Path
from typing import Callable, ContextManager, Iterator

from harness import Bench, BenchError, Word, wait_until
from processes import family_cpu_s

PYTHON_PROGRAM = """
import json, re
records = [{"id": i, "name": f"item {i * 7919 % 1000}", "tags": list(range(i % 9))}
           for i in range(2000)]
while True:
    text = json.dumps(records)
    counts = {}
    for word in re.findall(r"\\w+", text):
        counts[word] = counts.get(word, 0) + 1
    sorted(json.loads(text), key=lambda record: (record["name"], -record["id"]))
    sum(i * i % 7 for i in range(20000))
"""


def read_example(path: str, package: str) -> str:
    try:
        return Path(path).read_text()
    except FileNotFoundError as error:
        raise BenchError(f"{path} is missing; install {package}") from error


@contextlib.contextmanager
def running(bench: Bench, *argv: Word) -> Iterator[int]:
    """Gives the job's pid once it is past its start-up."""
    with bench.spawn(*argv) as job:
        wait_until(lambda: job.poll() is not None or family_cpu_s(job.pid) > 0.5,
                   f"{argv[0]} to get going")
        yield job.pid
        if job.poll() is not None:
            raise BenchError(f"{argv[0]} ended early, with status {job.returncode}")


def running_alone(bench: Bench, *argv: Word) -> ContextManager[int]:
    """An MPI program as one process of one thread, with its temporary files in scratch."""
    return running(bench, "env", "OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_pml=ob1",
                   "OMPI_MCA_btl=self", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1",
                   f"TMPDIR={bench.scratch}", *argv)


def python(bench: Bench) -> ContextManager[int]:
    """The debug build of CPython, on JSON, regular expressions, sorting and arithmetic."""
    return running(bench, "python3.11d", "-c", PYTHON_PROGRAM)


def lammps(bench: Bench) -> ContextManager[int]:
    """The Lennard-Jones melt, without an end."""
    melt = read_example("/usr/share/lammps/examples/melt/in.melt", "lammps-examples")
    (bench.scratch / "in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 100000000", melt))
    return running_alone(bench, "lmp", "-in", "in.melt", "-log", "none")


def hpcc(bench: Bench) -> ContextManager[int]:
    """The HPC Challenge suite on one rank, at a size that takes a minute or so."""
    example = read_example("/usr/share/doc/hpcc/examples/_hpccinf.txt", "hpcc")
    one_rank = re.sub(r"(?m)^\d+(\s+[PQ]s)$", r"1\1", example)
    (bench.scratch / "hpccinf.txt").write_text(re.sub(r"(?m)^\d+(\s+Ns)$", r"6000\1", one_rank))
    return running_alone(bench, "hpcc")


JOBS: dict[str, Callable[[Bench], ContextManager[int]]] = {
    "python3.11d": python, "LAMMPS": lammps, "hpcc": hpcc,
}
