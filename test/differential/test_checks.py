# SPDX-License-Identifier: GPL-2.0-or-later
"""Shows with made-up outcomes that each check can fail, and that no excuse covers too much."""

import unittest
from dataclasses import replace

import drawn_sites
import sequences
from cases import OWN_JOBS, Case, Form, as_plain
from cluster import read_uses
from intended import judge, judge_own_jobs
from outcome import Fault, Outcome, Use
from preemption import Displacement, displacement_fault
from rivals import RIVALS, Scene, challenge
from sites import SITES, Node, Site

STARTED = Outcome(accepted=True, started=True, nodes=1, node_list="a1", cpus=8, cpus_per_task=1,
                  cpus_by_node=[8], memory=800, tasks=8, launched=8)  # fmt: skip
WAITING = Outcome(accepted=True, hours_to_wait=1)
BARE = Case(Form.SRUN, {"--ntasks": "8"}, {}, {})


def found(case, plain, snug, equivalent=None):
    return judge(SITES["mixed"], case, plain, snug, lambda _: equivalent or plain)[0]


class Cases(unittest.TestCase):
    def test_each_fault_is_found(self):
        worse = {
            Fault.REFUSED: Outcome(),
            Fault.WAITS: Outcome(accepted=True),
            Fault.FAILS: replace(STARTED, failed=True),
            Fault.TASKS: replace(STARTED, launched=7),
            Fault.NODES: replace(STARTED, nodes=2),
            Fault.CPUS: replace(STARTED, cpus=9),
            Fault.MEMORY: replace(STARTED, memory=900),
            Fault.GPUS: replace(STARTED, gpus=1),
            Fault.SPLIT: replace(STARTED, split_tasks=1),
            Fault.MESSAGE: replace(STARTED, messages=["srun: warning"]),
            Fault.BOOTS_MORE: replace(STARTED, booted_cpus=8),
            Fault.BOOTS_HEAVIER: replace(STARTED, heaviest_boot=1),
        }
        elsewhere = {Fault.LATER, Fault.BESIDE_OWN_JOBS, *(rival.fault for rival in RIVALS)}
        self.assertEqual(worse.keys() | elsewhere, set(Fault))
        self.assertEqual(found(BARE, STARTED, STARTED), set())
        self.assertEqual(found(BARE, WAITING, replace(WAITING, hours_to_wait=2)), {Fault.LATER})
        for fault, snug in worse.items():
            self.assertEqual(found(BARE, STARTED, snug), {fault})

    def test_cpus_for_each_task_excuse_only_the_tasks_that_lack_them(self):
        case = replace(BARE, options={"--ntasks": "4", "--cpus-per-task": "2"})
        self.assertEqual(
            found(case, replace(WAITING, cpus=8), replace(WAITING, cpus=64)), {Fault.CPUS}
        )
        plain = replace(STARTED, cpus_per_task=2, nodes=2, cpus_by_node=[5, 3])
        self.assertEqual(found(case, plain, replace(plain, nodes=3)), set())
        self.assertEqual(found(case, plain, replace(plain, nodes=4)), {Fault.NODES})
        self.assertEqual(found(case, plain, replace(plain, cpus=64)), {Fault.CPUS})

    def test_more_tasks_excuse_only_what_slurm_does_with_their_cpus(self):
        case = replace(BARE, form=Form.UPDATE, update={"NumTasks": "16"})
        larger = replace(STARTED, cpus=16)
        self.assertEqual(found(case, STARTED, Outcome(), larger), {Fault.REFUSED})
        self.assertEqual(found(case, STARTED, Outcome(), Outcome()), set())
        self.assertEqual(found(case, STARTED, larger, larger), set())
        self.assertEqual(found(case, STARTED, replace(larger, cpus=99), larger), {Fault.CPUS})

    def test_sparing_gpus_excuses_only_the_nodes_that_slurm_needs_without_them(self):
        plain = replace(STARTED, node_list="c1", gpu_nodes=1, cpus_on_gpu_nodes=8)
        two, seven = replace(STARTED, nodes=2), replace(STARTED, nodes=7)
        self.assertEqual(found(BARE, plain, two, two), set())
        self.assertEqual(found(BARE, plain, seven, two), {Fault.NODES})
        self.assertEqual(found(BARE, plain, seven, Outcome(accepted=True)), {Fault.NODES})

    def test_among_islands_slurm_is_asked_again_on_the_one_that_snug_took(self):
        plain = replace(STARTED, node_list="c1", gpu_nodes=1, cpus_on_gpu_nodes=8)
        two, seven = replace(STARTED, nodes=2), replace(STARTED, nodes=7)
        islands = "SwitchName=s0 Nodes=a1\nSwitchName=s1 Nodes=b1,c1\n"

        def judged(topology, snug):
            def play_plain(case):
                return two if "b1" in case.options["--exclude"] else Outcome(accepted=True)

            site = replace(SITES["mixed"], files={"topology.conf": topology})
            return judge(site, BARE, plain, snug, play_plain)[0]

        self.assertEqual(judged(islands, two), set())
        self.assertEqual(judged(islands, seven), {Fault.NODES})
        self.assertEqual(judged(islands + "SwitchName=top Switches=s[0-1]\n", two), {Fault.NODES})

    def test_a_job_that_starts_only_with_snug_must_not_fail(self):
        waiting = Outcome(accepted=True)
        self.assertEqual(found(BARE, waiting, STARTED), set())
        self.assertEqual(found(BARE, waiting, replace(STARTED, failed=True)), {Fault.FAILS})

    def test_only_fewer_booted_cpus_excuse_more_nodes(self):
        plain = replace(STARTED, booted_cpus=32, heaviest_boot=1)
        self.assertEqual(found(BARE, plain, replace(plain, nodes=2, booted_cpus=16)), set())
        self.assertEqual(found(BARE, plain, replace(plain, nodes=2)), {Fault.NODES})
        self.assertEqual(found(BARE, plain, replace(plain, cpus=9, booted_cpus=16)), {Fault.CPUS})

    def test_a_lighter_boot_excuses_only_what_slurm_boots_without_the_heavier_nodes(self):
        plain = replace(STARTED, booted_cpus=8, heaviest_boot=5)
        light = replace(STARTED, booted_cpus=16, heaviest_boot=1)
        self.assertEqual(found(BARE, plain, light, light), set())
        more = replace(light, booted_cpus=24)
        self.assertEqual(found(BARE, plain, more, light), {Fault.BOOTS_MORE})

    def test_own_jobs(self):
        def judged(limit, plain, snug, *others):
            case = replace(BARE, options={OWN_JOBS: limit})
            return judge_own_jobs(case, ["a1"], plain, snug, set(others))

        self.assertEqual(judged("1", STARTED, STARTED), {Fault.BESIDE_OWN_JOBS})
        self.assertEqual(judged("2", STARTED, STARTED), set())
        self.assertEqual(judged("1", Outcome(), WAITING, Fault.MESSAGE), set())
        self.assertEqual(judged("1", WAITING, WAITING, Fault.MESSAGE), {Fault.MESSAGE})
        for limit, options in ("1", {"--exclude": "a1"}), ("2", {}):
            case = replace(BARE, options={OWN_JOBS: limit})
            self.assertEqual(as_plain(case, ["a1"]).options, options)


