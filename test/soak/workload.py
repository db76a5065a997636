# SPDX-License-Identifier: GPL-2.0-or-later
"""Random jobs. The same seed gives the same orders."""

import hashlib
import re
import shlex
from dataclasses import dataclass
from functools import reduce
from random import Random

import policy

BAD_HOST_FILE = 97
BAD_GPU_RESULT = 96
# That of test/gpu/job.
GPU_RESULT = reduce(lambda value, _: hashlib.sha256(value).digest(), range(200), bytes(32)).hex()
LONGEST_SECONDS = 40

KINDS = {
    "tasks": 20, "threads": 7, "nodes": 7, "memory": 10, "gpus": 9, "licences": 3, "array": 14,
    "heterogeneous": 2, "exclusive": 2, "single": 4, "capped": 3, "tight": 5, "bound": 4,
    "host file": 5, "steps": 4, "srun": 4, "salloc": 2, "dependent": 4, "held": 2,
    "patient": 5, "bounded": 6, "kept": 5, "near GPUs": 4, "own jobs": 3, "lending": 12,
}  # fmt: skip
# A run opens with these. Slurm 22.05 can give a shared GPU away after a restart; see docs/slurm.md.
OPENING_KINDS = {"shards": 5, "kept shards": 3, "gpus": 2, "kept": 2}
# In a brisk run, most orders of these kinds are for several jobs without a process.
MOST_BARE_JOBS = {
    "tasks": 30, "threads": 10, "nodes": 8, "memory": 10, "gpus": 4, "tight": 3, "patient": 3,
    "bounded": 2, "kept": 4, "near GPUs": 3,
}  # fmt: skip
ARRAYS = ("array", "own jobs")
BARE_SHARE = 0.8
BARE_JOBS = "bare_jobs"


@dataclass
class Order:
    """One command of a user's, and what may come of it."""

    name: str
    kind: str
    user: str
    command: list[str]
    size: int  # array tasks, components or bare jobs
    fewest_ends: int
    may_fail: bool = False
    may_shrink: bool = False

    @property
    def is_bare(self) -> bool:
        return self.command[0] == BARE_JOBS

    @property
    def waits_for_its_job(self) -> bool:
        return self.command[0] in ("srun", "salloc")

    def __str__(self) -> str:
        return f"`{shlex.join(self.command)}`"


def request(kind: str, dice: Random) -> list[str]:
    """The options that make a job one of its kind."""
    few, many = dice.randint(1, 4), dice.choice([1, 1, 2, 2, 3, 4, 5, 6, 8, 9, 13])
    layout = f"--snug-layout={dice.choice(['balanced', 'pack', 'off'])}"
    bind = f"--snug-bind={dice.choice(['auto', 'spread', 'linear', 'none'])}"
    threads = f"--snug-threads={dice.choice(['auto', 'off', '2'])}"
    memory = dice.choice([f"--mem={dice.randint(1, 12) * 500}", f"--mem-per-cpu={few * 300}"])
    gpus = dice.choice([
        ["--gpus=1", "--comment=gpus:1"], ["--gpus=2"], ["--gres=gpu:1"], ["--gpus-per-task=1"],
        ["-N1", "--gres=gpu:2", "--comment=gpus:2"],
    ])  # fmt: skip
    patience = [f"--snug-patience=0:{2 * few}", f"--comment=patience:{2 * few}"]
    # Whole nodes are seldom free, so that some patience runs out.
    patient_tasks = few * policy.WIDE_NODE_CPUS if few <= 2 else few + 3
    shards = f"--gres=shard:{dice.randint(1, policy.GPU_SHARDS - 1)}"
    # A job that may free a GPU at its end frees the cores and the memory that are kept for one.
    beside_gpu = [f"-n{max(few, 2)}", f"--mem={policy.MEMORY_PER_GPU + 500 * dice.randint(0, 6)}"]
    kept = dice.choice([
        [f"-n{few}", f"--mem={500 * dice.randint(1, 8)}"], [f"-n{few}", "--mem-per-cpu=900"],
        [*beside_gpu, "--gres=gpu:1"],
    ])  # fmt: skip
    own = dice.randint(1, 2)
    extras: list[list[str]] = [[], [], [layout], ["--no-requeue"], ["-pall,single"]]
    return {
        "tasks": [
            f"-n{many}",
            *dice.choice(extras),
        ],
        "threads": [f"-n{few}", f"-c{dice.randint(2, 3)}", threads],
        "nodes": [f"-N{dice.choice(['2', '3', '2-3'])}", f"-n{few + 2}"],
        "memory": [f"-n{many}", memory],
        "gpus": ["-pgpu", f"-n{few}", *gpus],
        "licences": [f"-n{many}", f"-Lsolver:{dice.randint(1, policy.LICENCES)}"],
        "array": [f"-n{min(few, 2)}"],
        "heterogeneous": [f"-n{few}"],
        "exclusive": [f"-n{few}", "--exclusive"],
        "single": ["-psingle", f"-n{many}"],
        "capped": [f"-n{few}", f"--snug-jobs-per-node={few}", f"--comment=cap:{few}"],
        "tight": ["-ptight", f"-n{many + 1}"],
        "bound": ["-pbound", f"-n{min(few, 2)}", bind, threads, "--snug-report"],
        "host file": [f"-n{many}", "--snug-hostfile=pbs"],
        "steps": [f"-n{few}", f"--snug-hostfile={dice.choice(['pe', 'openmpi', 'mpich'])}"],
        "srun": [f"-n{few}", layout],
        "salloc": [f"-n{few}"],
        "dependent": [f"-n{few}"],
        "held": [f"-n{many}", "--hold"],
        "patient": ["-ppatient", f"-n{patient_tasks}", *(patience if dice.random() < 0.5 else [])],
        "bounded": ["-pbounded", f"-n{few + 1}", f"--comment=cores:{few + 1}"],
        "kept": ["-pkept", "-N1", *kept],
        "shards": ["-pgpu", "-N1", f"-n{min(few, 2)}", shards],
        "kept shards": ["-pkept", "-N1", *beside_gpu, shards],
        "lending": ["-plending", "-N1", f"-n{few}", f"--gres=gpu:{dice.choice([1, 1, 1, 1, 2])}"],
        "own jobs": [f"-n{min(few, 2)}", f"--snug-own-jobs-per-node={own}", f"--comment=own:{own}"],
        "near GPUs": ["-pgpu", "-N1", "-n2", f"--gres=gpu:{dice.randint(1, 2)}",
                      "--gres-flags=enforce-binding"],
    }[kind]  # fmt: skip


