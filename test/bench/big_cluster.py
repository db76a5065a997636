# SPDX-License-Identifier: GPL-2.0-or-later
"""A sandbox with a real slurmctld and thousands of nodes that have no slurmd.

All the nodes' addresses lead to one loopback socket that never answers. The controller goes on
waiting for their first reply, and meanwhile schedules them, because they are declared idle.
Jobs run there and can be suspended, but no message reaches a node, and so no job can end. A small
cluster can have a real slurmd on each node instead.
"""

import os
import re
import select
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SNUG_BUILD", ROOT / "build"))
CORES = 64


@dataclass(frozen=True)
class Job:
    tasks: int
    kind: str = "allocation"
    cpus_per_task: int = 1
    memory_per_cpu: int = 0
    gpus_per_task: int = 0
    minutes: int = 60
    partition: str = "work"
    qos: str = "-"
    nodes: str = "-"
    options: str = ""  # those that load.c knows

    def line(self) -> str:
        return (
            f"{self.kind} {self.tasks} {self.cpus_per_task} {self.memory_per_cpu} "
            f"{self.gpus_per_task} {self.minutes} {self.partition} {self.qos} {self.nodes} "
            f"{self.options}\n"
        )


@dataclass
class Setup:
    """Nodes are named c1, c2 and so on, through the groups in their order."""

    groups: list[tuple[int, str]]
    scheduler: str = "bf_interval=-1"
    options: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    in_place_of_snug: str = ""  # lines for plain Slurm's slurm.conf
    has_qos_levels: bool = False
    cores: int = CORES
    has_slurmd: bool = False


