"""Real programs from Debian, as steady jobs that run until their block ends."""

import contextlib
import re
import shutil
from pathlib import Path
from typing import Callable, ContextManager, Iterator

from harness import ROOT, Bench, BenchError, Word, wait_until
from processes import family_cpu_s, reaped_cpu_s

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
THREADS_PROGRAM = """
import sys, threading
started = threading.Barrier(500)
program = compile(sys.argv[1].replace("2000", "200"), "program", "exec")
for _ in range(started.parties):
    threading.Thread(target=lambda: (started.wait(), exec(program, {}))).start()
"""
NODE_PROGRAM = """
const records = Array.from({length: 2000}, (_, id) => ({id, name: `item ${id * 7919 % 1000}`}));
for (;;) {
    const text = JSON.stringify(records), counts = new Map();
    for (const word of text.match(/\\w+/g)) counts.set(word, (counts.get(word) ?? 0) + 1);
    JSON.parse(text).sort((a, b) => a.name.localeCompare(b.name) || b.id - a.id);
}
"""
POSTGRES_PROGRAMS = Path("/usr/lib/postgresql/15/bin")


def read_example(path: str, package: str) -> str:
    try:
        return Path(path).read_text()
    except FileNotFoundError as error:
        raise BenchError(f"{path} is missing; install {package}") from error


@contextlib.contextmanager
def running(bench: Bench, *argv: Word) -> Iterator[int]:
    """Gives the job's pid once it is past its start-up."""
    with bench.spawn(*argv) as job:
        wait_until(lambda: job.poll() is not None
                   or family_cpu_s(job.pid) + reaped_cpu_s(job.pid) > 0.5,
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
    (bench.scratch / "hpccinf.txt").write_text(re.sub(r"(?m)^\d+(\s+Ns)$", r"8000\1", one_rank))
    return running_alone(bench, "hpcc")


def python_threads(bench: Bench) -> ContextManager[int]:
    """The same work as `python`, on 500 threads that take turns."""
    return running(bench, "python3.11d", "-c", THREADS_PROGRAM, PYTHON_PROGRAM)


def gromacs(bench: Bench) -> ContextManager[int]:
    """A box of water, with PME."""
    (bench.scratch / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        "[ system ]\nwater\n[ molecules ]\n")
    (bench.scratch / "grompp.mdp").write_text(
        "dt = 0.0005\nnsteps = -1\ncoulombtype = PME\n"
        "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = 300\n")
    bench.run("gmx", "solvate", "-cs", "spc216", "-box", "3.73", "-p", "-o", "conf.gro")
    bench.run("gmx", "grompp", "-maxwarn", 3)
    return running(bench, "gmx", "mdrun", "-ntmpi", 1, "-ntomp", 1, "-pin", "off")


def clang(bench: Bench) -> ContextManager[int]:
    """The C++ workload, compiled again and again."""
    return running(bench, "sh", "-c", 'while clang++ -O2 -g -iquote "$0" -c -o /dev/null '
                   '"$0/workloads/containers.cpp"; do :; done', ROOT)


@contextlib.contextmanager
def node(bench: Bench) -> Iterator[int]:
    """With a perf map, which Node.js always puts in /tmp."""
    with running(bench, "node", "--perf-basic-prof", "--no-logfile-per-isolate",
                 "--logfile=/dev/null", "-e", NODE_PROGRAM) as pid:
        yield pid
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@contextlib.contextmanager
def postgres(bench: Bench) -> Iterator[int]:
    """A server of the user nobody, on a Unix socket alone, under pgbench."""
    folder = bench.scratch / "postgres"
    folder.mkdir()
    shutil.chown(folder, "nobody")
    bench.scratch.chmod(0o711)
    as_nobody = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
    pgbench = (POSTGRES_PROGRAMS / "pgbench", "-h", folder, "-U", "nobody")
    bench.run(*as_nobody, POSTGRES_PROGRAMS / "initdb", "--no-sync", folder / "data")
    with bench.spawn(*as_nobody, POSTGRES_PROGRAMS / "postgres", "-D", folder / "data", "-F",
                     "-k", folder, "-h", "") as server:
        wait_until(lambda: "ready" in read_if_there(folder / "data" / "postmaster.pid"),
                   "PostgreSQL to start")
        bench.run(*pgbench, "--initialize", "postgres")
        with bench.spawn(*pgbench, "--client", 4, "--time", 3600, "postgres") as clients:
            wait_until(lambda: family_cpu_s(clients.pid) > 0.1, "pgbench to get going")
            yield server.pid


def read_if_there(path: Path) -> str:
    with contextlib.suppress(FileNotFoundError):
        return path.read_text()
    return ""


JOBS: dict[str, Callable[[Bench], ContextManager[int]]] = {
    "python3.11d": python, "LAMMPS": lammps, "hpcc": hpcc,
}
