# SPDX-License-Identifier: GPL-2.0-or-later
"""Has plain Slurm commit, on demand, each error of its own that a soak meets only by chance."""

import fcntl
import os
import select
import shutil
import signal
from collections.abc import Callable

import logs
import policy
from cluster import LIST_JOBS, Breakdown, Cluster, wait_until

# A job stays in its Epilog on a node for as long as its file `hold.JOB.NODE` is there.
EPILOG = """#!/bin/sh
while [ -e @SANDBOX@/work/hold.$SLURM_JOB_ID.$SLURMD_NODENAME ]; do /bin/sleep 0.5; done
"""
SMALLEST_PIPE = 4096
LONGEST_COMMENT = 1000


class PlainSlurm:
    def __init__(self) -> None:
        nodes = {name: policy.Node(name, "CPUs=4") for name in ("n1", "n2")}
        self.cluster = Cluster(nodes, has_snug=False)
        self.work = self.cluster.folder / "work"
        self.errors: set[str] = set()

    def submit(self, *options: str) -> str:
        script = "--wrap=touch started.$SLURM_JOB_ID; exec sleep 3600"
        return self.cluster.require(
            "sbatch", "--parsable", "--qos=low", f"--chdir={self.work}", script, *options
        ).strip()

    def await_start(self, job: str) -> None:
        wait_until((self.work / f"started.{job}").exists, f"job {job} has started")

    def launch_and_hold(self, node: str, *options: str) -> str:
        job = self.submit(*options)
        self.await_start(job)
        (self.work / f"hold.{job}.{node}").touch()
        return job

    def await_error(self, text: str) -> None:
        wait_until(lambda: self.cluster.times_logged(text, "slurmctld"), f"it has logged '{text}'")

    def is_completing(self, node: str) -> bool:
        return "COMPLETING" in self.cluster.require("scontrol", "show", "node", node)

    def state_of(self, job: str) -> str:
        return self.cluster.require("squeue", "-h", "--states=all", "-o%T", f"-j{job}").strip()

    def end_jobs(self) -> None:
        for hold in self.work.glob("hold.*"):
            hold.unlink()
        self.cluster.require("scancel", "--me")
        wait_until(lambda: not self.cluster.require("squeue", "-h"), "its queue is empty")

    def miscount_accruing_jobs(self) -> None:
        """A requeued job keeps its old accrue_time until it has left its nodes. A hold meanwhile
        takes it off accrue_cnt, as its start has done already."""
        job = self.launch_and_hold("n1", "-wn1")
        self.cluster.require("scontrol", "requeue", job)
        self.cluster.require("scontrol", "hold", job)
        self.await_error("accrue_cnt underflow")
        self.end_jobs()

    def miscount_completing_jobs(self) -> None:
        """A requeue marks all nodes of a completing job as completing again, and counts it on none.
        One that had finished is asked again, and its answer is taken off comp_job_cnt."""
        job = self.launch_and_hold("n2", "-N2")
        self.cluster.require("scancel", job)
        wait_until(lambda: not self.is_completing("n1"), "n1 has finished with the job")
        self.cluster.require("scontrol", "requeuehold", job)
        self.await_error("comp_job_cnt underflow")

    def crash_scontrol(self) -> None:
        """It asks for the nodes when it prints the first job that has any, and uses the answer
        unchecked. A full pipe holds it back before that."""
        for _ in range(3 * SMALLEST_PIPE // LONGEST_COMMENT):  # its own buffer holds as much again
            self.submit("--hold", f"--comment={'x' * LONGEST_COMMENT}")
        self.await_start(self.submit("-wn1"))
        reading, writing = os.pipe()
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, SMALLEST_PIPE)
        with self.cluster.spawn(list(LIST_JOBS), None, writing) as scontrol:
            os.close(writing)
            with open(reading, "rb") as pipe:
                select.select([pipe], [], [])
                self.cluster.sandbox("stop-daemon", "slurmctld")
                pipe.read()
        self.cluster.sandbox("start-daemon", "slurmctld")
        if scontrol.returncode != -signal.SIGSEGV:
            raise Breakdown("scontrol has not crashed")
        self.errors.add(logs.SCONTROL_CRASHES)
        self.end_jobs()

    def start_a_job_twice(self) -> None:
        """A controller that has not saved a start makes it again, if it is quicker than the node."""
        folder = self.cluster.folder
        self.cluster.require("scontrol", "update", "PartitionName=all", "State=DOWN")
        job = self.submit("-wn1")
        self.cluster.sandbox("stop-daemon", "slurmctld")
        shutil.copy(folder / "state/job_state", self.work)
        self.cluster.sandbox("start-daemon", "slurmctld")  # with the partition up
        self.await_start(job)
        self.cluster.sandbox("stop-daemon", "slurmctld", "KILL")
        shutil.copy(self.work / "job_state", folder / "state")
        # So it uses n1 before that has registered, as a backup does when it takes over.
        conf = folder / "etc/slurm.conf"
        settings = conf.read_text().replace("NodeName=n1 ", "NodeName=n1 State=IDLE ")
        conf.write_text(settings + "MessageTimeout=100\n")
        slurmd = self.cluster.pid_of("slurmd-n1")
        os.kill(slurmd, signal.SIGSTOP)
        try:
            self.cluster.sandbox("start-daemon", "slurmctld")
            wait_until(lambda: self.state_of(job) == "RUNNING", "the job has started again")
        finally:
            os.kill(slurmd, signal.SIGCONT)
        self.await_error("Duplicate jobid")

    def attempt(self, provocation: Callable[[], None]) -> None:
        """One that fails is no fault of snug's. It only leaves an error without an excuse."""
        try:
            provocation()
        except Breakdown as breakdown:
            print(f"plain Slurm would not {provocation.__name__}: {breakdown}", flush=True)

    def start(self) -> None:
        epilog = self.cluster.folder / "etc/epilog"
        settings = ["MinJobAge=10", "DebugFlags=NO_CONF_HASH", f"Epilog={epilog}"]
        self.cluster.start(settings, {epilog.name: EPILOG}, [])
        epilog.chmod(0o755)

    def provoke(self) -> set[str]:
        """Returns the kinds of error that it has seen."""
        try:
            for step in (
                self.start,
                self.crash_scontrol,
                self.miscount_accruing_jobs,
                self.miscount_completing_jobs,
                self.start_a_job_twice,
            ):
                self.attempt(step)
            return self.errors | set(logs.kinds_in(self.cluster.folder))
        finally:
            self.cluster.stop()
