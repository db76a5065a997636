# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays rounds on pairs of sandboxes and judges their outcomes. `run` has the options."""

import argparse
import math
import shlex
import signal
import sys
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Lock

from cases import CASES_PER_ROUND, Case, Round, as_arguments, draw_round
from cluster import Breakdown, Cluster, ControllerDied, running_cluster
from intended import INTENDED
from outcome import Outcome, faults
from sites import SITES


class Comparison:
    """Of one site."""

    def __init__(self, site: str, seeds: range, is_verbose: bool) -> None:
        self.site = site
        self.seeds = deque(seeds)
        self.is_verbose = is_verbose
        self.lock = Lock()
        self.counts: Counter[str] = Counter()
        self.excused: Counter[str] = Counter()

    def show(self, verdict: str, round_: Round, case: Case, plain: Outcome, snug: Outcome) -> None:
        print(f"{verdict} (--site={self.site} --seed={round_.seed} --cases={CASES_PER_ROUND})")
        for options in round_.load:
            print(f"    beside  {shlex.join(as_arguments(options))}")
        print(f"    request {case}\n    plain   {plain}\n    snug    {snug}")

    def judge(self, round_: Round, case: Case, plain: Outcome, snug: Outcome) -> None:
        self.counts.update(
            cases=1,
            accepted=int(plain.accepted),
            started=int(plain.started),
            tighter=int(0 < snug.nodes < plain.nodes),
        )
        found = faults(plain, snug)
        for intended in INTENDED:
            if found & intended.excuses and intended.applies(case, plain, snug):
                found -= intended.excuses
                self.excused[intended.reason] += 1
                if self.is_verbose:
                    self.show(f"intended: {intended.reason[:50]}...", round_, case, plain, snug)
        if found:
            self.counts["worse"] += 1
            verdict = "WORSE: the job " + ", ".join(sorted(fault.value for fault in found))
            self.show(verdict, round_, case, plain, snug)

    def next_round(self) -> Round | None:
        with self.lock:
            return draw_round(SITES[self.site], self.seeds.popleft()) if self.seeds else None

    def play_round(self, round_: Round, plain: Cluster, snug: Cluster) -> bool:
        """False if a request has crashed plain Slurm, which leaves nothing to compare."""
        with ThreadPoolExecutor() as threads:
            on_plain, on_snug = (threads.submit(side.play, round_) for side in (plain, snug))
        if isinstance(crash := on_plain.exception(), ControllerDied):
            print(f"{self.site}: round {round_.seed} is void: the plain {crash}")
            return False
        plain_state, plain_outcomes = on_plain.result()
        snug_state, snug_outcomes = on_snug.result()
        if plain_state != snug_state:
            raise Breakdown(f"round {round_.seed} began from\n{plain_state}and\n{snug_state}")
        with self.lock:
            for results in zip(round_.cases, plain_outcomes, snug_outcomes):
                self.judge(round_, *results)
        return True

    def play_on_a_pair(self) -> None:
        site = SITES[self.site]
        while self.seeds:
            with (
                running_cluster(site, with_snug=False) as plain,
                running_cluster(site, with_snug=True) as snug,
            ):
                for round_ in iter(self.next_round, None):
                    if not self.play_round(round_, plain, snug):
                        break
                if errors := snug.errors_of_snug():
                    raise Breakdown("snug has logged errors:\n" + "\n".join(errors[:10]))

    def play(self, pairs: int) -> None:
        with ThreadPoolExecutor(pairs) as threads:
            try:
                for pair in as_completed(
                    [threads.submit(self.play_on_a_pair) for _ in range(pairs)]
                ):
                    pair.result()
            finally:
                with self.lock:
                    self.seeds.clear()
        if not self.counts["started"]:
            raise Breakdown("no job has started on the plain sandbox")

    def __str__(self) -> str:
        counts = self.counts
        return (
            f"{self.site}: {counts['cases']} cases; plain Slurm accepted {counts['accepted']} and "
            f"started {counts['started']}; snug took fewer nodes for {counts['tighter']} and did "
            f"worse for {counts['worse']}"
        )


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="test/differential/run")
    parser.add_argument("--cases", type=positive, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--site", choices=SITES, action="append")
    parser.add_argument("--pairs", type=positive, default=1)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandboxes are stopped
    shares = {site: SITES[site].share for site in options.site or SITES}
    seed, worse = options.seed, 0
    excused: Counter[str] = Counter()
    for site, share in shares.items():
        rounds = math.ceil(options.cases * share / sum(shares.values()) / CASES_PER_ROUND)
        comparison = Comparison(site, range(seed, seed + rounds), options.verbose)
        try:
            comparison.play(min(options.pairs, rounds))
        except Breakdown as breakdown:
            sys.exit(f"differential: {site}: {breakdown}")
        print(comparison)
        seed += rounds
        worse += comparison.counts["worse"]
        excused += comparison.excused
    for reason, count in excused.most_common():
        print(f"{count:5} intended: {reason}")
    sys.exit(worse > 0)


if __name__ == "__main__":
    main()
