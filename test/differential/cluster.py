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
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cases import OWN_JOBS, Case, Form, Options, as_arguments
from outcome import Outcome, Use
from sites import RESERVATION, Node, Site, slurm_is

SANDBOX = str(Path(__file__).resolve().parents[2] / "tools/sandbox")
PATIENCE_SECONDS = int(os.environ.get("SNUG_PATIENCE", 60))
PLAIN_PREEMPTION = ["PreemptType=preempt/qos", "PreemptMode=CANCEL"]
TASK = ["echo", "task"]
# Slurm shows a job's GRES on each node only while it runs.
SHOW_GRES = 'scontrol --details show job "$SLURM_JOB_ID" | grep "^ *Nodes=.* GRES="'
# What Slurm says on the way to a start, or of an allocation that is to start later.
PROGRESS = re.compile(
    r"Granted job|Relinquishing job|Waiting for resource|are ready for job|to start at"
    r"|has been revoked"
)
NOT_ALLOCATED = re.compile(r"Job submit/allocate failed|Unable to allocate resources")
# Of a job with shards, snug picks the nodes and GPUs but leaves the tasks to Slurm.
PLACED_BY_SNUG = re.compile(r'\[snug-layout:| left_for="?--gres')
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


def read_uses(text: str) -> dict[str, Use]:
    """From `scontrol --details show job`. Releases list a job's shards in two ways."""
    uses: dict[str, Use] = {}
    for names, ids, memory, gres in re.findall(
        r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", text
    ):
        gpus = sum(map(int, re.findall(r"gpu(?::[a-z]+)?:(\d+)", gres)))
        use = Use(len(ids_in(ids)), int(memory), gpus)
        if shards := re.search(r"shard:(\d+)\((IDX:)?(.*?)\)", gres):
            on_each = enumerate(shards[3].split(","))
            shared = ids_in(shards[3]) if shards[2] else [i for i, n in on_each if n[0] not in "0-"]
            use = replace(use, shards=int(shards[1]), shared_gpus=frozenset(shared))
        uses |= dict.fromkeys(names.split(","), use)
    return uses


def read_output(outcome: Outcome, text: str) -> None:
    for line in text.splitlines():
        if line == "task":
            outcome.launched += 1
        elif line.startswith("tasks="):
            groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", line)
            outcome.tasks = sum(int(tasks) * int(nodes or 1) for tasks, nodes in groups)
        elif uses := list(read_uses(line).values()):
            outcome.gpus += uses[0].gpus * len(uses)
            outcome.cpus_per_gpu += [uses[0].cpus / uses[0].gpus] if uses[0].gpus else []
            outcome.shared_gpus = uses[0].shared_gpus
        elif line and not PROGRESS.search(line):
            outcome.messages.append(line)


def was_tried(job: dict[str, str]) -> bool:
    return bool(job) and (job["NodeList"] != "" or job["Reason"] != "None")


