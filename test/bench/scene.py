# SPDX-License-Identifier: GPL-2.0-or-later
"""A workload's scene, and the jobs and topologies that scenes are made of."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from big_cluster import Cluster, Job, Setup
from measures import Measure


@dataclass(frozen=True)
class Scene:
    """A cluster, the jobs that it has when a round begins, and what the round measures."""

    setup: Setup
    jobs: list[Job]
    measure: Measure
    suspended: int = 0  # so many of the jobs, once those in partition "busy" have started
    warm_up: Callable[[Cluster], None] | None = None  # neither measured nor profiled


def job_mix(count: int) -> list[Job]:
    """1 to 700 tasks, most of them small; the same on both sides."""
    chance = random.Random(1)
    return [
        Job(round(700 ** chance.random() ** 1.5), minutes=chance.randint(10, 1440))
        for _ in range(count)
    ]


def jobs_for(nodes: int, on_5000: int = 600) -> list[Job]:
    """On a smaller cluster, as many as load it in the same way."""
    return job_mix(min(on_5000, on_5000 * nodes // 5000))


def as_exclusive(jobs: list[Job], cores: int) -> list[Job]:
    """Every second job also names its number of nodes."""
    return [
        replace(
            job, options="--exclusive" + (f" --nodes={-(-job.tasks // cores)}" if i % 2 else "")
        )
        for i, job in enumerate(jobs)
    ]


def background(busy_cores: list[int], memory: bool = False, qos: str = "-") -> list[Job]:
    """Jobs of up to four nodes that keep so many cores busy on each node, for 4 to 24 hours."""
    chance = random.Random(2)
    by_load: dict[int, list[str]] = {}
    for index, cores in enumerate(busy_cores):
        by_load.setdefault(cores, []).append(f"c{index + 1}")
    by_load.pop(0, None)
    return [
        Job(
            cores,
            partition="busy",
            qos=qos,
            nodes=",".join(nodes[first : first + 4]),
            memory_per_cpu=chance.randint(1000, 4000) if memory else 0,
            minutes=chance.randint(240, 1440),
        )
        for cores, nodes in by_load.items()
        for first in range(0, len(nodes), 4)
    ]


def with_tree(setup: Setup, widths: list[int], is_dragonfly: bool = False) -> Setup:
    """`widths` has the children of a switch on each level, from the leaves to below the top."""
    lines, key, prefix = "", "Nodes", "c"
    count = sum(nodes for nodes, _ in setup.groups)
    for level, width in enumerate(widths):
        firsts = range(1, count + 1, width)
        for number, first in enumerate(firsts, 1):
            last = min(first + width - 1, count)
            lines += f"SwitchName=level{level}s{number} {key}={prefix}[{first}-{last}]\n"
        key, prefix, count = "Switches", f"level{level}s", len(firsts)
    lines += f"SwitchName=top Switches={prefix}[1-{count}],home\nSwitchName=home Nodes=spare\n"
    options = ["--conf=TopologyPlugin=topology/tree"]
    options += ["--conf=TopologyParam=dragonfly"] if is_dragonfly else []
    return replace(
        setup, options=setup.options + options, files={**setup.files, "topology.conf": lines}
    )


def with_preemption(setup: Setup) -> Setup:
    """QOS high suspends QOS low. Plain Slurm gets preempt/qos."""
    return replace(
        setup,
        options=setup.options + ["--accounting", "--plugins=job_submit,select,preempt"],
        in_place_of_snug="PreemptType=preempt/qos\n",
        has_qos_levels=True,
    )
