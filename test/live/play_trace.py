#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays a trace on the sandbox's controller, and fails at the first decision unlike replay's.

The trace's times are multiples of 100 s. At each, with the partition closed, the jobs that end are
cancelled and the new ones submitted. Then the partition opens for the main scheduler. Nodes are
powered down when replay says so, and come up as soon as the controller has asked for them.
"""

import csv
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

QOS = {"1": "low", "2": "mid", "3": "high"}

# By the job's line in the trace: "pending", or its state and its CPUs on each node.
Jobs = dict[int, str]


class Request(NamedTuple):
    submit: int
    options: list[str]
    cpus_per_task: int = 1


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
            state = found[2].lower().replace("configuring", "running")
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


def read_swf(path: Path, has_qos: bool) -> dict[int, Request]:
    requests = {}
    for line, text in enumerate(path.read_text().splitlines(), 1):
        if not text.startswith(";"):
            fields = text.split()
            options = [f"--ntasks={fields[7]}"]
            options += [f"--mem-per-cpu={int(fields[9]) // 1024}"] if fields[9] != "-1" else []
            options += [f"--qos={QOS[fields[14]]}"] if has_qos else []
            requests[line] = Request(int(fields[1]), options)
    return requests


def read_dump(path: Path) -> dict[int, Request]:
    return {
        line: Request(
            int(record["Submit"]),
            [*record["SubmitLine"].split()[1:], f"--time={record['Timelimit']}"],
            int(record["ReqCPUS"]) // int(record["NTasks"]),
        )
        for line, record in enumerate(
            csv.DictReader(path.read_text().splitlines(), delimiter="|"), 2
        )
    }


def submit(line: int, request: Request) -> str:
    options = [f"--job-name={line}", "--output=/dev/null", *request.options]
    return run("sbatch", "--parsable", *options, "--wrap=exec sleep 3600").strip()


def field_of(node: str, name: str) -> str:
    return str(re.findall(rf" {name}=(\S+)", run("scontrol", "show", "node", node))[0])


@cache
def threads_of(node: str) -> int:
    return int(field_of(node, "ThreadsPerCore"))


def cpus_held(share: str, request: Request) -> str:
    node, tasks = share.split(":")
    cores = -(-int(tasks) * request.cpus_per_task // threads_of(node))
    return f"{node}:{cores * threads_of(node)}"


def await_power_state(nodes: list[str], state: str) -> None:
    def power_states() -> set[str]:
        return {"+".join(re.findall(r"POWER\w+", field_of(node, "State"))) for node in nodes}

    if not wait_until(lambda: power_states() <= {state}):
        sys.exit(f"{nodes} are {power_states()}, and not '{state}'")


def change_power(events: list[dict[str, str]]) -> None:
    def nodes(action: str) -> list[str]:
        return [event["node"] for event in events if event["action"] == action]

    sandbox = Path(__file__).parents[2] / "tools/sandbox"
    await_power_state(nodes("powering-up"), "POWERING_UP")
    if nodes("powered-up"):
        # A node's boot time can read a second early, and the controller ignores one before its request.
        requested = int(time.time())
        wait_until(lambda: int(time.time()) > requested)
    for node in nodes("powered-up"):
        run(str(sandbox), "stop-daemon", node)
        run(str(sandbox), "start-daemon", node, "-b")
    await_power_state(nodes("powered-up"), "")
    if nodes("powered-down"):
        names = ",".join(nodes("powered-down"))
        run("scontrol", "update", f"NodeName={names}", "State=POWER_DOWN")
    await_power_state(nodes("powered-down"), "POWERED_DOWN")


def apply(event: dict[str, str], jobs: Jobs, requests: dict[int, Request]) -> None:
    line, action = int(event["line"]), event["action"]
    if action == "start":
        shares = [cpus_held(share, requests[line]) for share in event["nodes"].split(",")]
        jobs[line] = " ".join(["running", *sorted(shares)])
    elif action == "end":
        del jobs[line]
    elif action == "requeue":
        jobs[line] = "pending"
    else:
        state = "suspended" if action == "suspend" else "running"
        jobs[line] = f"{state} {jobs[line].partition(' ')[2]}"


def main(snug: str, trace: str, *options: str) -> None:
    is_swf = trace.endswith(".swf")
    has_qos = any(option.startswith("--qos") for option in options)
    requests = read_swf(Path(trace), has_qos) if is_swf else read_dump(Path(trace))
    common = ["--events", "--policies=snug", "--backfill-interval=86400", "--boot-time=0"]
    replayed = run(snug, "replay", trace, *common, *["--assume-mpi"] * is_swf, *options)
    events = [dict(word.split("=") for word in line.split()) for line in replayed.splitlines()]
    by_time = {when: list(same) for when, same in groupby(events, lambda e: int(e["time"]))}
    jobs: Jobs = {}
    ids: dict[int, str] = {}

    for now in sorted({*by_time, *(request.submit for request in requests.values())}):
        due = [event for event in by_time.get(now, []) if "line" in event]
        ended = [ids[int(event["line"])] for event in due if event["action"] == "end"]
        set_partition("DOWN")
        if ended:
            run("scancel", *ended)
        while due and due[0]["action"] in ("end", "resume"):
            apply(due.pop(0), jobs, requests)
        for line, request in requests.items():
            if request.submit == now:
                ids[line] = submit(line, request)
                jobs[line] = "pending"
        expect(jobs, f"after the ends at {now} s")
        if "pending" in jobs.values():
            for event in due:
                apply(event, jobs, requests)
            schedule()
            expect(jobs, f"after the starts at {now} s")
        change_power(by_time.get(now, []))
        # Slurm keeps a requeued job back for two minutes, which replay does not.
        if any(event["action"] == "requeue" for event in due):
            break
    played = [event["action"] for event in events if int(event["time"]) <= now]
    print(*(f"{action}={played.count(action)}" for action in sorted(set(played))))


if __name__ == "__main__":
    main(*sys.argv[1:])
