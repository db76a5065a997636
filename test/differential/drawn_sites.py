# SPDX-License-Identifier: GPL-2.0-or-later
"""Draws a cluster and its slurm.conf from a seed, and from the inventory's names in this Slurm."""

import os
import random
import string
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

from sites import Node, Site, power_saving, slurm_is

INVENTORY = Path(__file__).resolve().parents[2] / "common/inventory"
FLAG = [""]

# The values to draw, by kind and name. Anything that bears on placement is here or in ELSEWHERE.
VALUES: dict[str, dict[str, list[str]]] = {
    "SchedulerParameters": {
        "bf_busy_nodes": FLAG, "bf_continue": FLAG, "bf_one_resv_per_job": FLAG,
        "bf_resolution": ["30", "600"], "bf_running_job_reserve": FLAG, "pack_serial_at_end": FLAG,
        "preempt_strict_order": FLAG, "preempt_youngest_first": FLAG, "spec_cores_first": FLAG,
        "reduce_completing_frag": FLAG, "time_min_as_soft_limit": FLAG,
    },
    "SelectTypeParameters": {
        "CR_CORE_DEFAULT_DIST_BLOCK": FLAG, "CR_LLN": FLAG, "CR_ONE_TASK_PER_CORE": FLAG,
        "CR_Pack_Nodes": FLAG, "ENFORCE_BINDING_GRES": FLAG, "LL_SHARED_GRES": FLAG,
        "MULTIPLE_SHARING_GRES_PJ": FLAG, "CR_NO_DIST_TOPO_BLOCK": FLAG,
    },
    "PreemptParameters": {
        "min_exempt_priority": ["4000000000"], "reclaim_licenses": FLAG, "reorder_count": ["0", "3"],
        "strict_order": FLAG, "suspend_grace_time": ["1"], "youngest_first": FLAG,
    },
    "TopologyParam": {"Dragonfly": FLAG, "SwitchAsNodeRank": FLAG, "TopoOptional": FLAG},
    "node": {"CoreSpecCount": ["1", "2"], "MemSpecLimit": ["1000"], "RestrictedCoresPerGPU": ["1"]},
    "partition": {
        "DefCPUPerGPU": ["2"], "DefMemPerGPU": ["2000"], "DefMemPerNode": ["1000"],
        "ExclusiveUser": ["YES"], "LLN": ["YES"], "MaxCPUsPerNode": ["6", "10"],
        "MaxCPUsPerSocket": ["3"], "MaxMemPerCPU": ["1500"], "MaxNodes": ["12"],
        "OverSubscribe": ["EXCLUSIVE", "YES:2", "FORCE:2"],
    },
}  # fmt: skip
UNITS = ["CR_Core_Memory"] * 6 + [
    "CR_Core",
    "CR_CPU",
    "CR_CPU_Memory",
    "CR_Socket",
    "CR_Socket_Memory",
]
ELSEWHERE = {
    *UNITS,
    "ONE_TASK_PER_SHARING_GRES",  # Slurm refuses it without shards for each task
    "TopoMaxSizeUnroll",  # only for blocks, where every job is Slurm's
}

KINDS = [
    Node("", 2, 4, 1, 8000, "small"),
    Node("", 2, 3, 2, 16000, "smt"),
    Node("", 2, 16, 1, 64000, "wide"),
    Node("", 2, 8, 1, 32000, "large", gpus=2),
]
NAMES = [f"{first}{second}1" for first in "abc" for second in string.ascii_lowercase]


@cache
def names_in_this_slurm() -> set[tuple[str, str]]:
    command = [str(INVENTORY / "list-names"), os.environ["SNUG_SLURM_SOURCE"]]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {(kind, name.lower()) for kind, name in map(str.split, lines)}


