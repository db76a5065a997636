# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays rounds on pairs of sandboxes and judges their outcomes. `run` has the options."""

import argparse
import math
import re
import shlex
import signal
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import preemption
import sequences
from cases import CASES_PER_ROUND, Case, Round, as_arguments, as_plain, draw_round
from cases import draw_sleeping_round, excluding
from cluster import Breakdown, Cluster, ControllerDied, running_cluster, wait_for
from drawn_sites import draw_site
from intended import judge, judge_own_jobs
from outcome import Fault, Outcome, Use
from rivals import Scene, challenge
from sites import SITES, Site

ROUNDS_ON_A_DRAWN_SITE = 15
TRIALS_FOR_EACH_ROUND = 1 / 3
Value = TypeVar("Value")


class Void(Exception):
    """A request has crashed or hung plain Slurm, which leaves nothing to compare."""


@dataclass
class Comparison:
    """Of one site."""

    name: str
    site: Site
    seeds: range
    is_verbose: bool
    counts: Counter[str] = field(default_factory=Counter)
    excused: Counter[str] = field(default_factory=Counter)
    challenges: Counter[Fault] = field(default_factory=Counter)
    results: list[tuple[sequences.Result, sequences.Result]] = field(default_factory=list)
    sides: list[Cluster] = field(default_factory=list)  # the plain one, then the one with snug

    def __post_init__(self) -> None:
        self.remaining = self.parts()

    def on_both(self, play: Callable[[Cluster], Value]) -> tuple[Value, Value]:
        with ThreadPoolExecutor() as threads:
            plain, snug = (threads.submit(play, side) for side in self.sides)
        crash = plain.exception()
        if isinstance(crash, ControllerDied) or "Socket timed out" in str(crash):
            raise Void(f"the plain {crash}")
        return plain.result(), snug.result()

    def show(self, verdict: str, seed: int, lines: list[str]) -> None:
        head = f"{verdict} (--site={self.name} --seed={seed} --cases={CASES_PER_ROUND})"
        print("\n    ".join([head, *lines]) + "\n", end="")

    def compare(self, round_: Round, scene: Scene, plain: Outcome) -> None:
        case, snug, busy = scene.case, scene.snug, sorted(scene.uses)
        play_plain = self.sides[0].play_case
        found, reasons = judge(self.site, as_plain(case, busy), plain, snug, play_plain)
        found = judge_own_jobs(case, busy, plain, snug, found)
        rivals = challenge(scene, play_plain)
        winners = {fault: rival for fault, rival in rivals.items() if rival}
        found |= winners.keys()
        self.challenges.update(rivals.keys())
        self.counts.update(cases=1, accepted=int(plain.accepted), started=int(plain.started),
                           tighter=int(0 < snug.nodes < plain.nodes), worse=int(bool(found)))  # fmt: skip
        self.excused.update([] if found else reasons)
        if found or (reasons and self.is_verbose):
            faults = ", ".join(sorted(fault.value for fault in found))
            awake = [node.name for node in self.site.nodes if node.name not in round_.asleep]
            self.show(
                f"WORSE: the job {faults}" if found else f"intended: {reasons[0][:50]}...",
                round_.seed,
                [f"beside  {shlex.join(as_arguments(job))}" for job in round_.load]
                + ([f"awake   {','.join(awake)}"] if round_.asleep else [])
                + [f"request {case}", f"plain   {plain}", f"snug    {snug}"]
                + [f"better  {rival}" for rival in winners.values()],
            )

    def play_cases(self, round_: Round, uses: dict[str, Use], cases: list[Case]) -> None:
        def play(side: Cluster) -> list[Outcome]:
            is_plain = side is self.sides[0]
            return [side.play_case(as_plain(c, sorted(uses)) if is_plain else c) for c in cases]

        for case, plain, snug in zip(cases, *self.on_both(play)):
            self.compare(round_, Scene(self.site, uses, round_.asleep, case, snug), plain)

    def load(self, round_: Round) -> str:
        states = self.on_both(lambda side: side.load(round_.load))
        if states[0] != states[1]:
            raise Breakdown(f"round {round_.seed} began from\n{states[0]}and\n{states[1]}")
        return states[0]

    def play_round(self, round_: Round) -> None:
        state = self.load(round_)
        self.play_cases(round_, self.sides[0].uses(), round_.cases)
        self.on_both(lambda side: wait_for(side.state, state.__eq__, "the state of the round"))
        self.on_both(Cluster.clear)

    def play_sleeping_round(self, round_: Round) -> None:
        """The last thing to play. A node that either side has woken is excluded from then on."""
        self.load(round_)
        self.on_both(lambda side: side.power_down(round_.asleep))
        uses = self.sides[0].uses()
        for case in round_.cases:
            woken = sorted(self.sides[0].woken | self.sides[1].woken)
            self.play_cases(round_, uses, [excluding(case, woken) if woken else case])

    def play_trial(self, seed: int) -> None:
        trial = preemption.draw_trial(self.site, seed)
        plain, snug = self.on_both(lambda side: preemption.play_trial(side, trial))
        self.counts.update(preemptions=int(plain.victims > 0))
        if fault := preemption.displacement_fault(plain, snug):
            self.counts["worse"] += 1
            lines = [f"request {shlex.join(as_arguments(trial.options))}"]
            self.show(
                f"WORSE: the preemptor {fault}",
                seed,
                [*lines, f"plain   {plain}", f"snug    {snug}"],
            )

    def play_sequence(self, seed: int) -> None:
        steps = sequences.draw_sequence(self.site, seed)
        self.results.append(
            self.on_both(lambda side: sequences.play_sequence(side, self.site, steps))
        )

    def parts(self) -> list[Callable[[], None]]:
        site, seeds = self.site, self.seeds
        trials = seeds[: math.ceil(len(seeds) * TRIALS_FOR_EACH_ROUND)] if site.victims_mode else []
        sleeping = seeds[:1] if site.powers_down else []
        return [
            *(partial(self.play_round, draw_round(site, seed)) for seed in seeds),
            *(partial(self.play_trial, seed) for seed in trials),
            *(partial(self.play_sequence, seed) for seed in seeds[: site.sequences]),
            *(
                partial(self.play_sleeping_round, draw_sleeping_round(site, seed))
                for seed in sleeping
            ),
        ]

    def play(self) -> None:
        parts = self.remaining
        while parts:
            with ExitStack() as stack:
                self.sides = [
                    stack.enter_context(running_cluster(self.site, with_snug))
                    for with_snug in (False, True)
                ]
                try:
                    while parts:
                        parts.pop(0)()
                except (Void, ControllerDied) as crash:
                    if not isinstance(crash, Void) and self.sides[0].controller_is_alive():
                        raise
                    print(f"{self.name}: a round is void: {crash}")
                if errors := self.sides[1].errors_of_snug():
                    raise Breakdown("snug has logged errors:\n" + "\n".join(errors[:10]))

    def run(self) -> None:
        try:
            self.play()
            if not self.counts["accepted"]:
                raise Breakdown("the plain sandbox has accepted no job")
        except Breakdown as breakdown:
            self.counts["worse"] += 1
            self.show(f"BROKEN: {breakdown}", self.seeds[0], [])
        if self.counts["worse"] and self.name not in SITES:
            keys = {self.site.partition_keys, *(node.keys for node in self.site.nodes)} - {""}
            print("\n    ".join([f"{self.name} has", *self.site.settings, *sorted(keys)]))
        counts = self.counts
        print(
            f"{self.name}: {counts['cases']} cases; plain Slurm accepted {counts['accepted']} and "
            f"started {counts['started']}; snug took fewer nodes for {counts['tighter']} and did "
            f"worse for {counts['worse']}"
        )


