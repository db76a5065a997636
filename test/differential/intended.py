# SPDX-License-Identifier: GPL-2.0-or-later
"""Every way in which snug, with an empty snug.conf, is meant to do what outcome.py calls worse."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from cases import OWN_JOBS, Case, excluding
from outcome import Fault, Outcome, faults
from sites import Site, slurm_is


@dataclass(frozen=True)
class Intended:
    reason: str
    excuses: frozenset[Fault]
    applies: Callable[[Case, Outcome, Outcome], bool]  # plain Slurm's outcome, then snug's


@dataclass(frozen=True)
class Equivalent:
    """snug treats a request like another, and must then do no worse than plain Slurm with that."""

    reason: str
    request: Callable[[Site, Case, Outcome, Outcome], Case | None]


def without_spared_gpu_nodes(site: Site, case: Case, plain: Outcome, snug: Outcome) -> Case | None:
    if snug.gpus or not snug.started or snug.cpus_on_gpu_nodes >= plain.cpus_on_gpu_nodes:
        return None
    used = snug.node_list.split(",")
    spared = [node.name for node in site.nodes if node.gpus and node.name not in used]
    return excluding(case, spared)


def without_heavier_nodes(site: Site, case: Case, plain: Outcome, snug: Outcome) -> Case | None:
    if not snug.started:
        return None
    heaviest = max(node.weight for node in site.nodes if node.name in snug.node_list.split(","))
    heavier = [node.name for node in site.nodes if node.weight > heaviest]
    return excluding(case, heavier) if set(heavier) & set(plain.node_list.split(",")) else None


def without_heavier_sleeping_nodes(
    site: Site, case: Case, plain: Outcome, snug: Outcome
) -> Case | None:
    if not snug.started or snug.heaviest_boot >= plain.heaviest_boot:
        return None
    used = snug.node_list.split(",")
    heavier = [n.name for n in site.nodes if n.weight > snug.heaviest_boot and n.name not in used]
    return excluding(case, heavier)


def unused_leaves(site: Site, outcome: Outcome) -> list[list[str]]:
    lists = re.findall(r"SwitchName=\S+ Nodes=(\S+)", site.files.get("topology.conf", ""))
    used = set(outcome.node_list.split(","))
    return [names.split(",") for names in lists if used.isdisjoint(names.split(","))]


def on_snugs_leaves(site: Site, case: Case, snug: Outcome) -> Case:
    return excluding(case, [name for leaf in unused_leaves(site, snug) for name in leaf])


def on_the_same_switches(site: Site, case: Case, plain: Outcome, snug: Outcome) -> Case | None:
    if not snug.started or len(unused_leaves(site, snug)) <= len(unused_leaves(site, plain)):
        return None
    return on_snugs_leaves(site, case, snug)


def has_islands(site: Site) -> bool:
    topology = site.files.get("topology.conf", "")
    return topology.count("SwitchName=") > 1 and "Switches=" not in topology


def overflows_onto_gpu_nodes(_case: Case, plain: Outcome, snug: Outcome) -> bool:
    """Each further node takes at least a task off the GPU nodes, and the job has no more of those."""
    spared_tasks = (plain.cpus_on_gpu_nodes - snug.cpus_on_gpu_nodes) // max(snug.cpus_per_task, 1)
    is_partly_on_them = 0 < snug.cpus_on_gpu_nodes and snug.gpu_nodes <= plain.gpu_nodes
    return not snug.gpus and is_partly_on_them and snug.nodes - plain.nodes <= spared_tasks


def with_cpus_for_new_tasks(_site: Site, case: Case, plain: Outcome, snug: Outcome) -> Case | None:
    if "NumTasks" not in case.update or "NumCPUs" in case.update:
        return None
    asked = case.update.get("CPUsPerTask", case.options.get("--cpus-per-task", "1"))
    per_task = snug.cpus_per_task or max(int(asked), plain.cpus_per_task)
    cpus = int(case.update["NumTasks"]) * per_task
    return replace(case, update=case.update | {"NumCPUs": str(cpus)})


def counts_hardware_threads_as_tasks(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return "--ntasks" not in case.options and snug.nodes == plain.nodes and snug.cpus < plain.cpus


def step_wants_whole_cores(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return (
        bool(case.step.keys() & {"--hint", "--threads-per-core"})
        and (snug.node_list, snug.cpus_by_node) != (plain.node_list, plain.cpus_by_node)
        and any("More processors requested" in message for message in snug.messages)
    )


def tasks_without_their_cpus(case: Case, plain: Outcome) -> int:
    if not plain.started or plain.cpus_per_task < 2:
        return 0
    tasks = int(case.update.get("NumTasks", case.options.get("--ntasks", "1")))
    return max(tasks - sum(cpus // plain.cpus_per_task for cpus in plain.cpus_by_node), 0)


def adds_a_node_for_each(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return snug.nodes <= plain.nodes + tasks_without_their_cpus(case, plain)


def adds_their_cpus(case: Case, plain: Outcome, snug: Outcome) -> bool:
    """And a hardware thread that stays idle."""
    lacking = tasks_without_their_cpus(case, plain)
    return lacking > 0 and snug.cpus <= plain.cpus + lacking * (plain.cpus_per_task + 1)


def expects_a_task_split_among_nodes(case: Case, _plain: Outcome, snug: Outcome) -> bool:
    """An estimate does not tell the CPUs on each node."""
    return (
        int(case.options.get("--cpus-per-task", "1")) > 1
        and int(case.options.get("--ntasks", "1")) > 1
        and snug.hours_to_wait is not None
        and slurm_is("22.05")
    )


def asks_for_every_socket(case: Case, _plain: Outcome, _snug: Outcome) -> bool:
    return case.options.get("--hint") == "memory_bound" or "fcyclic" in case.options.get(
        "--distribution", ""
    )


def has_several_gpus_a_task(_case: Case, _plain: Outcome, snug: Outcome) -> bool:
    return any(cpus < snug.cpus_per_task for cpus in snug.cpus_per_gpu)


def spills_onto_another_socket(case: Case, plain: Outcome, snug: Outcome) -> bool:
    return "--gpus-per-socket" in case.options and snug.gpus < plain.gpus


def boots_fewer_cpus(_case: Case, plain: Outcome, snug: Outcome) -> bool:
    return snug.booted_cpus < plain.booted_cpus


INTENDED = [
    Intended(
        "A job takes more nodes if fewer CPUs are then booted.",
        frozenset({Fault.NODES}),
        boots_fewer_cpus,
    ),
    Intended(
        "A job that asks for cores on every socket gets those that Slurm picks on snug's nodes.",
        frozenset({Fault.SPLIT}),
        asks_for_every_socket,
    ),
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
        "A job without GPUs that the other nodes cannot hold takes only the rest from GPU nodes.",
        frozenset({Fault.NODES}),
        overflows_onto_gpu_nodes,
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
        "several nodes as room for a task, and so may take fewer nodes.",
        frozenset({Fault.NODES}),
        adds_a_node_for_each,
    ),
    Intended(
        "For the same reason, Slurm 22.05 may give a job too few CPUs.",
        frozenset({Fault.CPUS, Fault.MEMORY}),
        adds_their_cpus,
    ),
    Intended(
        "For the same reason, Slurm 22.05 may expect an earlier start.",
        frozenset({Fault.LATER}),
        expects_a_task_split_among_nodes,
    ),
]

EQUIVALENTS = [
    Equivalent(
        "After `scontrol update NumTasks=` a job gets the CPUs for its new tasks, as if NumCPUs= were "
        "given too. Plain Slurm keeps the old CPU count, or forgets -c.",
        with_cpus_for_new_tasks,
    ),
    Equivalent(
        "A job that can do without heavier nodes does, as if it excluded them. Under a topology plain "
        "Slurm may take them.",
        without_heavier_nodes,
    ),
    Equivalent(
        "A job has the lightest nodes booted, as if it excluded the heavier ones that it does not use.",
        without_heavier_sleeping_nodes,
    ),
    Equivalent(
        "A job without GPUs keeps off the GPU nodes that it can do without, as if it excluded them.",
        without_spared_gpu_nodes,
    ),
    Equivalent(
        "A job that can do with fewer switches gets those, as if it excluded the others.",
        on_the_same_switches,
    ),
]


def judge(
    site: Site,
    case: Case,
    plain: Outcome,
    snug: Outcome,
    play_plain: Callable[[Case], Outcome],
    applied: tuple[Equivalent, ...] = (),
) -> tuple[set[Fault], list[str]]:
    """The faults that are not intended, and the reasons for those that are."""
    found, reasons = faults(plain, snug), []
    for intended in INTENDED:
        if found & intended.excuses and intended.applies(case, plain, snug):
            found -= intended.excuses
            reasons.append(intended.reason)
    for equivalent in (own for own in EQUIVALENTS if own not in applied):
        if not found or not (other := equivalent.request(site, case, plain, snug)):
            continue
        instead = play_plain(other)
        if snug.started and not instead.started and has_islands(site):
            # Slurm 22.05 picks one island by its count of nodes, and tries no other.
            other = on_snugs_leaves(site, other, snug)
            instead = play_plain(other)
        # That plain Slurm cannot start the other request excuses no start of snug's.
        if instead.started or not snug.started:
            left, further = judge(site, other, instead, snug, play_plain, (*applied, equivalent))
            if not left:
                return left, [equivalent.reason, *further]
    return found, reasons


def judge_own_jobs(
    case: Case, busy_nodes: list[str], plain: Outcome, snug: Outcome, found: set[Fault]
) -> set[Fault]:
    """Slurm refuses a job that excludes too many nodes, while one with the option waits for them."""
    if case.options.get(OWN_JOBS) != "1":
        return found
    if set(busy_nodes) & set(snug.node_list.split(",")):
        return found | {Fault.BESIDE_OWN_JOBS}
    return found if plain.accepted or snug.started else found - {Fault.MESSAGE}


# The tests of Slurm's own suite that are meant to pass only without snug.
INTENDED_IN_SLURM_TESTSUITE: dict[str, str] = {}
