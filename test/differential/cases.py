# SPDX-License-Identifier: GPL-2.0-or-later
"""Draws a round from its seed: the jobs that keep the cluster busy, and the requests to compare."""

import math
import random
import shlex
from dataclasses import dataclass
from enum import Enum

from sites import RESERVATION, Site

CASES_PER_ROUND = 20
Options = dict[str, str]  # the value of a flag is empty


class Form(Enum):
    ALLOCATION = "salloc"
    ALLOCATION_WITH_STEP = "salloc, then srun"
    SRUN = "srun"
    BATCH = "sbatch, then srun"
    UPDATE = "sbatch --hold, then scontrol update"
    ESTIMATE = "sbatch --test-only"


# The forms that launch tasks or wait for the scheduler take ten times as long as the others.
FORM_WEIGHTS = {
    Form.ALLOCATION: 55,
    Form.ALLOCATION_WITH_STEP: 8,
    Form.SRUN: 10,
    Form.BATCH: 7,
    Form.UPDATE: 10,
    Form.ESTIMATE: 10,
}


def as_arguments(options: Options) -> list[str]:
    return [f"{name}={value}" if value else name for name, value in options.items()]


@dataclass(frozen=True)
class Case:
    form: Form
    options: Options
    step: Options
    update: Options

    def __str__(self) -> str:
        parts = (shlex.join(as_arguments(part)) for part in (self.options, self.update, self.step))
        return f"{self.form.value}: " + " | ".join(filter(None, parts))


@dataclass(frozen=True)
class Round:
    seed: int
    load: list[Options]
    cases: list[Case]


FLAG = [""]
DISTRIBUTIONS = ["block", "cyclic", "block:block", "cyclic:cyclic", "*:block", "*:fcyclic",
                 "plane=2", "block,Pack", "block,NoPack", "*,Pack"]  # fmt: skip
HINTS = ["compute_bound", "memory_bound", "multithread", "nomultithread"]
BINDING = {
    "--cpu-bind": ["none", "cores", "threads", "sockets", "ldoms", "rank", "map_cpu:0,1",
                   "mask_cpu:0x1,0x2", "quiet"],
    "--mem-bind": ["none", "local", "prefer,local", "map_mem:0"],
    "--gpu-bind": ["closest", "none", "single:1", "map_gpu:0"],
    "--accel-bind": ["g", "n"],
}  # fmt: skip
GPU_REQUESTS = {
    "--gres": ["gpu", "gpu:2", "gpu:3", "gpu:4"],
    "--gpus": ["1", "2", "3", "5", "6", "8"],
    "--gpus-per-node": ["1", "2", "4"],
    "--gpus-per-task": ["1", "2"],
    "--gpus-per-socket": ["1", "2"],
}
SRUN_ONLY = {"--cpu-bind", "--accel-bind", "--exact"}
STEP_OPTIONS = BINDING | {
    "--distribution": DISTRIBUTIONS,
    "--hint": HINTS,
    "--threads-per-core": ["1"],
    "--ntasks": ["1", "2"],
    "--cpus-per-task": ["1"],
    "--exact": FLAG,
    "--whole": FLAG,
    "--overlap": FLAG,
    "--overcommit": FLAG,
}


