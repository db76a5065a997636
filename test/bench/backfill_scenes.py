# SPDX-License-Identifier: GPL-2.0-or-later
"""Scenes in which backfill passes over a queue on busy nodes."""

import random
from dataclasses import dataclass, replace

from big_cluster import CORES, Job, Setup
from measures import cpu_for_backfill
from scene import Scene, as_exclusive, background, job_mix, with_preemption, with_tree


@dataclass(frozen=True)
class Queue:
    pending: int
    reserved: int  # backfill looks for a later start only for so many

    def settings(self, seconds: int = 3600) -> str:
        return (
            f"bf_interval=1,bf_max_job_test={2 * self.pending},bf_job_part_count_reserve={self.reserved},"
            f"bf_max_time={seconds},bf_continue,bf_yield_sleep=1"
        )


# With a reservation for each of 10,000, plain Slurm does not finish a pass in four CPU minutes.
LONG_QUEUE = Queue(10_000, 100)
SHORT_QUEUE = Queue(300, 300)
SHORTEST_QUEUE = Queue(100, 100)


def two_jobs_on_each(nodes: int) -> list[Job]:
    halves = background([CORES // 2] * nodes)
    return halves + [
        replace(job, minutes=other.minutes) for job, other in zip(halves, halves[::-1])
    ]


def waiting(setup: Setup, jobs: list[Job]) -> Scene:
    return Scene(setup, two_jobs_on_each(setup.groups[0][0]) + jobs, cpu_for_backfill(len(jobs)))


def usual_mix(queue: Queue, snug_conf: str, nodes: int) -> Scene:
    setup = Setup([(nodes, "")], queue.settings(), files={"snug.conf": snug_conf})
    return waiting(setup, job_mix(queue.pending))


def sockets(nodes: int) -> Scene:
    jobs = [
        replace(job, options=f"--ntasks-per-socket={min(job.tasks, 16)}")
        for job in job_mix(SHORTEST_QUEUE.pending)
    ]
    return waiting(Setup([(nodes, "")], SHORTEST_QUEUE.settings()), jobs)


def busy_nodes(nodes: int) -> Scene:
    """Each node has a few free cores, so that it is tried, but too few for a task."""
    chance = random.Random(1)
    setup = Setup([(nodes, "")], SHORTEST_QUEUE.settings() + ",bf_busy_nodes")
    running = background([CORES // 2] * nodes)
    running += background([CORES // 2 - chance.randint(1, 6) for _ in range(nodes)])
    jobs = [
        replace(job, cpus_per_task=8, tasks=-(-job.tasks // 4))
        for job in job_mix(SHORTEST_QUEUE.pending)
    ]
    return Scene(setup, running + jobs, cpu_for_backfill(len(jobs)))


def dragonfly(nodes: int) -> Scene:
    setup = with_tree(Setup([(nodes, "")], SHORTEST_QUEUE.settings()), [100], is_dragonfly=True)
    return waiting(setup, job_mix(SHORTEST_QUEUE.pending))


def exclusive(nodes: int) -> Scene:
    """One job is suspended, on the last node."""
    setup = with_preemption(Setup([(nodes, "")], SHORTEST_QUEUE.settings()))
    # No waiting job may preempt, and preempt/qos would only slow plain Slurm down.
    setup.in_place_of_snug = "PreemptMode=OFF\n"
    pair = [
        Job(CORES, partition="busy", qos=qos, nodes=f"c{nodes}", minutes=600)
        for qos in ("low", "high")
    ]
    jobs = as_exclusive(job_mix(SHORTEST_QUEUE.pending), CORES)
    running = two_jobs_on_each(nodes - 1) + pair
    return Scene(setup, running + jobs, cpu_for_backfill(len(jobs)), suspended=1)


def victims(nodes: int) -> Scene:
    """No pending job can start: each task needs more cores than the victims on a node hold."""
    # Plain Slurm 22.05 needs seconds for each job here, so both sides' passes are cut off.
    setup = with_preemption(Setup([(nodes, "")], LONG_QUEUE.settings(20)))
    each = max(2000 // nodes, 1)
    running = background(
        [CORES - each if i * each < 2000 else CORES for i in range(nodes)], qos="high"
    )
    low = [
        Job(1, partition="busy", qos="low", nodes=f"c{i // each + 1}", minutes=240)
        for i in range(2000)
    ]
    jobs = [
        replace(job, qos="high", cpus_per_task=8, tasks=-(-job.tasks // 8))
        for job in job_mix(LONG_QUEUE.pending)
    ]
    return Scene(setup, running + low + jobs, cpu_for_backfill(1))
