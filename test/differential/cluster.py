# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays a round on one sandbox, with Slurm's own commands."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from cases import Case, Form, Round, as_arguments
from outcome import Outcome
from sites import RESERVATION, Node, Site

SANDBOX = str(Path(__file__).resolve().parents[2] / "tools/sandbox")
PATIENCE_SECONDS = int(os.environ.get("SNUG_PATIENCE", 60))
TASK = ["echo", "task"]
# Slurm shows a job's GRES on each node only while it runs.
SHOW_GRES = 'scontrol --details show job "$SLURM_JOB_ID" | grep " Nodes=.* GRES="'
# What Slurm says on the way to a start, or of an allocation that is to start later.
PROGRESS = re.compile(
    r"Granted job|Relinquishing job|Waiting for resource|are ready for job|to start at"
    r"|has been revoked"
)
NOT_ALLOCATED = re.compile(r"Job submit/allocate failed|Unable to allocate resources")
Result = subprocess.CompletedProcess[str]
Value = TypeVar("Value")


class Breakdown(Exception):
    """The comparison cannot go on."""


class ControllerDied(Breakdown):
    pass


def wait_for(read: Callable[[], Value], is_final: Callable[[Value], bool], what: str) -> Value:
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.02
    while not is_final(value := read()):
        if time.monotonic() > deadline:
            raise Breakdown(f"gave up waiting for {what}: {value}")
        time.sleep(pause)
        pause = min(2 * pause, 0.3)
    return value


def read_tres(text: str) -> dict[str, int]:
    """Memory is in megabytes. squeue prints some of it in gigabytes even with --noconvert."""
    return {
        name: round(float(count) * (1024 if unit == "G" else 1))
        for name, count, unit in re.findall(r"([\w/]+)=([\d.]+)([MG]?)", text)
    }


def ids_in(ranges: str) -> list[int]:
    """[0, 1, 2, 8] for "0-2,8"."""
    bounds = re.findall(r"(\d+)(?:-(\d+))?", ranges)
    return [n for first, last in bounds for n in range(int(first), int(last or first) + 1)]