class Rivals(unittest.TestCase):
    """snug has put the job on a1. Plain Slurm can run it on b1, unless that is excluded."""

    NODE = Node("a1", 2, 8, 1, 16000, "")

    def beaten(self, other, node=NODE, uses=(), asleep=(), options=(), rival=(), never=(), **snug):
        site = Site([node, replace(node, name="b1", **other)], never_sleep=frozenset(never))
        own = replace(STARTED, **{"was_placed_by_snug": True} | snug)
        case = replace(BARE, options=BARE.options | dict(options))

        def play_plain(request):
            is_open = "b1" not in request.options["--exclude"]
            return replace(own, **dict(rival)) if is_open else Outcome()

        results = challenge(Scene(site, dict(uses), frozenset(asleep), case, own), play_plain)
        return {fault for fault, better in results.items() if better}

    def test_memory(self):
        less = {"memory": 8000}
        self.assertEqual(self.beaten(less), {Fault.SCARCE_MEMORY})
        self.assertFalse(self.beaten({"memory": 32000}))
        self.assertFalse(self.beaten(less | {"weight": 2}))
        self.assertFalse(self.beaten(less, uses={"a1": Use(cpus=1)}))
        self.assertFalse(self.beaten(less, was_placed_by_snug=False))
        for rival in {"started": False}, {"nodes": 2}, {"cpus": 9}:
            self.assertFalse(self.beaten(less, rival=rival))

    def test_stranded_gpus(self):
        def beside(memory, **uses):
            return self.beaten({}, replace(self.NODE, gpus=2), {"a1": Use(1, memory)} | uses)

        self.assertEqual(beside(13201), {Fault.STRANDS})
        self.assertFalse(beside(13200))
        self.assertFalse(beside(13201, b1=Use(cpus=7)))

    def test_shared_gpus(self):
        def beside(node, shards):
            uses = {node: Use(shards=shards, shared_gpus=frozenset([0]))}
            return self.beaten({}, replace(self.NODE, gpus=2, shards=4), uses, (),
                               {"--gres": "shard:2"}, shared_gpus=frozenset([0]))  # fmt: skip

        self.assertEqual(beside("b1", 2), {Fault.BREAKS_GPU})
        self.assertFalse(beside("b1", 3))
        self.assertFalse(beside("a1", 2))

    def test_nodes_that_never_sleep(self):
        self.assertEqual(self.beaten({}, never=["b1"]), {Fault.ELASTIC})
        self.assertFalse(self.beaten({"weight": 2}, never=["b1"]))
        self.assertFalse(self.beaten({}, never=["a1", "b1"]))

    def test_boots(self):
        def booted(other, asleep=("a1", "b1"), cpus=8):
            return self.beaten(other, replace(self.NODE, weight=2), asleep=asleep, booted_cpus=16,
                               heaviest_boot=2, rival={"booted_cpus": cpus})  # fmt: skip

        self.assertFalse(booted({}))
        self.assertEqual(booted({"weight": 3}, asleep=["a1"]), {Fault.BOOTS_HEAVIER})
        self.assertEqual(booted({"weight": 1}), {Fault.BOOTS_HEAVIER})
        self.assertEqual(booted({"sockets": 1}), {Fault.BOOTS_MORE})
        self.assertFalse(booted({"sockets": 1}, cpus=16))
        self.assertFalse(booted({"sockets": 1, "gpus": 1}))

    def test_shards_are_read_in_both_forms(self):
        for gres in "shard:3(IDX:1)", "shard:3(0/4,3/4)":
            uses = read_uses(f" Nodes=a1 CPU_IDs=0-1 Mem=400 GRES={gres}")
            self.assertEqual(uses, {"a1": Use(2, 400, 0, 3, frozenset([1]))})


