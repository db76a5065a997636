# SPDX-License-Identifier: GPL-2.0-or-later
"""The workloads of test/bench/controller by name. README.md describes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import backfill_scenes as backfill
import population_scenes as population
import start_scenes as start
from backfill_scenes import LONG_QUEUE, SHORT_QUEUE
from scene import Scene


@dataclass(frozen=True)
class Workload:
    scene: Callable[[int], Scene]
    nodes: list[int]
    units: tuple[str, ...] = ("ms/job",)
    includes_launch: bool = False  # the measurement begins with the controller's process


CROWDED_UNITS = ("ms/job", "ms/job without saving")

WORKLOADS = {
    "idle": Workload(start.idle, [500, 5000, 10000]),
    "fragmented": Workload(start.fragmented, [500, 5000, 10000]),
    "ordered": Workload(start.ordered, [500, 5000, 10000]),
    "gpus": Workload(partial(start.gpus, False), [5000]),
    "gpus-busy": Workload(partial(start.gpus, True), [5000]),
    "one-core": Workload(start.one_core, [5000]),
    "arrays": Workload(start.arrays, [100, 1000]),
    "exclusive": Workload(start.exclusive, [5000]),
    "exclusive-busy": Workload(start.exclusive_busy, [5000]),
    "exclusive-tree": Workload(start.exclusive_tree, [5000]),
    "wide": Workload(start.wide, [5000]),
    "wide-tasks": Workload(start.wide_tasks, [10000]),
    "partitions": Workload(start.partitions, [5000]),
    "features": Workload(start.features, [5000]),
    "deep-tree": Workload(start.deep_tree, [5000]),
    "dragonfly": Workload(start.dragonfly, [5000]),
    "backfill": Workload(partial(backfill.usual_mix, LONG_QUEUE, ""), [500]),
    "backfill-cap": Workload(partial(backfill.usual_mix, LONG_QUEUE, "JobsPerNode=2"), [500]),
    "backfill-victims": Workload(backfill.victims, [500]),
    "reserving": Workload(partial(backfill.usual_mix, SHORT_QUEUE, ""), [500]),
    "reserving-cap": Workload(partial(backfill.usual_mix, SHORT_QUEUE, "JobsPerNode=2"), [500]),
    "reserving-sockets": Workload(backfill.sockets, [500]),
    "reserving-exclusive": Workload(backfill.exclusive, [500]),
    "reserving-busy-nodes": Workload(backfill.busy_nodes, [500]),
    "reserving-dragonfly": Workload(backfill.dragonfly, [500]),
    "crowded": Workload(partial(population.crowded, False), [1000], CROWDED_UNITS),
    "crowded-update": Workload(partial(population.crowded, True), [1000], CROWDED_UNITS),
    "batch": Workload(population.batch, [8]),
    "restart": Workload(population.restart, [40], ("ms", "RPCs"), includes_launch=True),
    "suspended": Workload(population.suspended, [32], ("ms/s", "RPCs/s")),
    "submissions": Workload(population.submissions, [5000], ("jobs/s",)),
    "memory": Workload(population.memory, [10000], ("MB",)),
}