def marked_names() -> list[tuple[str, str, str]]:
    """Each with its kind and its mark."""
    lines = (INVENTORY / "inventory.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line and not line.startswith("#"))
    return [(kind, mark, name) for kind, mark, *names in rows for name in names]


def draw_names(draw: random.Random, kind: str, chance: float) -> list[str]:
    drawn = []
    for own_kind, _, name in marked_names():
        values = VALUES[kind].get(name) if own_kind == kind else None
        value, is_drawn = draw.choice(values or FLAG), draw.random() < chance
        if values and is_drawn and (kind, name.lower()) in names_in_this_slurm():
            drawn.append(f"{name}={value}" if value else name)
    return drawn


def draw_nodes(draw: random.Random, powers_down: bool) -> list[Node]:
    """Like nodes come in runs, as they are bought."""
    kinds = [KINDS[0], *draw.sample(KINDS[1:], draw.randint(2 * powers_down, 3))]
    has_weights, shards = draw.random() < (0.6 if powers_down else 0.25), draw.choice([0, 4])
    for place, kind in enumerate(kinds):
        keys = [key for key in draw_names(draw, "node", 0.1) if kind.gpus or "GPU" not in key]
        kinds[place] = replace(kind, weight=draw.randint(1, 3) if has_weights else 1,
                               shards=shards if kind.gpus else 0, keys=" ".join(keys))  # fmt: skip
    runs = [kinds[0], *(draw.choice(kinds) for _ in range(draw.randint(7, 10)))]
    runs = [replace(run, memory=run.memory * draw.choice([1, 1, 1, 4])) for run in runs]
    draw.shuffle(runs)
    return [replace(runs[place // 4], name=NAMES[place]) for place in range(4 * len(runs))]


def draw_topology(draw: random.Random, nodes: list[Node]) -> tuple[list[str], dict[str, str]]:
    shape = draw.choice(["flat", "flat", "flat", "tree", "tree", "islands", "block"])
    names = [node.name for node in nodes]
    groups = [",".join(names[first : first + 8]) for first in range(0, len(names), 8)]
    if shape == "flat":
        return [], {}
    if shape == "block" and ("TopologyPlugin", "topology/block") in names_in_this_slurm():
        lines = [f"BlockName=b{i} Nodes={group}" for i, group in enumerate(groups)]
        text = "\n".join([*lines, "" if slurm_is("23.11") else "BlockSizes=4\n"])
        return ["TopologyPlugin=topology/block"], {"topology.conf": text}
    lines = [f"SwitchName=s{i} Nodes={group}" for i, group in enumerate(groups)]
    if shape == "tree":
        lines.append(f"SwitchName=top Switches=s[0-{len(groups) - 1}]")
    parameters = draw_names(draw, "TopologyParam", 0.15) if shape == "tree" else []
    settings = ["TopologyPlugin=topology/tree", *(f"TopologyParam={name}" for name in parameters)]
    return settings, {"topology.conf": "\n".join(lines) + "\n"}


def draw_site(seed: int) -> Site:
    draw = random.Random(f"site {seed}")
    # Every third site preempts, and every third powers nodes down.
    preempts, powers_down = seed % 3 == 1, seed % 3 == 2
    nodes = draw_nodes(draw, powers_down)
    settings, files = draw_topology(draw, nodes)
    scheduling = ["batch_sched_delay=0,sched_min_interval=0,bf_interval=1,bf_window=2880"]
    scheduling += draw_names(draw, "SchedulerParameters", 0.15)
    # slurmctld ends itself if every socket has a specialised core and sockets are the unit.
    has_specialised = any("CoreSpecCount" in node.keys for node in nodes)
    units = [unit for unit in UNITS if not (has_specialised and "Socket" in unit)]
    selection = [draw.choice(units), *draw_names(draw, "SelectTypeParameters", 0.1)]
    settings += [
        f"SchedulerParameters={','.join(scheduling)}",
        f"SelectTypeParameters={','.join(selection)}",
        f"GresTypes=gpu{',shard' if any(node.shards for node in nodes) else ''}",
    ]
    victims_mode = draw.choice(["suspend", "cancel"]) if preempts else ""
    if victims_mode and (preempting := draw_names(draw, "PreemptParameters", 0.15)):
        settings.append(f"PreemptParameters={','.join(preempting)}")
    never_sleep = [node.name for node in draw.sample(nodes, draw.choice([0, 3, 3])) if powers_down]
    settings += power_saving(never_sleep) if powers_down else []
    keys = draw_names(draw, "partition", 0.06)
    if victims_mode:
        # Jobs that share cores are not suspended.
        keys = [key for key in keys if not key.endswith(":2")]
    reserved = draw.sample(nodes, 5) if draw.random() < 0.25 else []
    return Site(
        nodes, settings, files, reserved=[node.name for node in reserved],
        has_accounting=bool(victims_mode), gpu_jobs=0.3 if any(n.gpus for n in nodes) else 0,
        partition_keys=" ".join(keys), sequences=3, powers_down=powers_down,
        never_sleep=frozenset(never_sleep), victims_mode=victims_mode,
    )  # fmt: skip