class Preemption(unittest.TestCase):
    def test_each_fault_is_found(self):
        plain = Displacement(True, cpus_taken=12, cpus_stopped=13, victims=13)
        self.assertIsNone(displacement_fault(plain, plain))
        for snug in (
            replace(plain, cpus_stopped=153, victims=153),
            replace(plain, victims_elsewhere=1),
            Displacement(False),
            Displacement(False, waits_for_bound=True),
        ):
            self.assertIsNotNone(displacement_fault(plain, snug))
        self.assertIsNotNone(
            displacement_fault(Displacement(False), Displacement(False, victims=1))
        )


class Sequences(unittest.TestCase):
    def test_a_steady_loss_is_found_and_noise_is_not(self):
        self.assertTrue(sequences.is_worse([(10, 12 + i % 2) for i in range(9)]))
        self.assertFalse(sequences.is_worse([(10, 8 + i % 6) for i in range(9)]))
        self.assertFalse(sequences.is_worse([(10, 10)] * 9))


class Inventory(unittest.TestCase):
    def test_every_parameter_that_bears_on_placement_is_drawn(self):
        lists = {
            "SchedulerParameters",
            "SelectTypeParameters",
            "PreemptParameters",
            "TopologyParam",
        }
        marked = drawn_sites.marked_names()
        missing = {
            name
            for kind, mark, name in marked
            if kind in lists and mark != "irrelevant" and name not in drawn_sites.VALUES[kind]
        }
        self.assertEqual(missing - drawn_sites.ELSEWHERE, set())
        drawn = {(kind, name) for kind, names in drawn_sites.VALUES.items() for name in names}
        self.assertEqual(drawn - {(kind, name) for kind, _, name in marked}, set())
