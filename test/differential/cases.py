# SPDX-License-Identifier: GPL-2.0-or-later
"""Draws a round from its seed: the jobs that keep the cluster busy, and the requests to compare."""

import math
import random
import re
import shlex
from dataclasses import dataclass, replace
from enum import Enum

from sites import RESERVATION, Node, Site

CASES_PER_ROUND = 20
BOOTS_PER_ROUND = 12
OWN_JOBS = "--snug-own-jobs-per-node"
Options = dict[str, str]  # the value of a flag is empty


class Form(Enum):
    ALLOCATION = "salloc"
    ALLOCATION_WITH_STEP = "salloc, then srun"
    SRUN = "srun"
    BATCH = "sbatch, then srun"
    UPDATE = "sbatch --hold, then scontrol update"
    ESTIMATE = "sbatch --test-only"
    BOOT = "salloc, while nodes are powered down"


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


def excluding(case: Case, names: list[str]) -> Case:
    excluded = ",".join([*names, *case.options.get("--exclude", "").split()])
    update = dict(case.update)
    if "ExcNodeList" in update:
        update["ExcNodeList"] += f",{excluded}"
    return replace(case, options=case.options | {"--exclude": excluded}, update=update)


@dataclass(frozen=True)
class Round:
    seed: int
    load: list[Options]
    cases: list[Case]
    asleep: frozenset[str] = frozenset()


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
        has_gpus = any(node.gpus for node in self.site.nodes)
        usable = [name for name in choices if has_gpus or not re.search("gpu|gres", name.lower())]
        names = self.random.sample(usable, count)
        return {name: self.random.choice(choices[name]) for name in names}

    def node_lists(self) -> list[str]:
        names = [node.name for node in self.site.nodes]
        return [",".join(self.random.sample(names, count)) for count in (1, 1, 2, 3)]

    def task_count(self) -> str:
        cpus = sum(node.cpus for node in self.site.nodes)
        # On a large cluster most jobs are narrow.
        if cpus > 128 and self.random.random() < 0.8:
            cpus = 128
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
        elif any(node.shards for node in self.site.nodes) and self.random.random() < 0.2:
            options["--gres"] = f"shard:{self.random.randint(1, 4)}"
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
        # If no preferred node will do, the main scheduler holds a job that backfill would start.
        if self.site.sequences and form in (Form.BATCH, Form.UPDATE):
            options.pop("--prefer", None)
        # Plain slurmctld 24.11 crashes on --spread-job with GPUs.
        if options.keys() & GPU_REQUESTS:
            options.pop("--spread-job", None)
        # Plain slurmctld 22.05 divides by zero if a constraint counts more nodes than tasks.
        if "*" in options.get("--constraint", "") + update.get("Features", ""):
            options["--ntasks"] = str(max(int(options.get("--ntasks", "0")), 2))
            update = {key: value for key, value in update.items() if not key.startswith("Num")}
        return Case(form, options, step, update)

    def case_of_fit(self, form: Form) -> Case:
        """A narrow job with few options, for which many nodes would do."""
        choose, nodes = self.random.choice, self.site.nodes
        few = {"--ntasks": choose(["1", "1", "2", "4"])}
        some = {"--ntasks": str(self.random.randint(1, 16))}
        much = {"--mem": str(self.random.randrange(7000, 32000, 1000))}
        whole = {"--ntasks": "1", "--cpus-per-task": "8", "--mem": "1000"}
        kinds = [
            few,
            few | much,
            whole,
            whole | {"--exclude": ",".join(sorted(self.site.never_sleep))},
        ]
        if any(node.gpus for node in nodes):
            kinds += [few | much | {"--gres": "gpu:1"}, few | much | {"--constraint": "large"}]
        if any(node.shards for node in nodes):
            kinds += 2 * [few | {"--gres": f"shard:{choose([1, 1, 2, 3])}"}]
        if form is Form.BOOT:
            shapes = [{"--nodes": "1"}, {"--cpus-per-task": "2"}, {"--exclusive": ""}]
            kinds += [some, some, *(some | shape for shape in shapes)]
        options = {
            name: value for name, value in choose(kinds).items() if value or name != "--exclude"
        }
        return Case(form, options, {}, {})

    def with_own_jobs(self, case: Case) -> Case:
        if "select" not in self.site.plugins or case.form in (Form.ESTIMATE, Form.UPDATE):
            return case
        return replace(case, options=case.options | {OWN_JOBS: self.random.choice(["1", "1", "2"])})

    def gres_of_load(self, node: Node) -> str:
        if node.shards and self.random.random() < 0.5:
            return f"shard:{self.random.randint(1, node.shards)}"
        return f"gpu:{self.random.randint(0, node.gpus)}"

    def load(self, shares: list[float]) -> list[Options]:
        """Each job names its node and distribution, and so gets the same cores with and without snug."""
        share = self.random.choice(shares)
        return [
            {
                "--nodelist": node.name,
                "--nodes": "1",
                "--distribution": "block:cyclic",
                "--ntasks": str(self.random.randint(1, node.cpus)),
                "--ntasks-per-core": str(node.threads),
                "--cpus-per-task": "1",  # overrides DefCpuPerGPU
                "--mem": str(self.random.randint(1, node.memory // self.random.choice([1, 4, 4]))),
                "--gres": self.gres_of_load(node),
                "--time": f"{self.random.randint(1, 5)}:00:00",
            }
            | ({"--reservation": RESERVATION} if node.name in self.site.reserved else {})
            for node in self.site.nodes
            if self.random.random() < share
        ]


def draw_round(site: Site, seed: int) -> Round:
    generator = Generator(site, seed)
    load = generator.load([0, 0.3, 0.6, 0.9])
    cases = [generator.case() for _ in range(CASES_PER_ROUND - site.cases_of_fit)]
    cases[0] = generator.with_own_jobs(cases[0])
    cases += [generator.case_of_fit(Form.ALLOCATION) for _ in range(site.cases_of_fit)]
    return Round(seed, load, cases)


def draw_sleeping_round(site: Site, seed: int) -> Round:
    """The few nodes that stay awake are nearly full."""
    generator = Generator(site, seed)
    awake = site.never_sleep | {node.name for node in generator.random.sample(site.nodes, 2)}
    load = [
        job | {"--ntasks": str(node.cpus - generator.random.choice([0, 0, 2]))}
        for node, job in zip(site.nodes, generator.load([1]))
        if node.name in awake
    ]
    cases = [generator.case_of_fit(Form.BOOT) for _ in range(BOOTS_PER_ROUND)]
    return Round(seed, load, cases, frozenset(node.name for node in site.nodes) - awake)


def as_plain(case: Case, busy_nodes: list[str]) -> Case:
    """All jobs are one user's, and a busy node has one."""
    options = dict(case.options)
    is_alone = options.pop(OWN_JOBS, "") == "1" and busy_nodes
    plain = replace(case, options=options)
    return excluding(plain, busy_nodes) if is_alone else plain