class Cluster:
    def __init__(
        self, site: Site, folder: Path, environment: dict[str, str], takes_snug_options: bool
    ) -> None:
        self.nodes = {node.name: node for node in site.nodes}
        self.folder = folder
        self.environment = environment
        self.jobs_submitted = 0
        self.latest_request = ""
        self.loaded_at = 0.0
        self.shard_jobs: dict[str, tuple[str, Options]] = {}  # of the load, by node
        self.takes_snug_options = takes_snug_options
        self.asleep: frozenset[str] = frozenset()
        self.woken: set[str] = set()

    def controller_is_alive(self) -> bool:
        pid = (self.folder / "run/slurmctld.pid").read_text().partition("\n")[0]
        return Path(f"/proc/{pid}/exe").exists()

    def spawn(self, *command: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            command, env=self.environment, cwd=self.folder / "work", stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        )  # fmt: skip

    def run(self, *command: str) -> Result:
        """Gives up as soon as the controller has died, since a client may then wait for ever."""
        with self.spawn(*command) as process:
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

    def next_request(self, case: Case) -> list[str]:
        self.jobs_submitted += 1
        self.latest_request = str(case)
        return [f"--job-name={self.job_name}", *as_arguments(case.options)]

    def submit(self, program: str, case: Case, *arguments: str) -> tuple[Outcome, Result]:
        result = self.run(program, *self.next_request(case), *arguments)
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
        has_no_nodes = f"No nodes satisfy requirements for JobId={job['JobID']} " in since_release
        return has_no_nodes and self.latest_job() == job

    def read_places(self, job: dict[str, str], outcome: Outcome) -> None:
        details = self.require("scontrol", "--details", "show", "job", job["JobID"])
        outcome.was_placed_by_snug = bool(PLACED_BY_SNUG.search(details))
        for names, ids in re.findall(r" Nodes=(\S+) CPU_IDs=(\S+)", details):
            for node in (self.nodes[name] for name in names.split(",")):
                cpus = ids_in(ids)
                outcome.cpus_by_node.append(len(cpus))
                outcome.gpu_nodes += node.gpus > 0
                outcome.cpus_on_gpu_nodes += len(cpus) if node.gpus else 0
                if node.name in self.asleep:
                    self.woken.add(node.name)
                    outcome.booted_cpus += node.cpus
                    outcome.heaviest_boot = max(outcome.heaviest_boot, node.weight)
                outcome.split_tasks += split_tasks(node, cpus, outcome.cpus_per_task)

    def await_job(self, outcome: Outcome) -> None:
        job = wait_for(
            self.latest_job, self.has_settled, f"{self.job_name} to end or to be held up"
        )
        if job:
            self.read_job(job, outcome)

    def read_job(self, job: dict[str, str], outcome: Outcome) -> None:
        if job["State"] == "PENDING":
            outcome.reason = job["Reason"]
            self.require("scancel", job["JobID"])
        elif job["NodeList"]:
            billed = read_tres(job["tres-alloc"])
            outcome.accepted = outcome.started = True
            outcome.failed = job["State"] not in ("COMPLETED", "RUNNING", "CONFIGURING")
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

    def play_boot(self, case: Case) -> Outcome:
        """No node ever comes up, so salloc is ended as soon as the job has been tried."""
        with self.spawn("salloc", "--no-shell", *self.next_request(case)) as salloc:
            try:
                wait_for(lambda: salloc.poll() is not None or was_tried(self.latest_job()), bool,
                         f"{self.job_name} to be tried")  # fmt: skip
            finally:
                salloc.kill()
        job = self.latest_job()
        outcome = Outcome(accepted=bool(job) and job["State"] != "FAILED")
        if not outcome.accepted:
            return outcome
        self.read_job(job, outcome)
        if outcome.started:
            details = self.require("scontrol", "--details", "show", "job", job["JobID"])
            read_output(outcome, "\n".join(re.findall(r".* CPU_IDs=.*", details)))
            self.require("scancel", job["JobID"])
        wait_for(
            lambda: self.latest_job()["State"],
            {"CANCELLED", "COMPLETED"}.__contains__,
            "the job's end",
        )
        return outcome

    def power_down(self, names: frozenset[str]) -> None:
        self.require("scontrol", "update", f"NodeName={','.join(names)}", "State=POWER_DOWN")
        wait_for(lambda: self.require("scontrol", "show", "nodes").count("POWERED_DOWN"),
                 len(names).__eq__, "the nodes to power down")  # fmt: skip
        self.asleep = names

    def play_case(self, case: Case) -> Outcome:
        outcome = self.play_form(case)
        if not self.takes_snug_options and "shard" in case.options.get("--gres", ""):
            self.renew_forgotten_shards(outcome.node_list.split(","))
        return outcome

    def play_form(self, case: Case) -> Outcome:
        if case.form is Form.BOOT:
            return self.play_boot(case)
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
        state = self.require("sinfo", "--noheader", "--Node", "--partition=all", columns)
        # Slurm 22.05 shows no shard on a GPU once one of its jobs has ended.
        return re.sub(r",shard.*", "", state)

    def allocate(self, name: str, options: Options) -> str:
        """The id of an allocation that has started at once, or nothing."""
        self.latest_request = shlex.join(as_arguments(options))
        result = self.run("salloc", "--no-shell", "--immediate", f"--job-name={name}",
                          *as_arguments(options))  # fmt: skip
        granted = re.search(r"Granted job allocation (\d+)", result.stderr)
        return granted[1] if granted else ""

    def load(self, jobs: list[Options]) -> str:
        """
        Returns the state that results. The site's settings may refuse some of the jobs. Each is the
        first on its node, so snug's option changes nothing for it, and must not for any other job.
        """
        self.loaded_at = time.time()
        self.shard_jobs = {}
        for options in jobs:
            self.add_load(options | ({OWN_JOBS: "1"} if self.takes_snug_options else {}))
        return self.state()

    def add_load(self, options: Options) -> None:
        if (job := self.allocate("load", options)) and "shard" in options["--gres"]:
            self.shard_jobs[options["--nodelist"]] = job, options

    def renew_forgotten_shards(self, nodes: list[str]) -> None:
        """Plain Slurm 22.05 takes a GPU for free as soon as one of the jobs that share it ends."""
        for node in sorted(self.shard_jobs.keys() & set(nodes)):
            if not re.search(
                r"shard[^,]*:[1-9]", self.require("sinfo", "-h", "-n", node, "-OGresUsed:80")
            ):
                job, options = self.shard_jobs[node]
                self.require("scancel", job)
                wait_for(lambda: self.require("squeue", "-h", "-j", job), "".__eq__, "an end")
                self.add_load(options)

    def uses(self) -> dict[str, Use]:
        listing = self.require("scontrol", "--details", "--oneliner", "show", "job")
        return read_uses("\n".join(re.findall(r".* JobState=RUNNING .*", listing)))

    def backfill_passes(self) -> int:
        """Touching a partition sets off another, as long as a job waits."""
        self.require("scontrol", "update", "PartitionName=all", "State=UP")
        return int(self.require("sdiag").split("Total cycles:")[2].split()[0])

    def clear(self) -> None:
        for state in "pending", "suspended", "running":
            self.require("scancel", f"--state={state}")
        wait_for(self.queue, lambda jobs: not jobs, "the jobs to end")

    def add_qos_levels(self, mode: str) -> None:
        own_mode = ["PreemptMode=cancel"] if mode == "cancel" else []
        for change in (
            ["add", "qos", "low", "Priority=10", *own_mode],
            ["add", "qos", "high", "Priority=20", "Preempt=low"],
            ["modify", "account", "root", "set", "QOS+=low,high", "DefaultQOS=normal"],
        ):
            self.require("sacctmgr", "--quiet", "--immediate", *change)
        trial = ["sbatch", "--test-only", "--qos=high", "--wrap=true"]
        wait_for(lambda: "to start" in self.run(*trial).stderr, bool, "the QOS")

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
        plugins = site.plugins + (",preempt" if site.victims_mode else "")
        preemption = PLAIN_PREEMPTION if site.victims_mode and not with_snug else []
        # Without slurmdbd, the main scheduler of these releases finds every account invalid.
        has_accounting = site.has_accounting or slurm_is("23.11", "24.05")
        start = subprocess.run(
            [*sandbox, "start", f"--plugins={plugins}" if with_snug else "--plain",
             *(["--accounting"] if has_accounting else []),
             *(f"--file={file}" for file in Path(files).iterdir()),
             *(f"--conf={line}" for line in site.slurm_conf() + preemption),
             *(f"--nodes={node.description()}" for node in site.nodes)],
            env=os.environ | {"SNUG_AUDIT": "1"}, capture_output=True, text=True, check=False,
        )  # fmt: skip
    if start.returncode:
        raise Breakdown(start.stderr)
    try:
        listing = subprocess.check_output([*sandbox, "run", "env", "-0"], text=True)
        environment = dict(entry.partition("=")[::2] for entry in listing.split("\0") if entry)
        cluster = Cluster(
            site,
            folder,
            environment | {"SLURM_TIME_FORMAT": "%s"},
            with_snug and "select" in plugins,
        )
        if site.reserved:
            cluster.require("scontrol", "create", "reservation", f"ReservationName={RESERVATION}",
                            "StartTime=now", "Duration=infinite", f"Nodes={','.join(site.reserved)}",
                            f"Users={os.getuid()}")  # fmt: skip
        if site.victims_mode:
            cluster.add_qos_levels(site.victims_mode)
        yield cluster
    except Breakdown as breakdown:
        side = "with snug" if with_snug else "plain"
        log = (folder / "log/slurmctld.out").read_text(errors="replace").splitlines()[-10:]
        raise Breakdown("\n".join([str(breakdown), f"slurmctld, {side}:", *log])) from breakdown
    finally:
        subprocess.run([*sandbox, "stop"], check=True)
