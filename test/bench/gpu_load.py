# SPDX-License-Identifier: GPL-2.0-or-later
"""Loads of CPU and GPU jobs: one drawn from a seed, and one from a public trace."""

import csv
import math
import os
import random
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, stdev

from big_cluster import ROOT

PODS = Path(
    os.environ.get("SNUG_DATA", ROOT / "../shared/data"), "traces/openb_pod_list_default.csv"
)


@dataclass(frozen=True)
class Site:
    nodes: int
    cores: int  # on two sockets
    gpus: int


@dataclass(frozen=True)
class Job:
    tasks: int
    cpus_per_task: int
    gpus_per_node: int = 0
    nodes: int = 0  # given only with GPUs
    submit: int = 0
    seconds: int = 0
    megabytes: int = 0

    @property
    def cpus(self) -> int:
        return self.tasks * self.cpus_per_task

    @property
    def gpus(self) -> int:
        return self.gpus_per_node * self.nodes


def arrive(jobs: list[Job], site: Site, load: float, chance: random.Random) -> list[Job]:
    """At random, at the rate that asks for that share of the scarcer of cores and GPUs."""
    span = max(
        sum(job.cpus * job.seconds for job in jobs) / (site.nodes * site.cores),
        sum(job.gpus * job.seconds for job in jobs) / (site.nodes * site.gpus),
    )
    times = sorted(chance.uniform(0, span / load) for _ in jobs)
    return [replace(job, submit=round(time)) for job, time in zip(jobs, times)]


def seeded(count: int, site: Site, load: float, cpu_jobs: float) -> list[Job]:
    """`cpu_jobs` is the share that has no GPUs."""
    chance = random.Random(1)
    weights = [w * (1 - cpu_jobs) for w in (60, 22, 14, 4)] + [w * cpu_jobs for w in (75, 25)]

    def draw() -> Job:
        shapes = [
            Job(1, chance.choice([1, 2, 2, 4, 4, 6, 8]), 1, 1),
            Job(2, chance.choice([1, 2, 4]), 2, 1),
            Job(4, chance.choice([1, 2, 4]), 4, 1),
            Job(8, chance.choice([1, 2]), 4, 2),
            Job(1, chance.choice([1, 2, 3, 4, 6, 8])),
            Job(chance.randint(2, 16), 1),
        ]
        (job,) = chance.choices(shapes, weights)
        return replace(job, seconds=round(60 * 10 ** chance.uniform(1, 2.7)))

    return arrive([draw() for _ in range(count)], site, load, chance)


def from_pods(path: Path, site: Site, load: float, seed: int = 1) -> list[Job]:
    """A pod's part of a GPU counts as a whole one. Its cluster was far from full, so the pods keep
    their order and sizes, run for a day at most, and arrive anew."""
    with path.open(newline="") as file:
        pods = [pod for pod in csv.DictReader(file) if pod["scheduled_time"]]
    jobs = [
        Job(1, max(math.ceil(int(pod["cpu_milli"]) / 1000), 1), gpus, min(gpus, 1),
            seconds=min(max(int(pod["deletion_time"]) - int(pod["scheduled_time"]), 1), 86400),
            megabytes=int(pod["memory_mib"]))
        for pod in pods
        for gpus in [int(pod["num_gpu"])]
    ]  # fmt: skip
    return arrive([job for job in jobs if job.cpus <= site.cores], site, load, random.Random(seed))


def as_sacct(jobs: list[Job]) -> str:
    """Each job asks for twice the time that it needs."""
    return "JobID|Submit|ElapsedRaw|TimelimitRaw|NTasks|AllocTRES\n" + "".join(
        f"{number}|{job.submit}|{job.seconds}|{job.seconds // 30 + 1}|{job.tasks}|"
        f"cpu={job.cpus},mem={job.megabytes}M,gres/gpu={job.gpus},node={job.nodes}\n"
        for number, job in enumerate(jobs, start=1)
    )


def against(own: list[float], plain: list[float]) -> str:
    """The ratio of the means, and its standard error over the draws."""
    ratio = mean(own) / mean(plain)
    error = stdev(a - ratio * b for a, b in zip(own, plain)) / math.sqrt(len(own)) / mean(plain)
    return f"{ratio:.2f} ±{error:.2f}"