def choose_qos(kind: str, dice: Random, is_bare: bool) -> str:
    usual = [20, 1, 1] if is_bare else [5, 2, 2]
    weights = {"patient": [8, 1, 1], "bounded": [0, 1, 1], "lending": [3, 2, 1]}.get(kind, usual)
    return dice.choices(policy.QOS_LEVELS, weights)[0]


def choose_seconds(kind: str, qos: str, dice: Random) -> float:
    # A few outlast the time that the checks give a signal to arrive.
    if dice.random() < 0.01 and kind not in (*ARRAYS, "shards", "kept shards"):
        return LONGEST_SECONDS
    if kind == "lending" and qos == policy.QOS_LEVELS[0]:  # so that both GPUs are often in use
        return round(dice.uniform(5, 12), 1)
    return round(dice.uniform(*((1, 5) if qos == "low" else (0, 2.5))), 1)


def on_gpu(command: str) -> str:
    """A script that has state on its GPU while the command runs. A GPU holds one such job."""
    return (
        f"run=$SLURM_JOB_ID.$$; ./gpu-job $run & {command}; touch $run.go; wait $! || exit; "
        f'[ "$(cat $run.result)" = {GPU_RESULT} ] || exit {BAD_GPU_RESULT}'
    )


def make_order(
    name: str,
    dice: Random,
    users: list[str],
    with_snug: bool,
    is_brisk: bool,
    is_opening: bool = False,
) -> Order:
    is_bare = is_brisk and not is_opening and dice.random() < BARE_SHARE
    weights = OPENING_KINDS if is_opening else KINDS
    kinds = list(MOST_BARE_JOBS if is_bare else weights)
    kind = dice.choices(kinds, [weights[kind] for kind in kinds])[0]
    user = dice.choice(users)
    qos = choose_qos(kind, dice, is_bare)
    sleep = ["sleep", str(choose_seconds(kind, qos, dice))]
    common = [f"-J{name}", f"-t{dice.randint(3, 5)}"]
    if kind != "gpus" or qos != "mid":  # that partition has a DefaultQOS
        common.append(f"--qos={qos}")
    options = request(kind, dice)
    if is_bare and kind == "tasks":  # small ones keep the queue moving
        options[0] = f"-n{dice.randint(1, 2)}"
    if is_bare or not with_snug:
        options = [word for word in options if not re.search("--snug|patience:", word)]
    if is_bare:
        size = dice.randint(1, MOST_BARE_JOBS[kind] if qos == policy.QOS_LEVELS[0] else 2)
        command = [BARE_JOBS, "submit", str(size), *common, *options]
        return Order(name, kind, user, command, size, fewest_ends=size)
    size = dice.randint(2, 9) if kind in ARRAYS else 1
    if kind in ARRAYS:
        options.append(f"--array=1-{size}{dice.choice(['', '%3'])}")
    elif is_brisk and kind == "lending" and qos == policy.QOS_LEVELS[0]:
        # Such orders are rare in a brisk run, and singly would never fill the GPUs.
        size = 8
        options.append(f"--array=1-{size}")

    if kind == "srun":
        command = ["srun", *common, *options, *sleep]
    elif kind == "salloc":
        command = ["salloc", *common, *options, "srun", *sleep]
    else:
        script = shlex.join(["exec", *(["srun"] if kind in ("steps", "bound") else []), *sleep])
        if kind == "lending":
            script = on_gpu(shlex.join(sleep))
        if kind == "host file" and with_snug:
            tasks = options[0].removeprefix("-n")
            script = f'[ "$(wc -l <"$PBS_NODEFILE")" = {tasks} ] || exit {BAD_HOST_FILE}; {script}'
        command = ["sbatch", "--parsable", f"-o{user}.out", "--open-mode=append", *common, *options]
        command.append(f"--wrap={script}")
        if kind == "heterogeneous":
            command += [":", *common, f"-n{dice.randint(1, 6)}"]
            size = 2
    return Order(name, kind, user, command, size, fewest_ends=size)
