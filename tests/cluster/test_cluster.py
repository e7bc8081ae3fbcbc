"""LAMMPS on two ranks, under Open MPI and under a real Slurm. It expects a network of its own."""

import re
import socket
import subprocess
import time
from pathlib import Path
from typing import Any, Callable

from scratch import ScratchCase

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
AuthType=auth/munge
AuthInfo=socket={folder}/munge/socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def wait_for(condition: Callable[[], Any]) -> None:
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    raise AssertionError("it did not happen within a minute")


class LammpsCase(ScratchCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
        (cls.folder / "in.melt").write_text(re.sub(r"(?m)^run\s.*", "run ${steps}", melt))
        cls.environment.update(
            OMP_NUM_THREADS="1", OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
            OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader", OMPI_MCA_oob_tcp_if_include="lo")

    @staticmethod
    def lammps(steps: int) -> list[str]:
        return ["lmp", "-in", "in.melt", "-log", "none", "-var", "steps", str(steps)]

    def check_job(self, profile: str) -> None:
        report = self.json("perfd", "report", profile, "--json")
        self.assertEqual(sorted(rank["rank"] for rank in report["ranks"]), [0, 1])
        self.assertGreater(sum(rank["mpi"] for rank in report["ranks"]), 0)
        pair = next(loop for loop in report["loops"] if "PairLJCut::compute" in loop["function"])
        self.assertGreater(pair["ranks"]["min_seconds"], 0)
        self.assertLessEqual(pair["ranks"]["mean_seconds"], pair["ranks"]["max_seconds"])
        self.assertIn("The slowest is rank", self.output("perfd", "report", profile))

    def check_rank_files(self, folder: str) -> None:
        paths = sorted((self.folder / folder).iterdir())
        self.assertEqual([path.name for path in paths],
                         [f"{socket.gethostname()}-{rank}" for rank in (0, 1)])
        self.output("perfd", "merge", *paths, "-o", f"{folder}.perfd")
        self.check_job(f"{folder}.perfd")


class OpenMpiTest(LammpsCase):
    def test_each_rank_writes_a_profile(self) -> None:
        self.output("mpirun", "--oversubscribe", "-n", "2", "perfd", "record", "-o", "out/%h-%r",
                    "--", *self.lammps(1000))
        self.check_rank_files("out")

    def test_a_profile_of_mpirun_knows_the_ranks(self) -> None:
        self.output("perfd", "record", "-o", "all.perfd", "--", "mpirun", "--oversubscribe", "-n",
                    "2", *self.lammps(1000))
        self.check_job("all.perfd")


class SlurmTest(LammpsCase):
    @classmethod
    def spawn(cls, *argv: str) -> None:
        process = subprocess.Popen(argv, cwd=cls.folder, env=cls.environment,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        cls.addClassCleanup(process.wait)
        cls.addClassCleanup(process.terminate)

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        for name in ("munge", "state", "spool"):
            (cls.folder / name).mkdir()
        munge = cls.folder / "munge"
        (cls.folder / "slurm.conf").write_text(SLURM_CONF.format(
            host=socket.gethostname().split(".")[0], folder=cls.folder))
        cls.environment["SLURM_CONF"] = str(cls.folder / "slurm.conf")
        cls.output("mungekey", "--create", f"--keyfile={munge}/key")
        cls.spawn("munged", "--foreground", "--force", f"--key-file={munge}/key",
                  f"--socket={munge}/socket", f"--pid-file={munge}/pid",
                  f"--seed-file={munge}/seed")
        wait_for((munge / "socket").exists)
        # Outside the job's steps, as a node's own daemon would be.
        cls.spawn("perfd", "daemon")
        cls.spawn("slurmctld", "-D")
        cls.spawn("slurmd", "-D")
        wait_for(lambda: "idle" in cls.attempt("sinfo", "--noheader").stdout)

    def test_each_task_writes_a_profile(self) -> None:
        self.output("srun", "--mpi=pmix", "-n", "2", "perfd", "record", "-o", "out/%h-%r", "--",
                    *self.lammps(1000))
        self.check_rank_files("out")

    def test_start_attaches_to_a_running_job(self) -> None:
        job = self.output("sbatch", "--parsable", "-n", "2", "-o", "job.out", "--wrap",
                          " ".join(["srun", "--mpi=pmix", *self.lammps(10**8)])).strip()
        try:
            wait_for(lambda: self.attempt("grep", "-q", "LAMMPS", "job.out").returncode == 0)
            self.output("perfd", "start", "--job", job, "--name", "melt")
            wait_for(lambda: self.json("perfd", "status", "melt", "--json")["samples"] > 1500)
            self.output("perfd", "stop")
        finally:
            self.output("scancel", job)
            wait_for(lambda: not self.output("squeue", "--noheader"))
        self.check_job("melt")
