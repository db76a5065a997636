# SPDX-License-Identifier: GPL-2.0-or-later
"""Scenes in which a queue of jobs starts."""

import random
from dataclasses import replace

from big_cluster import CORES, Job, Setup
from measures import cpu_to_start, cpu_to_submit_and_start
from scene import Scene, as_exclusive, background, job_mix, jobs_for, with_tree

# Enough for a steady figure, where a job costs both sides some ten milliseconds.
FEW_JOBS = 300


def starting(setup: Setup, jobs: list[Job], running: list[Job] | None = None) -> Scene:
    return Scene(setup, (running or []) + jobs, cpu_to_start(len(jobs)))


def idle(nodes: int) -> Scene:
    return starting(Setup([(nodes, "")]), jobs_for(nodes))


def one_core(nodes: int) -> Scene:
    return starting(Setup([(nodes, "")]), [Job(1)] * 600)


def fragmented(nodes: int) -> Scene:
    chance = random.Random(3)
    setup = Setup([(nodes, "")], options=["--conf=SelectTypeParameters=CR_Core_Memory"])
    running = background([chance.randint(38, CORES) for _ in range(nodes)], memory=True)
    jobs = [replace(job, memory_per_cpu=chance.randint(500, 6000)) for job in jobs_for(nodes)]
    return starting(setup, jobs, running)


def ordered(nodes: int) -> Scene:
    fifth = nodes // 5
    setup = Setup(
        [(fifth, "Weight=1 Gres=gpu:4"), (2 * fifth, "Weight=1"), (2 * fifth, "Weight=2")],
        options=["--conf=GresTypes=gpu"],
    )
    jobs = jobs_for(nodes)
    jobs[::10] = [replace(job, tasks=min(job.tasks, 16), gpus_per_task=1) for job in jobs[::10]]
    return starting(with_tree(setup, [20, 25]), jobs)


def gpus(is_busy: bool, nodes: int) -> Scene:
    chance = random.Random(4)
    setup = Setup(
        [(nodes, "Gres=gpu:4")],
        options=["--conf=GresTypes=gpu"],
        files={"snug.conf": "CoresPerGPU=4" if is_busy else ""},
    )
    running = background([chance.randint(0, 3) for _ in range(nodes)]) if is_busy else []
    jobs = [
        replace(
            job, tasks=-(-job.tasks // 16), cpus_per_task=chance.choice([1, 4, 8]), gpus_per_task=1
        )
        for job in jobs_for(nodes)
    ]
    running = [replace(job, cpus_per_task=12, gpus_per_task=1) for job in running]
    return starting(setup, jobs, running)


def exclusive(nodes: int) -> Scene:
    return starting(Setup([(nodes, "")]), as_exclusive(jobs_for(nodes, FEW_JOBS), CORES))


def exclusive_busy(nodes: int) -> Scene:
    chance = random.Random(5)
    running = background([chance.choice([0, 0, 0, 16, 40, CORES]) for _ in range(nodes)])
    return starting(Setup([(nodes, "")]), exclusive(nodes).jobs, running)


def exclusive_tree(nodes: int) -> Scene:
    return starting(with_tree(Setup([(nodes, "")]), [20, 25]), exclusive(nodes).jobs)


def deep_tree(nodes: int) -> Scene:
    return starting(with_tree(Setup([(nodes, "")]), [8, 4, 4, 4, 4]), jobs_for(nodes, FEW_JOBS))


def dragonfly(nodes: int) -> Scene:
    setup = with_tree(Setup([(nodes, "")]), [100], is_dragonfly=True)
    return starting(setup, jobs_for(nodes, FEW_JOBS))


def wide(nodes: int) -> Scene:
    """Each job names a fifth to four fifths of the nodes, and has two or three tasks for each."""
    chance = random.Random(6)
    widths = [chance.randint(nodes // 5, 4 * nodes // 5) for _ in range(20)]
    jobs = [Job(chance.randint(2 * n, 3 * n), options=f"--nodes={n}") for n in widths]
    return starting(Setup([(nodes, "")]), jobs)


def wide_tasks(nodes: int) -> Scene:
    """Each job names only its tasks, which fill a tenth to a fifth of the nodes."""
    chance = random.Random(7)
    jobs = [Job(chance.randint(nodes * CORES // 10, nodes * CORES // 5)) for _ in range(5)]
    return starting(Setup([(nodes, "")]), jobs)


def arrays(nodes: int) -> Scene:
    count, tasks = 4, 1000
    jobs = [Job(1, kind="batch", options=f"--array=1-{tasks}")] * count
    return Scene(Setup([(nodes, "")], cores=128), jobs, cpu_to_start(count * tasks))


def features(nodes: int) -> Scene:
    chance = random.Random(8)
    setup = Setup([(nodes // 20, f"Features=cpu{i % 4},row{i // 4}") for i in range(20)])
    forms = ["cpu{cpu}", "row{row}", "cpu{cpu}&row{row}", "cpu{cpu}|row{row}"]
    constraints = (
        chance.choice(forms).format(cpu=chance.randrange(4), row=chance.randrange(5))
        for _ in range(nodes)
    )
    jobs = [replace(job, options=f"--constraint={next(constraints)}") for job in jobs_for(nodes)]
    return starting(setup, jobs)


def partitions(nodes: int) -> Scene:
    """Jobs start as they are submitted, since opening 60 partitions would cost more than they."""
    count, size = 60, nodes // 60
    lines = [
        f"--conf=PartitionName=p{i} Nodes=c[{i * size + 1}-{(i + 1) * size}]" for i in range(count)
    ]
    # No partition is asked for more cores than it has.
    jobs = [
        replace(job, partition=f"p{i % count}", tasks=min(job.tasks, size * CORES // 10))
        for i, job in enumerate(job_mix(10 * count))
    ]
    return Scene(Setup([(nodes, "")], options=lines), [], cpu_to_submit_and_start(jobs))
