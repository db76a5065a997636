# SPDX-License-Identifier: GPL-2.0-or-later
"""The soak's site: its nodes and limits, as Slurm and snug are told them and as the checks expect."""

from dataclasses import dataclass

QOS_LEVELS = ("low", "mid", "high")
LICENCES = 3
NODE_MEMORY = 8000
MAX_SUSPENSIONS = 3
MIN_RUN_SECONDS = 1
SPREAD_AFTER_SECONDS = 15
PATIENCE_SECONDS = 2
COLLATERAL_PERCENT, COLLATERAL_CORES = 50, 1
WIDE_NODE_CPUS = 8
NODE_GPUS = 2
GPU_SHARDS = 3
MEMORY_PER_GPU = 2000
SOCKET_CPUS = WIDE_NODE_CPUS // NODE_GPUS


@dataclass(frozen=True)
class Node:
    name: str
    hardware: str
    cap: int = 4
    suspend_memory: int = 4000
    max_suspended: int = 3
    lends_memory: bool = False
    lends_gpus: bool = False
    allows_preemption: bool = True
    cores_per_gpu: int = 0
    memory_per_gpu: int = 0
    threads: int = 1


def make_nodes(scale: int) -> dict[str, Node]:
    """Eleven nodes for each step of scale."""
    wide = f"CPUs={WIDE_NODE_CPUS}"
    with_gpus = f"Sockets=2 CoresPerSocket={SOCKET_CPUS} Gres=gpu:{NODE_GPUS}"
    with_shards = f"{with_gpus},shard:{NODE_GPUS * GPU_SHARDS}"
    nodes = []
    for i in range(scale):
        nodes += [
            Node(f"n{5 * i + 1}", wide, lends_memory=True, suspend_memory=6000),
            Node(f"n{5 * i + 2}", wide, lends_memory=True, max_suspended=2),
            Node(f"n{5 * i + 3}", wide, suspend_memory=2000),
            Node(f"n{5 * i + 4}", wide, cap=3, max_suspended=1),
            Node(f"n{5 * i + 5}", wide, cap=6, allows_preemption=i % 2 == 1),
            Node(f"g{i + 1}", with_shards),
            Node(f"h{i + 1}", with_gpus, allows_preemption=False, cores_per_gpu=2),
            Node(
                f"k{i + 1}",
                with_shards,
                allows_preemption=False,
                cores_per_gpu=2,
                memory_per_gpu=MEMORY_PER_GPU,
            ),
            Node(f"l{i + 1}", with_gpus, lends_gpus=True),
            Node(f"t{i + 1}", "Sockets=2 CoresPerSocket=2 ThreadsPerCore=2", threads=2),
            # Tasks are bound only on a node that claims no more CPUs than the machine has.
            Node(f"b{i + 1}", "CPUs=2", cap=2),
        ]
    return {node.name: node for node in nodes}


def slurm_settings(nodes: dict[str, Node]) -> list[str]:
    def named(letters: str) -> str:
        return ",".join(name for name in nodes if name[0] in letters)

    return [
        "SelectTypeParameters=CR_Core_Memory",
        "DefMemPerCPU=200",
        "GresTypes=gpu,shard",
        f"Licenses=solver:{LICENCES}",
        "PriorityType=priority/multifactor",
        "PriorityWeightQOS=1000",
        "DependencyParameters=kill_invalid_depend",
        "MinJobAge=10",
        # A step that cannot report its end tries again after a minute, and is not unkillable then.
        "UnkillableStepTimeout=300",
        # A client that meets a backup standing by sleeps for half of this.
        "SlurmctldTimeout=20",
        f"PartitionName=all Nodes={named('nghtb')} Default=YES",
        f"PartitionName=tight Nodes={named('n')}",
        f"PartitionName=patient Nodes={named('n')}",
        f"PartitionName=bounded Nodes={named('n')}",
        f"PartitionName=kept Nodes={named('k')}",
        f"PartitionName=single Nodes={named('nb')}",
        f"PartitionName=gpu Nodes={named('gh')}",
        f"PartitionName=lending Nodes={named('l')}",
        f"PartitionName=bound Nodes={named('b')}",
    ]


# The nearest that plain Slurm comes to snug's preemption without time-slicing.
PLAIN_PREEMPTION = ["PreemptType=preempt/qos", "PreemptMode=REQUEUE"]


def gres_conf(nodes: dict[str, Node]) -> str:
    """GPU i lies beside socket i."""
    return "".join(
        f"NodeName={node.name} Name={kind}{count} File=/dev/{device}"
        f" Cores={gpu * SOCKET_CPUS}-{(gpu + 1) * SOCKET_CPUS - 1}\n"
        for node in nodes.values()
        for kind, count in (("gpu", ""), ("shard", f" Count={GPU_SHARDS}"))
        if kind in node.hardware
        for gpu, device in enumerate(("null", "zero"))
    )


def snug_conf(nodes: dict[str, Node], layout: str) -> str:
    lines = [
        f"Layout={layout} UserJobsPerNode=yes",
        f"MinRunTime=0:{MIN_RUN_SECONDS} MaxSuspensions={MAX_SUSPENSIONS} MaxSuspendTime=0:10",
        f"PartitionName=tight MaxSpread=1 SpreadAfter=0:{SPREAD_AFTER_SECONDS}",
        f"PartitionName=patient Patience=0:{PATIENCE_SECONDS}",
        f"PartitionName=bounded MaxCollateral={COLLATERAL_PERCENT}%+{COLLATERAL_CORES}",
        "PartitionName=single JobsPerNode=1",
        "PartitionName=gpu WhenBlocked=requeue DefaultQOS=mid",
    ]
    lines += [
        f"NodeName={node.name} JobsPerNode={node.cap} SuspendMemory={node.suspend_memory}"
        f" MaxSuspended={node.max_suspended} LendMemory={'yes' if node.lends_memory else 'no'}"
        f" PreemptorQOS={'all' if node.allows_preemption else 'none'}"
        f" CoresPerGPU={node.cores_per_gpu} MemoryPerGPU={node.memory_per_gpu}"
        f" LendGPUs={'yes' if node.lends_gpus else 'no'}"
        for node in nodes.values()
    ]
    return "\n".join(lines) + "\n"
