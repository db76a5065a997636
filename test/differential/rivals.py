# SPDX-License-Identifier: GPL-2.0-or-later
"""
Looks for nodes that snug promises to prefer to those it has taken. Whether they would have held the
job is not worked out here: plain Slurm is given the request with all other nodes excluded.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cases import SRUN_ONLY, Case, Form, excluding
from outcome import Fault, Outcome, Use, faults
from sites import Node, Site

# With any other, snug may have a reason for its nodes that is not looked at here.
PLAIN_OPTIONS = {
    "--ntasks", "--nodes", "--cpus-per-task", "--mem", "--mem-per-cpu", "--mem-per-gpu", "--gres",
    "--exclusive", "--gpus", "--constraint", "--exclude", "--reservation", "--mem-bind", "--gpu-bind", "--cpu-bind",
}  # fmt: skip
DEARER = {Fault.CPUS, Fault.MEMORY, Fault.GPUS, Fault.SPLIT}


@dataclass(frozen=True)
class Scene:
    site: Site
    uses: dict[str, Use]  # of the nodes that have a job
    asleep: frozenset[str]
    case: Case
    snug: Outcome

    @property
    def taken(self) -> list[Node]:
        return [node for node in self.site.nodes if node.name in self.snug.node_list.split(",")]

    def standing(self, node: Node) -> tuple[int, bool, bool, bool]:
        """All that ranks before the fit, for a job on one node."""
        is_kept_up = node.name in self.site.never_sleep
        return node.weight, node.name in self.asleep, is_kept_up, node.gpus > 0

    def peers(self) -> list[Node]:
        """Of a job's only node, if that is awake, and that node itself."""
        first, *others = self.taken
        if others or first.name in self.asleep:
            return []
        return [node for node in self.site.nodes if self.standing(node) == self.standing(first)]

    def may_take(self, node: Node) -> bool:
        """A job without GPUs keeps off nodes with GPUs."""
        return not node.gpus or self.snug.gpus > 0


@dataclass(frozen=True)
class Rival:
    fault: Fault
    nodes: Callable[[Scene], list[Node]]
    wins: Callable[[Outcome, Outcome], bool] = lambda rival, snug: rival.nodes <= snug.nodes


def idle_twins_with_less_memory(scene: Scene) -> list[Node]:
    """Less memory would strand a GPU sooner, so nodes with GPUs are left out."""
    taken = scene.taken[0]
    return [
        node
        for node in scene.peers()
        if scene.site.schedules_memory
        and node.memory < taken.memory
        and replace(node, name=taken.name, memory=taken.memory) == taken
        and not (node.gpus or scene.uses.keys() & {node.name, taken.name})
    ]


def gpus_left(scene: Scene, node: Node) -> tuple[int, int, int]:
    """With the job on it: the free GPUs, and how many of them could get a core, and its memory."""
    use, snug = scene.uses.get(node.name, Use()), scene.snug
    return (
        node.gpus - use.gpus - len(use.shared_gpus) - snug.gpus,
        (node.cpus - use.cpus - snug.cpus) // node.threads,
        (node.memory - use.memory - snug.memory) // (node.memory * node.threads // node.cpus),
    )


def nodes_that_strand_no_gpu(scene: Scene) -> list[Node]:
    """Keeping a task in one socket and beside its GPU comes first, and an idle node can do both."""
    snug, taken = scene.snug, scene.taken[0]
    free, _, with_memory = gpus_left(scene, taken)
    if free <= with_memory or snug.shared_gpus or not scene.site.schedules_memory:
        return []
    return [
        node
        for node in scene.peers()
        if replace(node, name=taken.name, memory=taken.memory) == taken
        and not node.keys
        and min(gpus_left(scene, node)) == gpus_left(scene, node)[0]
        and (node.name not in scene.uses or (snug.cpus_per_task == 1 and not snug.gpus))
    ]


def nodes_with_room_on_a_shared_gpu(scene: Scene) -> list[Node]:
    """A node has one job at most, and so one GPU with shards."""
    kind, _, count = scene.case.options.get("--gres", "").partition(":")
    before = scene.uses.get(scene.taken[0].name, Use()).shared_gpus
    if kind != "shard" or scene.snug.shared_gpus <= before:
        return []
    return [
        node
        for node in scene.peers()
        if 0 < scene.uses.get(node.name, Use()).shards <= node.shards - int(count)
    ]


def nodes_that_never_sleep(scene: Scene) -> list[Node]:
    """Idle ones of the same kind, on which tasks are not split any more than on snug's."""
    taken = scene.taken[0]
    if taken.name in scene.site.never_sleep or taken.gpus or not scene.peers():
        return []
    return [
        node
        for node in scene.site.nodes
        if node.name in scene.site.never_sleep - scene.uses.keys()
        and replace(node, name=taken.name) == taken
    ]


def awake_or_lighter_nodes(scene: Scene) -> list[Node]:
    heaviest = scene.snug.heaviest_boot
    return [
        node
        for node in scene.site.nodes
        if heaviest and (node.name not in scene.asleep or node.weight < heaviest)
    ]


def smaller_sleeping_nodes(scene: Scene) -> list[Node]:
    """Under a topology, fewer switches come first."""
    taken = scene.taken
    is_one_boot = all(
        node.name in scene.asleep and node.weight == taken[0].weight for node in taken
    )
    if not is_one_boot or (scene.site.files and scene.case.options.get("--nodes") != "1"):
        return []
    return [
        node
        for node in scene.site.nodes
        if node.name in scene.asleep
        and node.weight == taken[0].weight
        and node.cpus < max(own.cpus for own in taken)
        and scene.may_take(node)
    ]


RIVALS = [
    Rival(Fault.SCARCE_MEMORY, idle_twins_with_less_memory),
    Rival(Fault.STRANDS, nodes_that_strand_no_gpu),
    Rival(Fault.BREAKS_GPU, nodes_with_room_on_a_shared_gpu),
    Rival(Fault.ELASTIC, nodes_that_never_sleep),
    Rival(Fault.BOOTS_HEAVIER, awake_or_lighter_nodes, lambda *_: True),
    Rival(
        Fault.BOOTS_MORE,
        smaller_sleeping_nodes,
        lambda rival, snug: rival.booted_cpus < snug.booted_cpus,
    ),
]


def challenge(scene: Scene, play_plain: Callable[[Case], Outcome]) -> dict[Fault, Outcome | None]:
    """For each promise that is put to the test, the better outcome if there is one."""
    case, snug = scene.case, scene.snug
    if not snug.was_placed_by_snug or case.update or case.options.keys() - PLAIN_OPTIONS:
        return {}
    options = {name: value for name, value in case.options.items() if name not in SRUN_ONLY}
    request = Case(Form.BOOT if case.form is Form.BOOT else Form.ALLOCATION, options, {}, {})
    results: dict[Fault, Outcome | None] = {}
    for rival in RIVALS:
        if nodes := rival.nodes(scene):
            others = [node.name for node in scene.site.nodes if node not in nodes]
            theirs = play_plain(excluding(request, others))
            wins = theirs.started and rival.wins(theirs, snug) and not faults(snug, theirs) & DEARER
            results[rival.fault] = theirs if wins else None
    return results
