# SPDX-License-Identifier: GPL-2.0-or-later
"""Scenes about the jobs that a controller holds: taking them in, running them, and restarting."""

from dataclasses import replace

import measures
from big_cluster import CORES, Job, Setup
from scene import Scene, job_mix, jobs_for, with_preemption

WEEK = 7 * 1440


def submissions(nodes: int) -> Scene:
    jobs = [replace(job, kind="batch") for job in job_mix(500)]
    return Scene(Setup([(nodes, "")]), [], measures.submissions_a_second(jobs))


def memory(nodes: int) -> Scene:
    running = jobs_for(nodes)
    held = job_mix(10 * nodes - len(running))
    return Scene(Setup([(nodes, "")]), running, measures.resident_megabytes(len(running), held))


def crowded(updates_partition: bool, nodes: int) -> Scene:
    """50 jobs of one core for each node. As arrays they start far sooner than one by one."""
    array = Job(1, kind="batch", partition="busy", options="--array=1-1000")
    jobs = [replace(array, minutes=WEEK + i) for i in range(50 * nodes // 1000)]
    measure = measures.cpu_at_one_start_a_second(updates_partition)
    return Scene(Setup([(nodes, "")]), jobs, measure, warm_up=measures.start_one_job)


def on_each_node(nodes: int, count: int, job: Job) -> list[Job]:
    job = replace(job, partition="busy", minutes=WEEK)
    return [replace(job, nodes=f"c{i + 1}") for i in range(nodes) for _ in range(count)]


def restart(nodes: int) -> Scene:
    setup = with_preemption(Setup([(nodes, "")], cores=256, has_slurmd=True))
    return Scene(
        setup, on_each_node(nodes, setup.cores, Job(1, qos="low")), measures.cost_of_restart
    )


def suspended(nodes: int) -> Scene:
    setup = with_preemption(Setup([(nodes, "")], has_slurmd=True))
    low = on_each_node(nodes, CORES, Job(1, qos="low"))
    high = on_each_node(nodes, 1, Job(CORES, qos="high"))
    return Scene(
        setup, low + high, measures.cost_at_rest, len(low), warm_up=measures.outwait_repeats
    )


def batch(nodes: int) -> Scene:
    """More than the nodes hold at once, so that most jobs start when another ends."""
    jobs = [replace(job, kind="batch", tasks=min(job.tasks, 2 * CORES)) for job in job_mix(100)]
    return Scene(Setup([(nodes, "")], has_slurmd=True), jobs, measures.cpu_to_complete(len(jobs)))
