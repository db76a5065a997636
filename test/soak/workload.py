# SPDX-License-Identifier: GPL-2.0-or-later
"""Random jobs. The same seed gives the same orders."""

import shlex
from dataclasses import dataclass
from random import Random

import policy

BAD_HOST_FILE = 97
LONGEST_SECONDS = 40

KINDS = {
    "tasks": 20, "threads": 7, "nodes": 7, "memory": 10, "gpus": 9, "licences": 3, "array": 14,
    "heterogeneous": 2, "exclusive": 2, "single": 4, "capped": 3, "tight": 5, "bound": 4,
    "host file": 5, "steps": 4, "srun": 4, "salloc": 2, "dependent": 4, "held": 2,
}  # fmt: skip


@dataclass
class Order:
    """One command of a user's, and what may come of it."""

    name: str
    kind: str
    user: str
    command: list[str]
    size: int  # array tasks or components
    fewest_ends: int
    may_fail: bool = False
    may_shrink: bool = False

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
        "array": [f"-n{min(few, 2)}", f"--array=1-{dice.randint(2, 9)}{dice.choice(['', '%3'])}"],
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
    }[kind]


def make_order(name: str, dice: Random, users: list[str], with_snug: bool) -> Order:
    kind = dice.choices(list(KINDS), list(KINDS.values()))[0]
    user = dice.choice(users)
    qos = dice.choices(policy.QOS_LEVELS, [5, 2, 2])[0]
    seconds = round(dice.uniform(*((1, 5) if qos == "low" else (0, 2.5))), 1)
    # A few outlast the time that the checks give a signal to arrive.
    if dice.random() < 0.01 and kind != "array":
        seconds = LONGEST_SECONDS
    common = [f"-J{name}", f"-t{dice.randint(3, 5)}"]
    if kind != "gpus" or qos != "mid":  # that partition has a DefaultQOS
        common.append(f"--qos={qos}")
    options = [word for word in request(kind, dice) if with_snug or "--snug" not in word]
    sleep = ["sleep", str(seconds)]
    size = next((int(word[10]) for word in options if word.startswith("--array")), 1)

    if kind == "srun":
        command = ["srun", *common, *options, *sleep]
    elif kind == "salloc":
        command = ["salloc", *common, *options, "srun", *sleep]
    else:
        script = shlex.join(["exec", *(["srun"] if kind in ("steps", "bound") else []), *sleep])
        if kind == "host file" and with_snug:
            tasks = options[0].removeprefix("-n")
            script = f'[ "$(wc -l <"$PBS_NODEFILE")" = {tasks} ] || exit {BAD_HOST_FILE}; {script}'
        command = ["sbatch", "--parsable", f"-o{user}.out", "--open-mode=append", *common, *options]
        command.append(f"--wrap={script}")
        if kind == "heterogeneous":
            command += [":", *common, f"-n{dice.randint(1, 6)}"]
            size = 2
    return Order(name, kind, user, command, size, fewest_ends=size)
