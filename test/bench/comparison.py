# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures slurmctld with and without snug, in turn, and prints medians with their range.

Run tools/build first. test/bench/README.md describes the workloads.
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from big_cluster import BUILD, Cluster, big_cluster
from kept_state import prepare
from perf_record import perf_record
from scene import Scene
from workloads import WORKLOADS, Workload


def summary(values: list[float]) -> str:
    if not values:
        return "-"
    picks = statistics.median(values), min(values), max(values)
    median, least, most = (f"{float(f'{pick:.3g}'):g}" for pick in picks)
    return f"{median} ({least}-{most})" if len(values) > 1 else median


def measure_side(
    workload: Workload, scene: Scene, cluster: Cluster, with_snug: bool, profile: Path | None
) -> list[float]:
    with ExitStack() as recording:

        def record_if(is_due: bool) -> None:
            if profile and with_snug and is_due:
                recording.enter_context(perf_record(cluster.pid, profile))

        with cluster.restored(with_snug, on_launch=lambda: record_if(workload.includes_launch)):
            if scene.warm_up:
                scene.warm_up(cluster)
            record_if(not workload.includes_launch)
            figures = scene.measure(cluster)
            recording.close()
            cluster.check_health()
            if cluster.count_jobs("suspended") != scene.suspended:
                raise RuntimeError("a job was suspended or resumed during the round")
    return figures


def compare(name: str, nodes: int, arguments: argparse.Namespace) -> None:
    begin = time.monotonic()
    workload = WORKLOADS[name]
    scene = workload.scene(nodes)
    profile = arguments.profile and arguments.profile / f"{name}-{nodes}.data"
    sides = [True] if arguments.only_snug else [False, True]
    results: dict[bool, list[list[float]]] = {False: [], True: []}
    with big_cluster(scene.setup) as cluster:
        prepare(scene, cluster, arguments.keep)
        for number in range(arguments.rounds):
            for with_snug in sides if number % 2 == 0 else sides[::-1]:
                results[with_snug].append(
                    measure_side(workload, scene, cluster, with_snug, profile)
                )
    seconds = round(time.monotonic() - begin)
    for index, unit in enumerate(workload.units):
        plain, snug = ([figures[index] for figures in results[side]] for side in (False, True))
        ratios = [ours / theirs for theirs, ours in zip(plain, snug) if theirs]
        cells = [name, nodes, unit, summary(plain), summary(snug), summary(ratios), seconds]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def new_or_old_folder(name: str) -> Path:
    Path(name).mkdir(parents=True, exist_ok=True)
    return Path(name).resolve()


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument(
        "--nodes",
        type=int,
        nargs="+",
        help="multiples of 500; workloads with real slurmd keep their size",
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--keep",
        type=new_or_old_folder,
        metavar="FOLDER",
        help="keep each scene's saved state there, and reuse it",
    )
    parser.add_argument(
        "--profile",
        type=new_or_old_folder,
        metavar="FOLDER",
        help="record snug's side with perf, into WORKLOAD-NODES.data",
    )
    parser.add_argument("--only-snug", action="store_true", help="leave plain Slurm's side out")
    arguments = parser.parse_args()
    if set(arguments.workloads) - set(WORKLOADS) or any(
        count % 500 for count in arguments.nodes or []
    ):
        parser.error("an unknown workload, or a node count that is no multiple of 500")
    return arguments


def node_counts(workload: Workload, asked: list[int] | None) -> list[int]:
    has_slurmd = workload.scene(workload.nodes[0]).setup.has_slurmd
    return asked if asked and not has_slurmd else workload.nodes


def main() -> None:
    arguments = read_arguments()
    # An exception, unlike the signal itself, stops the sandbox on its way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ["PATH"] += ":/usr/local/sbin:/usr/sbin"
    subprocess.run(
        ["make", "-s", "-C", BUILD, "test/bench/load"], check=True, stdout=subprocess.DEVNULL
    )
    print(subprocess.check_output(["slurmctld", "-V"], text=True))
    print("| Workload | Nodes | Unit | Plain Slurm | snug | Ratio | Seconds taken |")
    print("|---|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="snug-scenes.") as for_this_run:
        arguments.keep = arguments.keep or Path(for_this_run)
        for name in arguments.workloads or WORKLOADS:
            for nodes in node_counts(WORKLOADS[name], arguments.nodes):
                compare(name, nodes, arguments)
