#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays a trace on the sandbox's controller, and fails at the first decision unlike replay's.

The trace's times are multiples of 100 s. At each, with the partition closed, the jobs that end are
cancelled and the new ones submitted. Then the partition opens for the main scheduler.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import groupby
from pathlib import Path

QOS = {"1": "low", "2": "mid", "3": "high"}

# By the job's line in the trace: "pending", or its state and its tasks on each node.
Jobs = dict[int, str]


def run(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + int(os.environ.get("SNUG_PATIENCE", "60"))
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


@cache
def hostnames(nodes: str) -> list[str]:
    return run("scontrol", "show", "hostnames", nodes).split() if "[" in nodes else nodes.split(",")


def count_ids(ids: str) -> int:
    ranges = [[int(end) for end in part.split("-")] for part in ids.split(",")]
    return sum(ends[-1] - ends[0] + 1 for ends in ranges)


def controllers_jobs() -> Jobs:
    jobs = {}
    for record in run("scontrol", "--details", "--oneliner", "show", "job").splitlines():
        found = re.search(r"JobName=(\d+) .*JobState=(\w+)", record)
        if found and found[2] != "CANCELLED":
            shares = sorted(
                f"{node}:{count_ids(ids)}"
                for nodes, ids in re.findall(r" Nodes=(\S+) CPU_IDs=(\S+)", record)
                for node in hostnames(nodes)
            )
            state = found[2].lower()
            jobs[int(found[1])] = state if state == "pending" else " ".join([state, *shares])
    return jobs


def expect(jobs: Jobs, moment: str) -> None:
    if not wait_until(lambda: controllers_jobs() == jobs):
        real = controllers_jobs()
        for line in sorted(jobs | real):
            mark = " " if jobs.get(line) == real.get(line) else "!"
            print(f"{mark} line {line}: replay {jobs.get(line)}, controller {real.get(line)}")
        sys.exit(f"they differ {moment}")


def set_partition(state: str) -> None:
    run("scontrol", "update", "PartitionName=all", f"State={state}")


def schedule() -> None:
    def passes() -> str:
        return str(re.findall(r"Total cycles: *(\d+)", run("sdiag"))[0])

    before = passes()
    set_partition("UP")
    if not wait_until(lambda: passes() != before):
        sys.exit("the main scheduler does not run")


def submit(line: int, fields: list[str], has_qos: bool) -> str:
    options = [f"--job-name={line}", f"--ntasks={fields[7]}", "--output=/dev/null"]
    options += [f"--mem-per-cpu={int(fields[9]) // 1024}"] if fields[9] != "-1" else []
    options += [f"--qos={QOS[fields[14]]}"] if has_qos else []
    return run("sbatch", "--parsable", *options, "--wrap=exec sleep 3600").strip()


def apply(event: dict[str, str], jobs: Jobs) -> None:
    line, action = int(event["line"]), event["action"]
    if action == "start":
        jobs[line] = " ".join(["running", *sorted(event["nodes"].split(","))])
    elif action == "end":
        del jobs[line]
    elif action == "requeue":
        jobs[line] = "pending"
    else:
        state = "suspended" if action == "suspend" else "running"
        jobs[line] = f"{state} {jobs[line].partition(' ')[2]}"


def main(snug: str, trace: str, *options: str) -> None:
    replayed = run(
        snug, "replay", trace, "--events", "--policies=snug", "--backfill-interval=86400", *options
    )
    events = [dict(word.split("=") for word in line.split()) for line in replayed.splitlines()]
    by_time = {when: list(same) for when, same in groupby(events, lambda e: int(e["time"]))}
    lines = enumerate(Path(trace).read_text().splitlines(), 1)
    records = {number: line.split() for number, line in lines if not line.startswith(";")}
    jobs: Jobs = {}
    ids: dict[int, str] = {}

    for now in sorted({*by_time, *(int(fields[1]) for fields in records.values())}):
        due = by_time.get(now, [])
        ended = [ids[int(event["line"])] for event in due if event["action"] == "end"]
        set_partition("DOWN")
        if ended:
            run("scancel", *ended)
        while due and due[0]["action"] in ("end", "resume"):
            apply(due.pop(0), jobs)
        for line, fields in records.items():
            if int(fields[1]) == now:
                ids[line] = submit(line, fields, bool(options))
                jobs[line] = "pending"
        expect(jobs, f"after the ends at {now} s")
        if "pending" in jobs.values():
            for event in due:
                apply(event, jobs)
            schedule()
            expect(jobs, f"after the starts at {now} s")
        # Slurm keeps a requeued job back for two minutes, which replay does not.
        if any(event["action"] == "requeue" for event in due):
            break
    played = [event["action"] for event in events if int(event["time"]) <= now]
    print(*(f"{action}={played.count(action)}" for action in sorted(set(played))))


if __name__ == "__main__":
    main(*sys.argv[1:])
