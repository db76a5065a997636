# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: record.py [PATTERN]...

Runs the jobs on the sandbox's whole node, and then beside another job. Prints a line of JSON for
each run, which judge.py reads.
"""

import dataclasses
import json
import os
import sys
from pathlib import Path

import jobs
import observe


def record(job: jobs.Job, node: str, cpus: set[int], taken: set[int]) -> None:
    observer = observe.Observer(observe.cores_of(taken))
    (log,) = Path(os.environ["SNUG_SANDBOX"], "log").glob("slurmd-*.log")
    known = log.stat().st_size
    run: dict[str, object] = {"name": f"{job.name} on a {node} node", "status": None}
    if job.is_installed:
        ending = jobs.run(job, len(cpus - taken), observer.look)
        run |= {
            "status": ending.status,
            "output": ending.output,
            "may_fail": job.may_fail,
            "cores": len(observe.cores_of(cpus - taken)),
            "is_uncontained": b"action=uncontained-mpirun" in log.read_bytes()[known:],
            "surely": dataclasses.asdict(observer.surely()),
            "at_most": dataclasses.asdict(observer.at_most()),
        }
    print(json.dumps(run), flush=True)


def main() -> None:
    chosen = jobs.find_jobs(sys.argv[1:])
    cpus = os.sched_getaffinity(0)
    cores = len(observe.cores_of(cpus))
    for job in chosen:
        record(job, "whole", cpus, set())
    # A third of the cores leaves a node of two sockets with parts that differ.
    with jobs.neighbour(max(1, (cores + 2) // 3) * len(cpus) // cores) as taken:
        for job in chosen:
            if not job.is_exclusive:
                record(job, "shared", cpus, taken)


if __name__ == "__main__":
    main()
