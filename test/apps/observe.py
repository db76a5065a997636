# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a job's busy threads run, from looks at /proc."""

import collections
import dataclasses
import functools
import itertools
import os
from pathlib import Path

Cores = frozenset[int]


@dataclasses.dataclass(frozen=True)
class Thread:
    """One that was running, or waiting for a CPU, at some look."""

    id: int
    rank: str | None
    cores: Cores


@dataclasses.dataclass(frozen=True)
class Load:
    threads: float = 0  # busy at once
    ranks: float = 0
    per_core: float = 0  # threads, on the most crowded cores
    ranks_share: bool = False
    trespasses: bool = False


@functools.cache
def core_of(cpu: int) -> int:
    """A core is known by its first CPU."""
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
    return int(siblings.replace("-", ",").split(",")[0])


def cores_of(cpus: set[int]) -> Cores:
    return frozenset(map(core_of, cpus))


def rank_of(process: Path) -> str | None:
    entries = (process / "environ").read_text(errors="replace").split("\0")
    variables = dict(entry.partition("=")[::2] for entry in entries)
    in_step = "SLURM_STEP_ID" in variables
    return (
        variables.get("OMPI_COMM_WORLD_RANK")
        or variables.get("PMI_RANK")
        or (f"{variables['SLURM_STEP_ID']}.{variables.get('SLURM_PROCID')}" if in_step else None)
    )


def load_of(threads: list[Thread], foreign: Cores) -> Load:
    masks = collections.Counter(thread.cores for thread in threads)
    ranks = [thread for thread in threads if thread.rank]
    return Load(
        threads=len(threads),
        ranks=len({thread.rank for thread in ranks}),
        per_core=max(
            (sum(n for inner, n in masks.items() if inner <= mask) / len(mask) for mask in masks),
            default=0,
        ),
        ranks_share=any(
            one.rank != other.rank and one.cores & other.cores
            for one, other in itertools.combinations(ranks, 2)
        ),
        trespasses=any(mask & foreign for mask in masks),
    )


class Observer:
    def __init__(self, foreign: Cores) -> None:
        self.foreign = foreign
        self.looks: list[list[Thread]] = []
        self.ticks: dict[int, int] = {}

    def look(self, folder: Path) -> None:
        """The job's processes are those that work in its folder."""
        threads = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            try:
                if os.readlink(f"/proc/{pid}/cwd").startswith(str(folder)):
                    threads += self.threads_of(Path("/proc", pid))
            except OSError:  # it has ended, or is not ours
                continue
        self.looks.append(threads)

    def threads_of(self, process: Path) -> list[Thread]:
        threads = []
        for task in (process / "task").iterdir():
            name, _, rest = (task / "stat").read_text().rpartition(")")
            fields = rest.split()
            if fields[0] == "R" and not name.endswith("(slurmstepd"):
                tid = int(task.name)
                self.ticks[tid] = int(fields[11]) + int(fields[12])
                threads.append(Thread(tid, rank_of(process), cores_of(os.sched_getaffinity(tid))))
        return threads

    def load(self, least_share: float, least_looks: int) -> Load:
        """What held in so many looks, for threads with that share of the busiest one's CPU time."""
        least_ticks = least_share * max(self.ticks.values(), default=0)
        loads = [
            load_of([t for t in look if self.ticks[t.id] >= least_ticks], self.foreign)
            for look in self.looks
        ]
        if len(loads) < least_looks:
            return Load()
        return Load(*(sorted(c)[-least_looks] for c in zip(*map(dataclasses.astuple, loads))))

    def surely(self) -> Load:
        return self.load(least_share=0.2, least_looks=max(4, len(self.looks) // 8))

    def at_most(self) -> Load:
        return self.load(least_share=0.1, least_looks=1)