def plan(options: argparse.Namespace) -> list[Comparison]:
    """Without --site, half of the cases go to drawn sites, of which there are at least three."""
    names = options.site or list(SITES)
    shares = {name: SITES[name].share if name in SITES else 1 for name in names}
    all_rounds = options.cases / CASES_PER_ROUND / (1 if options.site else 2)
    rounds = {name: all_rounds * share / sum(shares.values()) for name, share in shares.items()}
    if not options.site:
        count = max(3, round(all_rounds / ROUNDS_ON_A_DRAWN_SITE))
        rounds |= {f"drawn-{options.seed + i}": all_rounds / count for i in range(count)}
    comparisons, seed = [], options.seed
    for name, share in rounds.items():
        site = SITES.get(name) or draw_site(int(name.removeprefix("drawn-")))
        seeds = range(seed, seed + math.ceil(share))
        comparisons.append(Comparison(name, site, seeds, options.verbose))
        seed = seeds.stop
    return comparisons


def judge_sequences(comparisons: list[Comparison]) -> bool:
    pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for results in (pair for comparison in comparisons for pair in comparison.results):
        for name, pair in sequences.pair_up(*results).items():
            pairs[name].append(pair)
    for name, own in pairs.items():
        means = [statistics.mean(side) for side in zip(*own)]
        verdict = "WORSE: " if sequences.is_worse(own) else ""
        print(f"{verdict}{name}: {means[1]:.4g}, against {means[0]:.4g}, in {len(own)} sequences")
    return not any(map(sequences.is_worse, pairs.values()))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def site_name(text: str) -> str:
    if text not in SITES and not re.fullmatch(r"drawn-\d+", text):
        raise argparse.ArgumentTypeError(f"must be drawn-N or one of {', '.join(SITES)}")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(prog="test/differential/run")
    parser.add_argument("--cases", type=positive, default=360)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--site", type=site_name, action="append")
    parser.add_argument("--pairs", type=positive, default=1)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandboxes are stopped

    comparisons = plan(options)
    with ThreadPoolExecutor(options.pairs) as threads:
        try:
            list(threads.map(Comparison.run, comparisons))
        finally:
            for comparison in comparisons:
                comparison.remaining.clear()
    counts = sum((comparison.counts for comparison in comparisons), Counter[str]())
    for reason, count in sum((own.excused for own in comparisons), Counter[str]()).most_common():
        print(f"{count:5} intended: {reason}")
    for fault, count in sum((own.challenges for own in comparisons), Counter[Fault]()).items():
        print(f"{count:5} tried on other nodes, to see whether the job {fault.value}")
    is_as_good = judge_sequences(comparisons)
    print(f"{counts['cases']} cases and {counts['preemptions']} preemptions on {len(comparisons)} "
          f"sites; snug did worse in {counts['worse']}")  # fmt: skip
    sys.exit(counts["worse"] > 0 or not counts["started"] or not is_as_good)


if __name__ == "__main__":
    main()
