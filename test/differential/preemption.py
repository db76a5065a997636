# SPDX-License-Identifier: GPL-2.0-or-later
"""Fills a cluster with low jobs, and sees whom a high one displaces."""

import random
import re
from dataclasses import dataclass

from cases import Options, as_arguments
from cluster import Cluster, wait_for
from sites import Site


@dataclass(frozen=True)
class Trial:
    load: list[Options]
    options: Options


@dataclass(frozen=True)
class Displacement:
    started: bool
    cpus_taken: int = 0
    cpus_stopped: int = 0
    victims: int = 0
    victims_elsewhere: int = 0  # on none of the preemptor's nodes
    waits_for_bound: bool = False


def draw_trial(site: Site, seed: int) -> Trial:
    """A low job keeps its memory and GPUs while it is suspended, so these have next to none."""
    draw = random.Random(f"preemption {seed}")
    load = []
    for node in site.nodes:
        cores = node.sockets * node.cores_per_socket - draw.choice([0, 0, 0, 1])
        cores -= sum(map(int, re.findall(r"CoreSpecCount=(\d+)", node.keys)))
        while cores:
            size = min(cores, draw.choice([1, 2, 4, 8, 8]))
            cores -= size
            load.append({
                "--qos": "normal" if draw.random() < 0.05 else "low", "--nodelist": node.name,
                "--nodes": "1", "--cpus-per-task": str(size * node.threads), "--mem": "1",
                "--distribution": "block:block",
            })  # fmt: skip
    draw.shuffle(load)
    features = sorted({node.feature for node in site.nodes})
    shapes = [
        {"--ntasks": str(draw.randint(1, 60))},
        {"--cpus-per-task": str(draw.randint(2, 8))},
        {"--ntasks": str(draw.randint(2, 8)), "--cpus-per-task": "4"},
        {"--nodes": str(draw.randint(1, 8)), "--exclusive": ""},
        {"--nodes": str(draw.randint(2, 6)), "--ntasks-per-node": "4", "--contiguous": ""},
        {
            "--nodes": "2",
            "--ntasks-per-node": "6",
            "--constraint": f"[{features[0]}*1&{features[-1]}*1]",
        },
        {"--nodes": "2", "--ntasks": "8", "--ntasks-per-socket": "2"},
    ]
    if site.gpu_jobs:
        shapes.append(
            {"--cpus-per-task": "6", "--gres": "gpu:1", "--gres-flags": "enforce-binding"}
        )
    return Trial(load, draw.choice(shapes) | {"--qos": "high", "--mem": "100"})


def play_trial(cluster: Cluster, trial: Trial) -> Displacement:
    load = ",".join(filter(None, (cluster.allocate("load", options) for options in trial.load)))
    job = cluster.run("sbatch", "--parsable", *as_arguments(trial.options), "--output=/dev/null",
                      "--wrap=exec sleep 3600").stdout.strip()  # fmt: skip

    passes: list[int] = []

    def look() -> tuple[list[str], list[list[str]]]:
        listing = ["squeue", "--noheader", "--states=all", "--format=%i|%t|%C|%N|%r"]
        lines = cluster.require(*listing, f"--jobs={job},{load}").splitlines()
        rows = {line.split("|")[0]: line.split("|")[1:] for line in lines}
        return rows.pop(job), [row for row in rows.values() if row[0] != "R"]

    def is_final(seen: tuple[list[str], list[list[str]]]) -> bool:
        (state, _, _, reason), victims = seen
        if state == "R" or not victims:
            return state == "R" or reason != "None"
        # Slurm 22.05 may preempt for cores that then do not hold the tasks.
        if all(victim[0] != "CG" for victim in victims):
            passes.append(cluster.backfill_passes())
        return len(set(passes)) > 3

    result = Displacement(started=False)
    if job:
        (state, cpus, nodes, _), victims = wait_for(
            look, is_final, f"job {job} to start or to wait"
        )
        result = Displacement(
            state == "R", int(cpus), sum(int(victim[1]) for victim in victims), len(victims),
            sum(victim[2] not in nodes.split(",") for victim in victims),
            "rule=MaxCollateral" in cluster.require("scontrol", "show", "job", job),
        )  # fmt: skip
    cluster.clear()
    return result


def displacement_fault(plain: Displacement, snug: Displacement) -> str | None:
    if plain.started and not snug.started:
        # The default of MaxCollateral, where a core is one CPU.
        is_past_bound = plain.cpus_stopped > plain.cpus_taken * 3 // 2 + 16
        return None if snug.waits_for_bound and is_past_bound else "does not start"
    if not snug.started:
        return "has victims and does not start" if snug.victims else None
    if plain.started and snug.cpus_stopped > plain.cpus_stopped and snug.victims > plain.victims:
        return "has more victims"
    return (
        "has victims on other nodes" if snug.victims_elsewhere > plain.victims_elsewhere else None
    )
