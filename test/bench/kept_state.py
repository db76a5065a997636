# SPDX-License-Identifier: GPL-2.0-or-later
"""Brings a cluster to a scene's state, which is kept in a folder for later workloads and runs."""

import hashlib
import shutil
import tempfile
import time
from pathlib import Path

from big_cluster import Cluster, wait_until
from scene import Scene

# No running job may reach its time limit during the rounds.
SECONDS_FOR_ROUNDS = 3600


def play(scene: Scene, cluster: Cluster) -> None:
    cluster.submit(job for job in scene.jobs if job.partition == "busy")
    # Each squeue makes the controller pack every job, so the CPU time is watched first.
    wait_until(cluster.is_at_rest, "the controller to start the jobs")
    wait_until(lambda: not cluster.count_jobs("pending"), "the jobs to start")
    if cluster.count_jobs("suspended") != scene.suspended:
        raise RuntimeError(f"the scene should have {scene.suspended} suspended jobs")
    cluster.submit(job for job in scene.jobs if job.partition != "busy")
    cluster.save()


def is_usable(state: Path, scene: Scene) -> bool:
    if not state.exists():
        return False
    age = time.time() - (state / "job_state").stat().st_mtime
    running = (job for job in scene.jobs if job.partition == "busy")
    return all(age + SECONDS_FOR_ROUNDS < job.minutes * 60 for job in running)


def prepare(scene: Scene, cluster: Cluster, folder: Path) -> None:
    """Leaves the controller stopped, with a state for Cluster.restored()."""
    identity = repr((cluster.run("slurmctld", "-V"), scene.setup, scene.jobs))
    state = folder / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if is_usable(state, scene):
        cluster.adopt(state)
        return
    play(scene, cluster)
    # An interrupted run must not leave half a state.
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        shutil.copytree(cluster.folder / "saved", f"{draft}/state")
        shutil.rmtree(state, ignore_errors=True)
        Path(draft, "state").rename(state)