class Generator:
    def __init__(self, site: Site, seed: int) -> None:
        self.site = site
        self.random = random.Random(seed)

    def some_of(self, choices: dict[str, list[str]], count: int) -> Options:
        names = self.random.sample(list(choices), count)
        return {name: self.random.choice(choices[name]) for name in names}

    def node_lists(self) -> list[str]:
        names = [node.name for node in self.site.nodes]
        return [",".join(self.random.sample(names, count)) for count in (1, 1, 2, 3)]

    def task_count(self) -> str:
        cpus = sum(node.cpus for node in self.site.nodes)
        return str(
            self.random.randint(1, max(cpus // self.random.choice([1, 2, 3, 3, 4, 4, 8]), 2))
        )

    def node_count(self) -> str:
        least = self.random.choice([1, 1, 2, 2, 3, 4])
        most = least + self.random.randint(1, 4)
        return self.random.choice([str(least), f"{least}-{most}"] * 5 + [f"{least},{most}"])

    def features(self) -> list[str]:
        names = sorted({node.feature for node in self.site.nodes})
        first, second = self.random.choice(names), self.random.choice(names)
        return [first, first, f"{first}|{second}", f"[{first}|{second}]", f"{first}*2",
                f"[{first}*1&{second}*1]"]  # fmt: skip

    def resource_options(self) -> dict[str, list[str]]:
        """Those with which snug still lays the job out."""
        return {
            "--cpus-per-task": ["1", "2", "2", "3", "4", "5"],
            "--mem": ["0", "500", "3000", "7000", "12000"],
            "--mem-per-cpu": ["100", "900", "1500", "2500", "4100"],
            "--mem-per-gpu": ["1000", "9000"],
            "--gpus": ["1", "2", "3", "4"],
            "--gpus-per-task": ["1", "2"],
            "--cpus-per-gpu": ["1", "3", "6"],
            "--gres-flags": ["enforce-binding", "disable-binding"],
            "--hint": HINTS,
            "--threads-per-core": ["1", "2"],
            "--ntasks-per-core": ["1", "2"],
            "--partition": ["cpu", "cpu", "cpu,all", "all,cpu"],
            "--constraint": self.features(),
            "--prefer": self.features()[:3],
            "--exclude": self.node_lists(),
            "--use-min-nodes": FLAG,
            "--oversubscribe": FLAG,
        }

    def shape_options(self) -> dict[str, list[str]]:
        """Those that choose all or a part of a shape or a binding themselves."""
        return BINDING | {
            "--ntasks-per-node": ["1", "2", "4", "7"],
            "--ntasks-per-socket": ["1", "2", "4"],
            "--ntasks-per-gpu": ["1", "3"],
            "--sockets-per-node": ["1", "2"],
            "--cores-per-socket": ["1", "3", "4"],
            "--extra-node-info": ["1", "2:2", "1:1:1", "*:*:2"],
            "--mincpus": ["1", "2", "4", "10"],
            "--gres": ["gpu", "gpu:2", "none"],
            "--gpus-per-node": ["1", "2"],
            "--gpus-per-socket": ["1"],
            "--nodelist": self.node_lists(),
            "--distribution": DISTRIBUTIONS,
            "--exclusive": ["", "", "user"],
            "--overcommit": FLAG,
            "--spread-job": FLAG,
            "--contiguous": FLAG,
            "--switches": ["1", "2@1"],
            "--tres-per-task": ["cpu=2", "gres/gpu=1"],  # Slurm 22.05 refuses this option
            "--core-spec": ["1"],
            "--thread-spec": ["1"],
            "--exact": FLAG,
        }

    def updates(self) -> dict[str, list[str]]:
        return {
            "NumTasks": [self.task_count()],
            "NumCPUs": [self.task_count(), f"{self.task_count()}-99"],
            "NumNodes": [self.node_count()],
            "CPUsPerTask": ["1", "2", "3"],
            "TasksPerNode": ["2", "4"],
            "MinCPUsNode": ["1", "4"],
            "MinMemoryNode": ["500", "7000"],
            "MinMemoryCPU": ["100", "1500"],
            "Partition": ["cpu", "all", "cpu,all"],
            "Features": self.features(),
            "ReqNodeList": self.node_lists(),
            "ExcNodeList": self.node_lists(),
            "Gres": ["gpu:1"],
            "Contiguous": ["yes", "no"],
            "OverSubscribe": ["yes", "no"],
            "ReqSockets": ["1", "2"],
            "ReqCores": ["1", "4"],
            "ReqThreads": ["1", "2"],
            "Switches": ["1"],
        }

    def make_acceptable(self, options: Options) -> None:
        """Mends the commonest reasons for Slurm to refuse a request, which would prove little."""
        if "--gpus-per-task" in options:
            options["--ntasks"] = str(self.random.randint(1, 4 // int(options["--gpus-per-task"])))
        elif options.keys() & {"--mem-per-gpu", "--cpus-per-gpu", "--ntasks-per-gpu"}:
            options.setdefault("--gpus", str(self.random.randint(1, 4)))
        if "--gpus-per-socket" in options:
            options.setdefault("--sockets-per-node", "1")
        if "--ntasks" in options:
            per_task = int(options.get("--cpus-per-task", "1"))
            options["--ntasks"] = str(math.ceil(int(options["--ntasks"]) / per_task))

    def case(self) -> Case:
        (form,) = self.random.choices(list(FORM_WEIGHTS), list(FORM_WEIGHTS.values()))
        options = {}
        if self.random.random() < 0.85:
            options["--ntasks"] = self.task_count()
        if self.random.random() < 0.3:
            options["--nodes"] = self.node_count()
        if self.random.random() < 0.15:
            options["--cpus-per-task"] = self.random.choice(["2", "3", "4"])
        options |= self.some_of(self.resource_options(), self.random.choice([0, 1, 1, 1, 2, 2, 3]))
        options |= self.some_of(self.shape_options(), self.random.choice([0, 0, 0, 0, 1, 1, 2]))
        if self.random.random() < self.site.gpu_jobs and not options.keys() & GPU_REQUESTS:
            options |= self.some_of(GPU_REQUESTS, 1)
        if self.random.random() < 0.9:
            self.make_acceptable(options)
        if self.site.reserved and self.random.random() < 0.4:
            options["--reservation"] = RESERVATION
        if form is not Form.SRUN:
            options = {name: value for name, value in options.items() if name not in SRUN_ONLY}

        step, update = {}, {}
        if form in (Form.ALLOCATION_WITH_STEP, Form.BATCH):
            step = self.some_of(STEP_OPTIONS, self.random.choice([0, 0, 1, 2]))
        if form is Form.UPDATE:
            update = self.some_of(self.updates(), self.random.choice([1, 1, 2]))
            if self.random.random() < 0.2:
                update = {"NumTasks": self.task_count()}
        # Plain slurmctld 24.11 crashes on --spread-job with GPUs.
        if options.keys() & GPU_REQUESTS:
            options.pop("--spread-job", None)
        # Plain slurmctld 22.05 divides by zero if a constraint counts more nodes than tasks.
        if "*" in options.get("--constraint", "") + update.get("Features", ""):
            options["--ntasks"] = str(max(int(options.get("--ntasks", "0")), 2))
            update = {key: value for key, value in update.items() if not key.startswith("Num")}
        return Case(form, options, step, update)

    def load(self) -> list[Options]:
        """Each job names its node and distribution, and so gets the same cores with and without snug."""
        share = self.random.choice([0, 0.3, 0.6, 0.9])
        return [
            {
                "--nodelist": node.name,
                "--nodes": "1",
                "--distribution": "block:cyclic",
                "--ntasks": str(self.random.randint(1, node.cpus)),
                "--ntasks-per-core": str(node.threads),
                "--cpus-per-task": "1",  # overrides DefCpuPerGPU
                "--mem": str(self.random.randint(1, node.memory // self.random.choice([1, 4, 4]))),
                "--gres": f"gpu:{self.random.randint(0, node.gpus)}",
                "--time": f"{self.random.randint(1, 5)}:00:00",
            }
            | ({"--reservation": RESERVATION} if node.name in self.site.reserved else {})
            for node in self.site.nodes
            if self.random.random() < share
        ]


def draw_round(site: Site, seed: int) -> Round:
    generator = Generator(site, seed)
    return Round(seed, generator.load(), [generator.case() for _ in range(CASES_PER_ROUND)])
