# SPDX-License-Identifier: GPL-2.0-or-later
"""A sandbox with a real slurmctld and thousands of nodes that have no slurmd.

All the nodes' addresses lead to one loopback socket that never answers. The controller goes on
waiting for their first reply, and meanwhile schedules them, because they are declared idle.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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

    def line(self) -> str:
        return (
            f"{self.kind} {self.tasks} {self.cpus_per_task} {self.memory_per_cpu} "
            f"{self.gpus_per_task} {self.minutes} {self.partition} {self.qos} {self.nodes}\n"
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


class Cluster:
    def __init__(self, folder: Path, in_place_of_snug: str) -> None:
        self.folder = folder
        conf = (folder / "etc/slurm.conf").read_text()
        plain = re.sub(
            r"^(PluginDir|JobSubmitPlugins|PreemptType)=.*\n", "", conf, flags=re.MULTILINE
        )
        self.conf_with = {True: conf, False: plain + in_place_of_snug}

    @property
    def pid(self) -> int:
        return int((self.folder / "run/slurmctld.pid").read_text().split()[0])

    def sandbox(self, *arguments: str, feed: str = "") -> str:
        command = [str(ROOT / "tools/sandbox"), f"--dir={self.folder}", *arguments]
        return subprocess.run(
            command, input=feed, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def run(self, *command: str, feed: str = "") -> str:
        return self.sandbox("run", *command, feed=feed)

    def save(self) -> None:
        """Stops the controller, and keeps its jobs and nodes as they are now."""
        self.sandbox("stop-daemon", "slurmctld")
        shutil.copytree(self.folder / "state", self.folder / "saved")

    @contextmanager
    def restored(self, with_snug: bool) -> Iterator[None]:
        """Runs a new controller on the saved state, which opens with and without snug."""
        log = self.folder / "log/slurmctld.log"
        log.unlink()
        shutil.rmtree(self.folder / "state")
        shutil.copytree(self.folder / "saved", self.folder / "state")
        (self.folder / "etc/slurm.conf").write_text(self.conf_with[with_snug])
        self.sandbox("start-daemon", "slurmctld")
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

    def cpu_seconds(self) -> float:
        """Of all the controller's threads, the ended ones too. See clock_getcpuclockid(3)."""
        return time.clock_gettime(~self.pid << 3 | 2)

    def is_at_rest(self) -> bool:
        before = self.cpu_seconds()
        time.sleep(0.5)
        return self.cpu_seconds() - before < 0.01

    def backfill_cpu_seconds(self) -> float:
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            try:
                if (task / "comm").read_text().strip() == "bckfl":
                    return int((task / "schedstat").read_text().split()[0]) / 1e9
            except (FileNotFoundError, ProcessLookupError):
                continue
        raise RuntimeError("the controller has no backfill thread")

    def resident_megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 1800
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"gave up waiting for {what}")
        time.sleep(0.3)


def node_lines(groups: list[tuple[int, str]], port: int) -> tuple[str, int]:
    lines, last = "", 0
    for count, extra in groups:
        addresses = ",".join(["127.0.0.1"] * count)
        lines += (
            f"NodeName=c[{last + 1}-{last + count}] NodeAddr={addresses} Port={port} Sockets=2 "
            f"CoresPerSocket={CORES // 2} RealMemory={CORES * 4000} State=IDLE {extra}\n"
        )
        last += count
    return lines, last


@contextmanager
def big_cluster(setup: Setup) -> Iterator[Cluster]:
    """Jobs in partition "busy" start at once; those in "work" wait until it is opened."""
    with tempfile.TemporaryDirectory(prefix="snug-bench.") as name, socket.socket() as silent:
        work = Path(name)
        work.chmod(0o755)
        silent.bind(("127.0.0.1", 0))
        silent.listen(4096)
        nodes, count = node_lines(setup.groups, silent.getsockname()[1])
        files = {**setup.files, "nodes.conf": nodes}
        for file, text in files.items():
            (work / file).write_text(text)
        settings = [
            "Include nodes.conf",
            f"PartitionName=busy Nodes=c[1-{count}] Default=YES",
            f"PartitionName=work Nodes=c[1-{count}] State=DOWN",
            "PartitionName=small Nodes=c[1-12]",
            "MessageTimeout=7200",
            "SlurmdTimeout=0",
            "MaxJobCount=200000",
            "SchedulerParameters=default_queue_depth=100000,max_sched_time=600,batch_sched_delay=0,"
            + setup.scheduler,
        ]
        sandbox = [str(ROOT / "tools/sandbox"), f"--dir={work}/box"]
        start = [*sandbox, "start", "--nodes=spare", *(f"--conf={line}" for line in settings)]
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
