# SPDX-License-Identifier: GPL-2.0-or-later
"""The clusters that requests are played on."""

import string
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache


@cache
def slurm_is(*releases: str) -> bool:
    version = subprocess.check_output(["slurmctld", "-V"], text=True).split()[-1]
    return version.startswith(releases)


@dataclass(frozen=True)
class Node:
    name: str
    sockets: int
    cores_per_socket: int
    threads: int
    memory: int
    feature: str
    gpus: int = 0
    weight: int = 1
    shards: int = 0  # of each GPU
    keys: str = ""  # further ones for its line

    @property
    def cpus(self) -> int:
        return self.sockets * self.cores_per_socket * self.threads

    def description(self) -> str:
        gres = f" Gres=gpu:{self.gpus}" if self.gpus else ""
        gres += f",shard:{self.shards * self.gpus}" if self.shards else ""
        return (
            f"{self.name} Sockets={self.sockets} CoresPerSocket={self.cores_per_socket} "
            f"ThreadsPerCore={self.threads} RealMemory={self.memory} Features={self.feature} "
            f"Weight={self.weight}{gres} {self.keys}"
        )


@dataclass(frozen=True)
class Site:
    nodes: list[Node]
    settings: list[str] = field(default_factory=list)  # these replace SETTINGS of the same key
    files: dict[str, str] = field(default_factory=dict)
    plugins: str = "job_submit,select,spank"
    reserved: list[str] = field(default_factory=list)  # the nodes of RESERVATION
    has_accounting: bool = False
    share: int = 1  # of the cases
    gpu_jobs: float = 0  # the share of its cases that ask for GPUs on purpose
    partition_keys: str = ""  # of the default partition
    cases_of_fit: int = 3  # in a round; see cases.py
    sequences: int = 0
    powers_down: bool = False
    never_sleep: frozenset[str] = frozenset()
    victims_mode: str = ""  # what becomes of them with snug: "suspend", "cancel", or no preemption

    @property
    def schedules_memory(self) -> bool:
        return "_Memory" in [line for line in self.slurm_conf() if "SelectTypeP" in line][-1]

    def slurm_conf(self) -> list[str]:
        without_gpus = ",".join(node.name for node in self.nodes if not node.gpus)
        return [
            *SETTINGS,
            *self.settings,
            f"PartitionName=all Nodes=ALL Default=YES {self.partition_keys}",
            f"PartitionName=cpu Nodes={without_gpus} DefMemPerCPU=500 MaxMemPerCPU=2000",
        ]

    def gres_conf(self) -> str:
        """The GPUs are dealt to the sockets, and are device files that any machine has."""
        return "".join(
            f"NodeName={node.name} Name={name} File=/dev/{device} "
            f"Cores={socket * node.cores_per_socket}-{(socket + 1) * node.cores_per_socket - 1}\n"
            for node in self.nodes
            for name in ["gpu", f"shard Count={node.shards}"][: 1 + bool(node.shards)]
            for number, device in enumerate(["null", "zero", "full", "urandom"][: node.gpus])
            for socket in [number * node.sockets // node.gpus]
        )


RESERVATION = "kept"
SETTINGS = [
    "SelectTypeParameters=CR_Core_Memory",
    "DefMemPerCPU=200",
    "GresTypes=gpu",
    # With one job waiting at most, backfill would only race the main scheduler.
    "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=-1",
    "MinJobAge=120",
    "MessageTimeout=60",
]

# Slurm favours the nodes whose names come first, so each kind of node has one early and one late.
# No two names share a prefix, so that Slurm never abbreviates a list of them.
MIXED = [
    Node("a1", 2, 4, 1, 24000, "small"),
    Node("b1", 2, 3, 2, 16000, "smt"),
    Node("c1", 2, 8, 1, 32000, "large", gpus=2),
    Node("d1", 2, 4, 1, 8000, "small"),
    Node("e1", 2, 4, 1, 8000, "small"),
    Node("f1", 2, 8, 1, 32000, "large", gpus=2),
    Node("g1", 2, 3, 2, 16000, "smt"),
]

THREADED = [
    Node(f"{name}1", 2, 3, 2, 16000, "smt", gpus=2 if name == "f" else 0) for name in "abcdef"
]

WITH_GPUS = [
    *(Node(f"{name}1", 2, 8, 1, 32000, "large", gpus=4) for name in "abc"),
    Node("d1", 2, 3, 2, 16000, "smt", gpus=2),
    Node("e1", 2, 4, 1, 8000, "small"),
]

# The dearer come first.
ELASTIC = [
    replace(kind, name=f"{string.ascii_lowercase[4 * run + place]}1")
    for run, kind in enumerate([
        Node("", 2, 4, 1, 8000, "small", weight=5),
        Node("", 2, 8, 1, 32000, "large", gpus=2, shards=4),
        Node("", 2, 16, 1, 64000, "wide"),
        Node("", 2, 4, 1, 32000, "small"),
        Node("", 2, 4, 1, 8000, "small"),
    ])
    for place in range(4)
]  # fmt: skip
NEVER_SLEEP = ["p1"]


def power_saving(never_sleep: list[str]) -> list[str]:
    """No node is powered down before a test does it, and none ever comes up."""
    return [
        "SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendTime=86400",
        "SuspendTimeout=1", "SuspendRate=0", "ResumeRate=0", "ResumeTimeout=3600",
        "SlurmctldParameters=power_save_interval=1",
        *([f"SuspendExcNodes={','.join(never_sleep)}"] if never_sleep else []),
    ]  # fmt: skip


TREE = """\
SwitchName=left Nodes=a1,c1,d1
SwitchName=middle Nodes=b1,e1
SwitchName=right Nodes=f1,g1
SwitchName=top Switches=left,middle,right
"""

SITES = {
    "mixed": Site(MIXED, share=3),
    "reserved": Site(MIXED, reserved=["b1", "e1", "f1"]),
    "ordered": Site(
        [replace(node, weight=5 if node.gpus else 1) for node in MIXED],
        ["TopologyPlugin=topology/tree"],
        {"topology.conf": TREE},
    ),
    "gpus": Site(WITH_GPUS, share=2, gpu_jobs=0.8),
    "gpu-defaults": Site(WITH_GPUS, ["DefCpuPerGPU=3", "DefMemPerGPU=3000"], gpu_jobs=0.8),
    "gpus-job-submit": Site(WITH_GPUS, plugins="job_submit,spank", gpu_jobs=0.8),
    "elastic": Site(
        ELASTIC,
        ["GresTypes=gpu,shard", *power_saving(NEVER_SLEEP)],
        gpu_jobs=0.3,
        cases_of_fit=16,
        powers_down=True,
        never_sleep=frozenset(NEVER_SLEEP),
    ),
    "threads": Site(THREADED),
    "by-cpu": Site(MIXED, ["SelectTypeParameters=CR_CPU_Memory"]),
    "by-socket": Site(MIXED, ["SelectTypeParameters=CR_Socket_Memory"]),
    "task-per-core": Site(MIXED, ["SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE"]),
    "job-submit-alone": Site(MIXED, plugins="job_submit,spank"),
    "job-submit-threads": Site(THREADED, plugins="job_submit,spank"),
    # task/affinity fails on a node that has more CPUs than the machine.
    "bound": Site(
        [Node(f"{name}1", 1, 2, 1, 8000, "small") for name in "abcd"], ["TaskPlugin=task/affinity"]
    ),
}
