# SPDX-License-Identifier: GPL-2.0-or-later
"""What Slurm and the kernel say of jobs. Of snug's notes, only a victim's preemptor is read."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

ENDED = frozenset(
    "COMPLETED CANCELLED FAILED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE OUT_OF_MEMORY".split()
)


@dataclass(frozen=True)
class Alloc:
    """What a job has on one node."""

    cpus: frozenset[int]
    memory: int = 0
    gpus: frozenset[int] = frozenset()
    shards: int = 0
    shared_gpu: int | None = None


@dataclass(frozen=True)
class Job:
    id: int
    name: str
    state: str
    allocs: dict[str, Alloc]
    unit: str = ""  # the array index or the component's number
    user: str = "root"
    qos: str = "low"
    partition: str = "all"
    reason: str = "None"
    comment: str = ""
    exit_code: str = "0:0"
    tasks: int = 1
    licences: int = 0
    submitted: int = 0
    started: int = 0
    switched: int = 0  # the last suspension or resumption
    array: str = ""
    restarts: int = 0
    binds_gpus: bool = False  # --gres-flags=enforce-binding
    preemptor: int = 0
    is_resized: bool = False

    def asked(self, what: str) -> int:
        """What Slurm does not show of a request, the job repeats in its comment, as in `cap:2`."""
        key, _, value = self.comment.partition(":")
        return int(value) if key == what else 0

    @property
    def address(self) -> str:
        """scancel does not know an array's task by its own id."""
        return f"{self.array}_{self.unit}" if self.array and self.unit.isdigit() else str(self.id)


@dataclass(frozen=True)
class Process:
    pid: int
    job: int
    node: str
    is_stopped: bool


def numbers(ranges: str) -> list[int]:
    found: list[int] = []
    for part in filter(None, ranges.split(",")):
        first, _, last = part.partition("-")
        found += range(int(first), int(last or first) + 1)
    return found


def hosts(hostlist: str) -> list[str]:
    found = []
    for stem, ranges in re.findall(r"([^,\[]+)(?:\[([^]]*)\])?", hostlist):
        found += [f"{stem}{number}" for number in numbers(ranges)] if ranges else [stem]
    return found


def shards_in(gres: str) -> tuple[int, int | None]:
    """With their GPU, from "shard:2(IDX:1)" or, in later releases, "shard:2(0/3,2/3)"."""
    if found := re.search(r"shard:(\d+)\(IDX:(\d+)", gres):
        return int(found[1]), int(found[2])
    if found := re.search(r"shard:(\d+)\(((?:[0-]/\d+,)*)[1-9]", gres):
        return int(found[1]), found[2].count(",")
    return 0, None


@lru_cache(maxsize=4096)  # an ended job has the same line at each look
def parse_job(line: str) -> Job:
    """One line of `scontrol --details --oneliner show job`, with times in seconds."""
    fields = dict(word.split("=", 1) for word in reversed(line.split()) if "=" in word)

    def number(key: str) -> int:
        return int(fields[key]) if fields[key].isdigit() else 0

    allocs: dict[str, Alloc] = {}
    for nodes, cpus, memory, gres in re.findall(
        r" Nodes=(\S+) CPU_IDs=(\S*) Mem=(\d+) GRES=(\S*)", line
    ):
        gpus = numbers(",".join(re.findall(r"gpu[^,]*IDX:([\d,-]+)", gres)))
        alloc = Alloc(frozenset(numbers(cpus)), int(memory), frozenset(gpus), *shards_in(gres))
        allocs |= dict.fromkeys(hosts(nodes), alloc)
    licences = re.fullmatch(r"solver(?::(\d+))?", fields["Licenses"])
    preemptor = re.search(r"\[snug-state:[^]]* for=(\d+)", line)
    return Job(
        id=number("JobId"),
        name=fields["JobName"],
        state=fields["JobState"],
        allocs=allocs,
        unit=fields.get("ArrayTaskId", fields.get("HetJobOffset", "")),
        user=fields["UserId"].partition("(")[0],
        qos=fields["QOS"],
        partition=fields["Partition"],
        reason=fields["Reason"],
        comment=fields.get("Comment", ""),
        exit_code=fields["ExitCode"],
        tasks=number("NumTasks"),
        licences=int(licences[1] or 1) if licences else 0,
        submitted=number("SubmitTime"),
        started=number("StartTime"),
        switched=number("SuspendTime"),
        array=fields.get("ArrayJobId", ""),
        restarts=number("Restarts"),
        binds_gpus=fields.get("GresEnforceBind") == "Yes",
        preemptor=int(preemptor[1]) if preemptor else 0,
        is_resized="ResizeTime" in fields,
    )


def parse_jobs(listing: str) -> list[Job]:
    return [parse_job(line) for line in listing.splitlines() if line.startswith("JobId=")]


SACCT_FORMAT = "JobIDRaw,JobID,JobName,State,ExitCode"


def parse_accounted(listing: str) -> list[Job]:
    """The output of sacct --parsable2 in SACCT_FORMAT."""
    jobs = []
    for line in listing.splitlines():
        raw_id, shown_id, name, state, exit_code = line.split("|")
        unit = re.sub(r"^\d+[_+]?", "", shown_id)
        jobs.append(Job(int(raw_id), name, state.split()[0], {}, unit, exit_code=exit_code))
    return jobs


def job_processes(sandbox: Path) -> list[Process]:
    """Each of the soak's jobs comes down to `sleep`, once for the script or once for each task."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                name, state = file.read().split()[1:3]
            if name != b"(sleep)" or state == b"Z":
                continue
            with open(f"/proc/{pid}/environ", encoding="utf-8", errors="replace") as file:
                variables = dict(v.partition("=")[::2] for v in file.read().split("\0"))
        except (OSError, ValueError):  # it has just ended, or is not ours to read
            continue
        if variables.get("SNUG_SANDBOX") == str(sandbox) and "SLURMD_NODENAME" in variables:
            job, node = int(variables["SLURM_JOB_ID"]), variables["SLURMD_NODENAME"]
            found.append(Process(int(pid), job, node, state == b"T"))
    return found
