# SPDX-License-Identifier: GPL-2.0-or-later
"""What became of a request, and the ways in which that can be worse than under plain Slurm."""

import re
from dataclasses import dataclass, field
from enum import Enum

# Now and then, slurmctld 24.11 gives this in place of its reason for refusing an update.
STALE_ERRNO = "Resource temporarily unavailable"


@dataclass(frozen=True)
class Use:
    """What a job has on one node."""

    cpus: int = 0
    memory: int = 0
    gpus: int = 0
    shards: int = 0
    shared_gpus: frozenset[int] = frozenset()


@dataclass
class Outcome:
    accepted: bool = False
    started: bool = False
    reason: str = ""  # for which it waits
    failed: bool = False  # it started, and its command did not end with status 0
    hours_to_wait: int | None = None  # by Slurm's estimate
    nodes: int = 0
    node_list: str = ""
    cpus: int = 0
    cpus_per_task: int = 0  # Slurm may have raised it to meet MaxMemPerCPU
    cpus_by_node: list[int] = field(default_factory=list)
    gpu_nodes: int = 0
    cpus_on_gpu_nodes: int = 0
    memory: int = 0
    gpus: int = 0
    cpus_per_gpu: list[float] = field(default_factory=list)  # on each run of like nodes
    shared_gpus: frozenset[int] = frozenset()  # those of its shards, on its last node
    booted_cpus: int = 0
    heaviest_boot: int = 0  # the weight
    was_placed_by_snug: bool = False
    split_tasks: int = 0  # over sockets, of those that one socket could hold
    tasks: int = 0  # in SLURM_TASKS_PER_NODE, which is what mpirun starts
    launched: int = 0  # by srun
    messages: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in vars(self).items() if value)

    def kinds_of_message(self) -> set[str]:
        """Without the job ids, counts and node names, which may differ."""
        return {re.sub(r"\b[a-z]?\d[\da-z,.-]*", "#", line) for line in self.messages}


class Fault(Enum):
    REFUSED = "is refused"
    WAITS = "does not start at once"
    LATER = "is expected to start later"
    FAILS = "fails"
    TASKS = "has another number of tasks"
    NODES = "is spread over more nodes"
    CPUS = "is billed more CPUs"
    MEMORY = "is billed more memory"
    GPUS = "is billed more GPUs, or gets fewer on as many nodes"
    SPLIT = "has more tasks split over sockets"
    MESSAGE = "gets a new message"
    BOOTS_MORE = "has more CPUs booted"
    BOOTS_HEAVIER = "has a heavier node booted, or one where none is needed"
    BESIDE_OWN_JOBS = "starts beside too many of its user's jobs"
    # These are found by rivals.py.
    SCARCE_MEMORY = "takes a node with more memory than one that would do"
    STRANDS = "leaves a GPU without memory"
    BREAKS_GPU = "shares a whole GPU while a shared one has room"
    ELASTIC = "takes an elastic node while one that never sleeps is idle"


def faults(plain: Outcome, snug: Outcome) -> set[Fault]:
    if plain.accepted and not snug.accepted:
        return {Fault.REFUSED}
    if plain.started and not snug.started:
        return {Fault.WAITS}
    if not snug.accepted and any(STALE_ERRNO in line for line in plain.messages + snug.messages):
        return set()
    if plain.failed:
        return set()
    if snug.started and not plain.started:
        return {Fault.FAILS} if snug.failed else set()

    new_messages = snug.kinds_of_message() - plain.kinds_of_message()
    if snug.nodes > plain.nodes:
        # For a step with fewer tasks than the job has nodes. Fault.NODES reports the cause.
        new_messages = {line for line in new_messages if "setting nnodes to" not in line}
    is_worse = {
        Fault.LATER: plain.hours_to_wait is not None
        and (snug.hours_to_wait is None or snug.hours_to_wait > plain.hours_to_wait),
        Fault.FAILS: snug.failed,
        Fault.TASKS: not snug.failed
        and (snug.tasks, snug.launched) != (plain.tasks, plain.launched),
        Fault.NODES: snug.nodes > plain.nodes,
        Fault.CPUS: snug.cpus > plain.cpus,
        Fault.MEMORY: snug.memory > plain.memory,
        Fault.GPUS: snug.gpus > plain.gpus
        or (snug.gpus < plain.gpus and snug.nodes == plain.nodes),
        Fault.SPLIT: snug.split_tasks > plain.split_tasks
        and snug.cpus_by_node == plain.cpus_by_node,
        Fault.MESSAGE: new_messages,
        Fault.BOOTS_MORE: snug.booted_cpus > plain.booted_cpus,
        Fault.BOOTS_HEAVIER: snug.heaviest_boot > plain.heaviest_boot,
    }
    return {fault for fault, holds in is_worse.items() if holds}
