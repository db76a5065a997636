# SPDX-License-Identifier: GPL-2.0-or-later
"""
Plays jobs that start and end one after another, so that harm to later jobs shows. The two sides part
ways at the first job, so only the means over many sequences can be compared.
"""

import math
import random
import statistics
import time
from dataclasses import dataclass, field

from cases import Options
from cluster import Cluster, wait_for
from sites import Site

STEPS = 60
WAITING_JOBS = 4
FEWEST_TO_JUDGE = 3
PLANNED_REASONS = {"None", "Priority", "Resources"}

# Less is better in each.
Figures = dict[str, float]


@dataclass(frozen=True)
class Result:
    figures: Figures
    nodes_by_step: dict[int, int] = field(default_factory=dict)  # of the jobs that have started


@dataclass(frozen=True)
class Step:
    options: Options
    ends: int | None  # the earlier step whose job ends first


def draw_job(draw: random.Random, site: Site) -> Options:
    per_task = draw.choice([1, 1, 1, 2, 4])
    options = {
        "--ntasks": str(max(1, round(2 ** draw.uniform(0, 5.5) / per_task))),
        "--cpus-per-task": str(per_task),
        "--time": f"{draw.randint(1, 8)}:00:00",
    }
    if draw.random() < site.gpu_jobs / 2:
        has_shards = any(node.shards for node in site.nodes)
        gres = draw.choice(["gpu:1", "shard:1", "shard:2"]) if has_shards else "gpu:1"
        options |= {"--ntasks": "1", "--gres": gres}
    elif draw.random() < 0.15:
        options |= {"--ntasks": "1", "--mem": str(draw.choice(site.nodes).memory * 3 // 4)}
    elif draw.random() < 0.1:
        options |= {"--ntasks": "2", "--ntasks-per-socket": "1"}
    return options


def draw_sequence(site: Site, seed: int) -> list[Step]:
    draw = random.Random(f"sequence {seed}")
    return [
        Step(draw_job(draw, site), draw.randrange(step) if step and draw.random() < 0.4 else None)
        for step in range(STEPS)
    ]


def hours_to_start(cluster: Cluster, site: Site) -> float:
    """Of wide jobs, by backfill's plan. One that it finds no start for counts as a day."""
    cpus = sum(node.cpus for node in site.nodes)
    for share in range(2, 2 + WAITING_JOBS):
        cluster.run("sbatch", "--job-name=wide", f"--ntasks={cpus // share}", "--time=60",
                    "--output=/dev/null", "--wrap=exec sleep 3600")  # fmt: skip

    def starts() -> list[str]:
        lines = cluster.require(
            "squeue", "--noheader", "--name=wide", "--format=%S %r"
        ).splitlines()
        return [line.split()[0] for line in lines if line.split()[1] in PLANNED_REASONS]

    before = cluster.backfill_passes()
    wait_for(
        lambda: "N/A" not in starts() or cluster.backfill_passes() > before + 1, bool, "backfill"
    )
    hours = [24 if start == "N/A" else (int(start) - time.time()) / 3600 for start in starts()]
    return round(sum(hours))


def play_sequence(cluster: Cluster, site: Site, steps: list[Step]) -> Result:
    jobs: list[str] = []
    for step in steps:
        if step.ends is not None and (ended := jobs[step.ends]):
            cluster.run("scancel", ended)
            wait_for(
                lambda: cluster.require("squeue", "-h", "-tCG"), lambda left: not left, "an end"
            )
        jobs.append(cluster.allocate("step", step.options))
    listing = ["squeue", "--noheader", "--states=all", "--name=step", "--format=%i %D"]
    nodes = dict(map(str.split, cluster.require(*listing).splitlines()))
    left_out = [step.options for step, job in zip(steps, jobs) if not job]
    figures: Figures = {
        "CPUs that do not start at once": sum(
            int(options["--ntasks"]) * int(options["--cpus-per-task"]) for options in left_out
        ),
        "jobs with GPUs or --mem that do not start at once": sum(
            bool(options.keys() & {"--gres", "--mem"}) for options in left_out
        ),
        "hours until wide jobs start": hours_to_start(cluster, site),
    }
    cluster.clear()
    # Keeping off GPU nodes comes before the fewest nodes, and single cases show what that costs.
    counts = {step: int(nodes[job]) for step, job in enumerate(jobs) if job and not site.gpu_jobs}
    return Result(figures, counts)


def pair_up(plain: Result, snug: Result) -> dict[str, tuple[float, float]]:
    pairs = {name: (figure, snug.figures[name]) for name, figure in plain.figures.items()}
    if both := plain.nodes_by_step.keys() & snug.nodes_by_step.keys():
        means = [
            statistics.mean(side.nodes_by_step[step] for step in both) for side in (plain, snug)
        ]
        pairs["nodes for each job that starts on both"] = (means[0], means[1])
    return pairs


def is_worse(pairs: list[tuple[float, float]]) -> bool:
    """Whether snug's figure, the second, is higher by more than chance makes it once in 500 runs."""
    differences = [snug - plain for plain, snug in pairs]
    if len(differences) < FEWEST_TO_JUDGE:
        return False
    # Student's t for that chance, roughly.
    freedom = len(differences) - 1
    bound: float = 2.88 + 6.7 / freedom + 45 / freedom**2.3
    error = statistics.stdev(differences) / math.sqrt(len(differences))
    return bool(statistics.mean(differences) > bound * error)