def split_tasks(node: Node, cpus: list[int], per_task: int) -> int:
    socket_cpus = node.cpus // node.sockets
    whole = sum(n // per_task for n in Counter(cpu // socket_cpus for cpu in cpus).values())
    return len(cpus) // per_task - whole if per_task <= socket_cpus else 0


def job_script(case: Case) -> str:
    step = shlex.join(["srun", "--immediate", *as_arguments(case.step), *TASK])
    return f"{SHOW_GRES}; echo tasks=$SLURM_TASKS_PER_NODE" + (
        "" if case.form is Form.ALLOCATION else f"; {step}"
    )


def read_output(outcome: Outcome, text: str) -> None:
    for line in text.splitlines():
        if line == "task":
            outcome.launched += 1
        elif line.startswith("tasks="):
            groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", line)
            outcome.tasks = sum(int(tasks) * int(nodes or 1) for tasks, nodes in groups)
        elif place := re.search(r" Nodes=(\S+) CPU_IDs=.* GRES=(\S*)", line):
            on_each = sum(map(int, re.findall(r"gpu(?::[a-z]+)?:(\d+)", place[2])))
            outcome.gpus += on_each * len(place[1].split(","))
        elif line and not PROGRESS.search(line):
            outcome.messages.append(line)


class Cluster:
    def __init__(self, site: Site, folder: Path, environment: dict[str, str]) -> None:
        self.nodes = {node.name: node for node in site.nodes}
        self.folder = folder
        self.environment = environment
        self.jobs_submitted = 0
        self.latest_request = ""
        self.loaded_at = 0.0

    def controller_is_alive(self) -> bool:
        pid = (self.folder / "run/slurmctld.pid").read_text().partition("\n")[0]
        return Path(f"/proc/{pid}/exe").exists()

    def run(self, *command: str) -> Result:
        """Gives up as soon as the controller has died, since a client may then wait for ever."""
        with subprocess.Popen(
            command, env=self.environment, cwd=self.folder / "work", stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        ) as process:  # fmt: skip
            for _ in range(PATIENCE_SECONDS):
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=1)
                    return subprocess.CompletedProcess(command, process.returncode, output, errors)
                if not self.controller_is_alive():
                    process.kill()
                    raise ControllerDied(f"slurmctld has died after {self.latest_request}")
            process.kill()
        raise Breakdown(f"{shlex.join(command)} does not end")

    def require(self, *command: str) -> str:
        result = self.run(*command)
        if result.returncode:
            raise Breakdown(f"{shlex.join(command)} failed: {result.stderr}")
        return result.stdout

    @property
    def job_name(self) -> str:
        return f"case{self.jobs_submitted}"

    def submit(self, program: str, case: Case, *arguments: str) -> tuple[Outcome, Result]:
        self.jobs_submitted += 1
        self.latest_request = str(case)
        result = self.run(program, f"--job-name={self.job_name}", *as_arguments(case.options),
                          *arguments)  # fmt: skip
        outcome = Outcome(accepted=result.returncode == 0 or "are busy" in result.stderr)
        read_output(outcome, result.stderr)
        return outcome, result

    def latest_job(self) -> dict[str, str]:
        """Empty if Slurm has kept no record of it."""
        names = ["JobID", "State", "Reason", "NodeList", "tres-alloc", "cpus-per-task"]
        line = self.require(
            "squeue", "--noheader", "--noconvert", "--states=all", f"--name={self.job_name}",
            "--Format=" + ",".join(f"{name}:|" for name in names),
        ).strip()  # fmt: skip
        return dict(zip(names, line.split("|"))) if line else {}

    def has_settled(self, job: dict[str, str]) -> bool:
        """Whether the job has freed its nodes, or the scheduler has found that it must wait."""
        if job.get("State") != "PENDING":
            return job.get("State") not in ("RUNNING", "CONFIGURING", "COMPLETING")
        if job["Reason"] != "None":
            return True
        # Slurm 24.11 gives no reason if an update has left the job no node in several partitions.
        log = (self.folder / "log/slurmctld.log").read_text(errors="replace")
        since_release = log.partition(f"release hold on JobId={job['JobID']} ")[2]
        was_tried = f"No nodes satisfy requirements for JobId={job['JobID']} " in since_release
        return was_tried and self.latest_job() == job

    def read_places(self, job: dict[str, str], outcome: Outcome) -> None:
        details = self.require("scontrol", "--details", "show", "job", job["JobID"])
        for names, ids in re.findall(r" Nodes=(\S+) CPU_IDs=(\S+)", details):
            for node in (self.nodes[name] for name in names.split(",")):
                cpus = ids_in(ids)
                outcome.cpus_by_node.append(len(cpus))
                outcome.cpus_on_gpu_nodes += len(cpus) if node.gpus else 0
                outcome.split_tasks += split_tasks(node, cpus, outcome.cpus_per_task)

    def await_job(self, outcome: Outcome) -> None:
        job = wait_for(
            self.latest_job, self.has_settled, f"{self.job_name} to end or to be held up"
        )
        if not job:
            return
        if job["State"] == "PENDING":
            outcome.reason = job["Reason"]
            self.require("scancel", job["JobID"])
        elif job["NodeList"]:
            billed = read_tres(job["tres-alloc"])
            outcome.accepted = outcome.started = True
            outcome.failed = job["State"] != "COMPLETED"
            outcome.node_list, outcome.nodes = job["NodeList"], billed["node"]
            outcome.cpus, outcome.memory = billed["cpu"], billed.get("mem", 0)
            outcome.cpus_per_task = int(job["cpus-per-task"].replace("N/A", "1"))
            self.read_places(job, outcome)

    def play_at_once(self, program: str, case: Case, *command: str) -> Outcome:
        outcome, result = self.submit(program, case, "--immediate", *command)
        read_output(outcome, result.stdout)
        if not NOT_ALLOCATED.search(result.stderr):
            self.await_job(outcome)
        return outcome

    def play_batch(self, case: Case) -> Outcome:
        hold = ["--hold"] if case.update else []
        outcome, result = self.submit(
            "sbatch", case, *hold, "--parsable", f"--wrap={job_script(case)}"
        )
        if not outcome.accepted:
            return outcome
        job = result.stdout.strip()
        if case.update:
            update = self.run("scontrol", "update", f"JobId={job}", *as_arguments(case.update))
            read_output(outcome, update.stderr)
            if update.returncode:
                outcome.accepted = False
                self.require("scancel", job)
                return outcome
            read_output(outcome, self.run("scontrol", "release", job).stderr)
        self.await_job(outcome)
        output = self.folder / f"work/slurm-{job}.out"
        if output.exists():
            read_output(outcome, output.read_text())
            output.unlink()
        return outcome

    def play_estimate(self, case: Case) -> Outcome:
        outcome, result = self.submit("sbatch", case, "--test-only", "--time=30", "--wrap=true")
        if start := re.search(r"to start at (\d+)", result.stderr):
            outcome.hours_to_wait = round((int(start[1]) - self.loaded_at) / 3600)
        return outcome

    def play_case(self, case: Case) -> Outcome:
        if case.form is Form.ESTIMATE:
            return self.play_estimate(case)
        if case.form is Form.SRUN:
            task = f'{shlex.join(TASK)}; [ "$SLURM_PROCID" != 0 ] || {SHOW_GRES}'
            return self.play_at_once("srun", case, "sh", "-c", task)
        if case.form in (Form.BATCH, Form.UPDATE):
            return self.play_batch(case)
        return self.play_at_once("salloc", case, "sh", "-c", job_script(case))

    def queue(self) -> str:
        return self.require("squeue", "--noheader", "--all")

    def state(self) -> str:
        columns = "--Format=NodeList,CPUsState,AllocMem,GresUsed:40"
        return self.require("sinfo", "--noheader", "--Node", "--partition=all", columns)

    def play(self, round_: Round) -> tuple[str, list[Outcome]]:
        """Returns the state that each case has found, and the outcomes."""
        self.loaded_at = time.time()
        for options in round_.load:
            self.require("salloc", "--no-shell", "--immediate", "--job-name=load",
                         *as_arguments(options))  # fmt: skip
        state = self.state()
        outcomes = [self.play_case(case) for case in round_.cases]
        if self.state() != state:
            raise Breakdown(f"round {round_.seed} has changed\n{state}into\n{self.state()}")
        self.require("scancel", "--name=load")
        wait_for(self.queue, lambda jobs: not jobs, "the load to end")
        return state, outcomes

    def errors_of_snug(self) -> list[str]:
        logs = (log.read_text(errors="replace") for log in self.folder.glob("log/*.log"))
        return [line for log in logs for line in re.findall(r".*error: .*snug: .*", log)]


