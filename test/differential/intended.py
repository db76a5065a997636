# SPDX-License-Identifier: GPL-2.0-or-later
"""Every way in which snug, with an empty snug.conf, is meant to do what outcome.py calls worse."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from cases import Case
from outcome import Fault, Outcome


@dataclass(frozen=True)
class Intended:
    reason: str
    excuses: frozenset[Fault]
    applies: Callable[[Case, Outcome, Outcome], bool]  # plain Slurm's outcome, then snug's


def spares_gpu_nodes(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return not snug.gpus and snug.cpus_on_gpu_nodes < plain.cpus_on_gpu_nodes


def has_too_few_cpus_for_new_tasks(case: Case, plain: Outcome, _snug: Outcome) -> bool:
    if "NumTasks" not in case.update or "NumCPUs" in case.update:
        return False
    tasks = int(case.update["NumTasks"])
    per_task = int(case.update.get("CPUsPerTask", case.options.get("--cpus-per-task", "1")))
    return tasks > int(case.options.get("--ntasks", "1")) or tasks * per_task > plain.cpus


def counts_hardware_threads_as_tasks(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return "--ntasks" not in case.options and snug.nodes == plain.nodes and snug.cpus < plain.cpus


def step_wants_whole_cores(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return (
        bool(case.step.keys() & {"--hint", "--threads-per-core"})
        and (snug.node_list, snug.cpus_by_node) != (plain.node_list, plain.cpus_by_node)
        and any("More processors requested" in message for message in snug.messages)
    )


def splits_a_task_among_nodes(case: Case, plain: Outcome, _snug: Outcome) -> bool:
    per_task = plain.cpus_per_task or int(case.options.get("--cpus-per-task", "1"))
    if plain.started:
        whole_tasks = sum(cpus // per_task for cpus in plain.cpus_by_node)
        return per_task > 1 and whole_tasks < int(case.options.get("--ntasks", "1"))
    # An estimate does not tell the CPUs on each node.
    return per_task > 1 and " 22.05" in subprocess.check_output(["sbatch", "--version"], text=True)


def has_several_gpus_a_task(_case: Case, _plain: Outcome, snug: Outcome) -> bool:
    return snug.gpus * snug.cpus_per_task > snug.cpus


def spills_onto_another_socket(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return "--gpus-per-socket" in case.options and snug.gpus < plain.gpus


INTENDED = [
    Intended(
        "With --gpus-per-socket a job pays for GPUs on each socket that it uses. Plain Slurm may "
        "use more sockets on a node than the job asked for.",
        frozenset({Fault.GPUS}),
        spills_onto_another_socket,
    ),
    Intended(
        "A task whose GPUs lie on several sockets gets cores on each of them.",
        frozenset({Fault.SPLIT}),
        has_several_gpus_a_task,
    ),
    Intended(
        "A job without GPUs takes from GPU nodes only what the others cannot hold, even if it then "
        "needs more nodes.",
        frozenset({Fault.NODES}),
        spares_gpu_nodes,
    ),
    Intended(
        "After `scontrol update NumTasks=` a job gets the CPUs for its new tasks. Plain Slurm "
        "keeps the old CPU count, or forgets -c.",
        frozenset(Fault) - {Fault.FAILS},
        has_too_few_cpus_for_new_tasks,
    ),
    Intended(
        "Without -n, Slurm counts a task for each CPU that the job holds. That depends on whether "
        "the node has hardware threads, and snug may pick another node.",
        frozenset({Fault.TASKS}),
        counts_hardware_threads_as_tasks,
    ),
    Intended(
        "A step that asks for one thread a core, in a job that did not, lacks CPUs on a node with "
        "hardware threads. That depends on the nodes and the split, which snug may change.",
        frozenset({Fault.FAILS, Fault.MESSAGE}),
        step_wants_whole_cores,
    ),
    Intended(
        "Each task gets its -c CPUs on one node. Slurm 22.05 also counts what is left over on "
        "several nodes as room for a task, and so may take fewer nodes or expect an earlier start.",
        frozenset({Fault.NODES, Fault.CPUS, Fault.MEMORY, Fault.LATER}),
        splits_a_task_among_nodes,
    ),
]

# The tests of Slurm's own suite that are meant to pass only without snug.
INTENDED_IN_SLURM_TESTSUITE: dict[str, str] = {}