class Cluster:
    def __init__(self, folder: Path, in_place_of_snug: str) -> None:
        self.folder = folder
        self.pid_file = folder / "run/slurmctld.pid"
        conf = (folder / "etc/slurm.conf").read_text()
        plain = re.sub(
            r"^(PluginDir|JobSubmitPlugins|PreemptType)=.*\n", "", conf, flags=re.MULTILINE
        )
        self.conf_with = {True: conf, False: plain + in_place_of_snug}
        self.has_snug = True

    @property
    def pid(self) -> int:
        return int(self.pid_file.read_text().split()[0])

    def sandbox(self, *arguments: str, feed: str = "") -> str:
        command = [str(ROOT / "tools/sandbox"), f"--dir={self.folder}", *arguments]
        return subprocess.run(
            command, input=feed, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def run(self, *command: str, feed: str = "") -> str:
        return self.sandbox("run", *command, feed=feed)

    def save(self) -> None:
        """Stops the controller, and keeps its jobs and nodes as they are now."""
        pid = self.pid
        if not Path(f"/proc/{pid}/fd/1").samefile(self.folder / "log/slurmctld.out"):
            raise RuntimeError("the pid file does not name this cluster's controller")
        with open(os.pidfd_open(pid)) as process, suppress(ProcessLookupError):
            signal.pidfd_send_signal(process.fileno(), signal.SIGTERM)
            # The pid file goes once the state is saved. Slurm 26.05 then waits for silent nodes.
            wait_until(lambda: not self.pid_file.exists(), "the controller to save its state")
            signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
            select.select([process], [], [])
        shutil.copytree(self.folder / "state", self.folder / "saved")

    def adopt(self, state: Path) -> None:
        """Like save(), but keeps the state that another cluster of the same setup has saved."""
        self.sandbox("stop-daemon", "slurmctld", "KILL")
        shutil.copytree(state, self.folder / "saved")
        # The file can hold an id, which must be the one in this cluster's database.
        shutil.copy(self.folder / "state/clustername", self.folder / "saved")

    def start_controller(self, on_launch: Callable[[], object]) -> None:
        """Calls `on_launch` as soon as the process has an id, and returns when it answers."""
        self.pid_file.unlink(missing_ok=True)
        with ThreadPoolExecutor() as pool:
            start = pool.submit(self.sandbox, "start-daemon", "slurmctld")
            while not (start.done() or self.pid_file.exists() and self.pid_file.stat().st_size):
                time.sleep(0.005)
            if self.pid_file.exists():
                on_launch()
            start.result()

    @contextmanager
    def restored(
        self, with_snug: bool, on_launch: Callable[[], object] = lambda: None
    ) -> Iterator[None]:
        """Runs a new controller on the saved state, which opens with and without snug."""
        log = self.folder / "log/slurmctld.log"
        log.unlink()
        shutil.rmtree(self.folder / "state")
        shutil.copytree(self.folder / "saved", self.folder / "state")
        (self.folder / "etc/slurm.conf").write_text(self.conf_with[with_snug])
        for node_log in self.node_logs():
            os.truncate(node_log, 0)
        self.has_snug = with_snug
        self.start_controller(on_launch)
        wait_until(self.is_at_rest, "the controller to finish starting")
        yield
        self.sandbox("stop-daemon", "slurmctld", "KILL")
        text = log.read_text(errors="replace")
        if "error: snug" in text or ("snug: policy read" in text) != with_snug:
            raise RuntimeError("snug has logged an error, or is not on the side where it belongs")

    def submit(self, jobs: Iterable[Job]) -> None:
        self.run(str(BUILD / "test/bench/load"), feed="".join(job.line() for job in jobs))

    def add_qos_levels(self) -> None:
        self.run(
            "bash",
            "-ec",
            'source "$0"/common.sh; source "$0"/jobs.sh; add_qos_levels',
            str(ROOT / "tools/lib"),
        )

    def open_partition(self) -> None:
        self.run("scontrol", "update", "PartitionName=work", "State=UP")

    def statistic(self, pattern: str) -> int:
        """A number from sdiag, of which `pattern` matches the text before it."""
        found = re.search(pattern + r":\s+(\d+)", self.run("sdiag"), re.DOTALL)
        return int(found[1]) if found else 0

    def count_jobs(self, states: str) -> int:
        return len(self.run("squeue", "--noheader", f"--states={states}", "--format=%i").split())

    def check_health(self) -> None:
        """A measurement counts only if the jobs that started do run, on nodes that are up."""
        if self.count_jobs("configuring,failed,node_fail,timeout"):
            raise RuntimeError("a job is still configuring, or has failed")
        if self.run("sinfo", "--noheader", "--states=no_respond,down,drain", "--format=%N").strip():
            raise RuntimeError("a node is down, drained or not responding")

    def node_logs(self) -> list[Path]:
        return list(self.folder.glob("log/slurmd-c*.log"))

    def node_rpcs(self) -> int:
        """Those that real slurmd have received since the state was restored."""
        return sum(log.read_bytes().count(b"Processing RPC: ") for log in self.node_logs())

    def cpu_seconds(self) -> float:
        """Of all the controller's threads, the ended ones too. See clock_getcpuclockid(3)."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def is_at_rest(self) -> bool:
        before = self.cpu_seconds()
        time.sleep(0.5)
        return self.cpu_seconds() - before < 0.01

    def backfill_cpu_seconds(self) -> float:
        return self.thread_cpu_seconds("bckfl")

    def thread_cpu_seconds(self, name: str) -> float:
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            try:
                if (task / "comm").read_text().strip() == name:
                    return int((task / "schedstat").read_text().split()[0]) / 1e9
            except (FileNotFoundError, ProcessLookupError):
                continue
        raise RuntimeError(f"the controller has no thread {name}")

    def resident_megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 1800
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        time.sleep(0.3)


def hardware(cores: int) -> str:
    return f"Sockets=2 CoresPerSocket={cores // 2} RealMemory={cores * 4000}"


def node_lines(groups: list[tuple[int, str]], port: int, cores: int = CORES) -> tuple[str, int]:
    lines, last = "", 0
    for count, extra in groups:
        addresses = ",".join(["127.0.0.1"] * count)
        lines += (
            f"NodeName=c[{last + 1}-{last + count}] NodeAddr={addresses} Port={port} "
            f"{hardware(cores)} State=IDLE {extra}\n"
        )
        last += count
    return lines, last


def slurmd_options(setup: Setup) -> list[str]:
    """For tools/sandbox. At debug2 a slurmd logs each RPC."""
    options, last = ["--conf=SlurmdDebug=debug2"], 0
    for count, extra in setup.groups:
        options.append(f"--nodes=c[{last + 1}-{last + count}] {hardware(setup.cores)} {extra}")
        last += count
    return options


@contextmanager
def big_cluster(setup: Setup) -> Iterator[Cluster]:
    """Jobs in partition "busy" start at once; those in "work" wait until it is opened."""
    with tempfile.TemporaryDirectory(prefix="snug-bench.") as name, socket.socket() as silent:
        work = Path(name)
        work.chmod(0o755)
        silent.bind(("127.0.0.1", 0))
        silent.listen(4096)
        nodes, count = node_lines(setup.groups, silent.getsockname()[1], setup.cores)
        files = {**setup.files, "nodes.conf": "# See slurm.conf.\n" if setup.has_slurmd else nodes}
        for file, text in files.items():
            (work / file).write_text(text)
        settings = [
            "Include nodes.conf",
            f"PartitionName=busy Nodes=c[1-{count}] Default=YES",
            f"PartitionName=work Nodes=c[1-{count}] State=DOWN",
            f"PartitionName=small Nodes=c[1-{min(count, 12)}]",
            f"MessageTimeout={60 if setup.has_slurmd else 7200}",
            "SlurmdTimeout=0",
            "MaxJobCount=200000",
            "SchedulerParameters=default_queue_depth=100000,max_sched_time=600,batch_sched_delay=0,"
            + setup.scheduler,
        ]
        sandbox = [str(ROOT / "tools/sandbox"), f"--dir={work}/box"]
        start = [*sandbox, "start", *(f"--conf={line}" for line in settings)]
        start += slurmd_options(setup) if setup.has_slurmd else ["--nodes=spare"]
        start += [f"--file={work / file}" for file in files] + setup.options
        started = subprocess.run(start, capture_output=True, text=True)
        if started.returncode:
            raise RuntimeError(f"{shlex.join(start)}:\n{started.stderr}")
        try:
            cluster = Cluster(work / "box", setup.in_place_of_snug)
            if setup.has_qos_levels:
                cluster.add_qos_levels()
            yield cluster
        finally:
            subprocess.run([*sandbox, "stop"], check=True)