@contextmanager
def running_cluster(site: Site, with_snug: bool) -> Iterator[Cluster]:
    folder = Path(tempfile.mkdtemp(prefix="snug-differential."))
    sandbox = [SANDBOX, f"--dir={folder}"]
    with tempfile.TemporaryDirectory() as files:
        for name, text in (site.files | {"gres.conf": site.gres_conf(), "snug.conf": ""}).items():
            Path(files, name).write_text(text)
        start = subprocess.run(
            [*sandbox, "start", f"--plugins={site.plugins}" if with_snug else "--plain",
             *(["--accounting"] if site.has_accounting else []),
             *(f"--file={file}" for file in Path(files).iterdir()),
             *(f"--conf={line}" for line in site.slurm_conf()),
             *(f"--nodes={node.description()}" for node in site.nodes)],
            env=os.environ | {"SNUG_AUDIT": "1"}, capture_output=True, text=True, check=False,
        )  # fmt: skip
    if start.returncode:
        raise Breakdown(start.stderr)
    try:
        listing = subprocess.check_output([*sandbox, "run", "env", "-0"], text=True)
        environment = dict(entry.partition("=")[::2] for entry in listing.split("\0") if entry)
        cluster = Cluster(site, folder, environment | {"SLURM_TIME_FORMAT": "%s"})
        if site.reserved:
            cluster.require("scontrol", "create", "reservation", f"ReservationName={RESERVATION}",
                            "StartTime=now", "Duration=infinite", f"Nodes={','.join(site.reserved)}",
                            f"Users={os.getuid()}")  # fmt: skip
        yield cluster
    except Breakdown as breakdown:
        side = "with snug" if with_snug else "plain"
        log = (folder / "log/slurmctld.out").read_text(errors="replace").splitlines()[-10:]
        raise Breakdown("\n".join([str(breakdown), f"slurmctld, {side}:", *log])) from breakdown
    finally:
        subprocess.run([*sandbox, "stop"], check=True)
