# SPDX-License-Identifier: GPL-2.0-or-later
"""What a round measures on a controller that has just come up on a scene's saved state."""

import time
from collections.abc import Callable
from dataclasses import replace

from big_cluster import Cluster, Job, wait_until

# One figure for each of the workload's units.
Measure = Callable[[Cluster], list[float]]

# snug repeats a job's state to its nodes for so long after a change, and later at this interval.
SECONDS_OF_REPEATS = 35
SECONDS_BETWEEN_REPEATS = 20
# Longer than snug waits after a restart before it sends anything.
SECONDS_OF_SILENCE = 5


def cpu_until_started(cluster: Cluster, count: int, begin: Callable[[], None]) -> list[float]:
    """In milliseconds a job."""
    total = cluster.statistic("Jobs started") + count
    before = cluster.cpu_seconds()
    begin()
    wait_until(lambda: cluster.statistic("Jobs started") >= total, "all jobs to start")
    return [(cluster.cpu_seconds() - before) / count * 1000]


def cpu_to_start(count: int) -> Measure:
    """From opening the partition to the last start."""
    return lambda cluster: cpu_until_started(cluster, count, cluster.open_partition)


def cpu_to_submit_and_start(jobs: list[Job]) -> Measure:
    return lambda cluster: cpu_until_started(cluster, len(jobs), lambda: cluster.submit(jobs))


def start_one_job(cluster: Cluster) -> None:
    """The first start pays for what is built once after a restart."""
    cluster.submit([Job(4, partition="busy")])
    wait_until(cluster.is_at_rest, "the first start")


def cpu_at_one_start_a_second(updates_partition: bool) -> Measure:
    """With and without the thread that saves all jobs every five seconds, which hides the rest."""
    job, count = Job(4, partition="busy"), 10

    def measure(cluster: Cluster) -> list[float]:
        def trickle() -> None:
            if updates_partition:
                cluster.open_partition()
            first = time.monotonic()
            for number in range(1, count + 1):
                cluster.submit([job])
                time.sleep(max(0, first + number - time.monotonic()))

        before = cluster.thread_cpu_seconds("sstate")
        [total] = cpu_until_started(cluster, count, trickle)
        return [total, total - (cluster.thread_cpu_seconds("sstate") - before) / count * 1000]

    return measure


def cpu_to_complete(count: int) -> Measure:
    """In milliseconds a job, from opening the partition until the nodes have ended every job."""

    def measure(cluster: Cluster) -> list[float]:
        before = cluster.cpu_seconds()
        cluster.open_partition()
        # Unlike squeue, sdiag costs the controller next to nothing.
        wait_until(lambda: cluster.statistic("Jobs completed") >= count, "all jobs to end")
        wait_until(lambda: not cluster.count_jobs("completing"), "the nodes to clean up")
        return [(cluster.cpu_seconds() - before) / count * 1000]

    return measure


def cpu_for_backfill(least_depth: int) -> Measure:
    """In milliseconds for each job that the first pass looks at after the partition opens."""

    def measure(cluster: Cluster) -> list[float]:
        started = cluster.statistic("Jobs started")
        before = cluster.backfill_cpu_seconds()
        cluster.open_partition()
        wait_until(lambda: cluster.statistic("Backfilling stats.*Total cycles") > 0, "a pass")
        used = cluster.backfill_cpu_seconds() - before
        depth = cluster.statistic("Last depth cycle")
        if depth < least_depth or cluster.statistic("Jobs started") != started:
            table = cluster.statistic("Last table size")
            raise RuntimeError(f"a job started, or the pass ended at job {depth}, slot {table}")
        return [used / depth * 1000]

    return measure


def cost_of_restart(cluster: Cluster) -> list[float]:
    """Milliseconds of CPU time and RPCs to nodes, from the launch until no more are sent."""

    def is_silent() -> bool:
        before = cluster.node_rpcs()
        time.sleep(SECONDS_OF_SILENCE)
        return cluster.node_rpcs() == before

    wait_until(is_silent, "the RPCs to end")
    return [cluster.cpu_seconds() * 1000, cluster.node_rpcs()]


def outwait_repeats(cluster: Cluster) -> None:
    wait_until(lambda: cluster.node_rpcs() >= len(cluster.node_logs()), "the nodes to register")
    wait_until(cluster.is_at_rest, "the registrations to end")
    if cluster.has_snug:
        time.sleep(SECONDS_OF_REPEATS)


def cost_at_rest(cluster: Cluster) -> list[float]:
    """Milliseconds of CPU time and RPCs to nodes, each in a second."""
    cpu, rpcs, begin = cluster.cpu_seconds(), cluster.node_rpcs(), time.monotonic()
    time.sleep(SECONDS_BETWEEN_REPEATS)
    seconds = time.monotonic() - begin
    return [(cluster.cpu_seconds() - cpu) * 1000 / seconds, (cluster.node_rpcs() - rpcs) / seconds]


def submissions_a_second(jobs: list[Job]) -> Measure:
    def measure(cluster: Cluster) -> list[float]:
        before = time.monotonic()
        cluster.submit(jobs)
        return [len(jobs) / (time.monotonic() - before)]

    return measure


def resident_megabytes(starting: int, held: list[Job]) -> Measure:
    def measure(cluster: Cluster) -> list[float]:
        cpu_to_start(starting)(cluster)
        # Slurm tries each submission on every node of its partition, which would take an hour.
        cluster.submit(replace(job, kind="held", partition="small") for job in held)
        return [cluster.resident_megabytes()]

    return measure
