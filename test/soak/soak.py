# SPDX-License-Identifier: GPL-2.0-or-later
"""Random jobs and faults on a sandbox, under the checks. test/soak/run starts it."""

import argparse
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import checks
import logs
import policy
from checks import Finding
from cluster import Breakdown, Cluster, comes_true, wait_until
from faults import Faults
from observer import Observer
from people import People
from plain_slurm import PlainSlurm

# With fewer jobs under one controller, its memory has not settled.
FEWEST_JOBS_FOR_MEMORY = 2000
CALM_SHARE = 0.4
# Enough to fill the nodes again before the next fault.
FRESH_JOBS = 20
OPENING_SHARE, FEWEST_OPENING_JOBS = 0.02, 14
FATAL_CHECKS = ("stuck", "broke down")


class Soak:
    def __init__(self, options: argparse.Namespace, is_twin: bool = False) -> None:
        self.options = options
        self.cluster = Cluster(policy.make_nodes(options.scale), has_snug=not options.plain)
        self.observer = Observer(self.cluster, is_quiet=is_twin)
        self.people = People(self.cluster, self.observer, options.seed, options.brisk)
        self.faults = Faults(self.cluster, self.observer, self.people, options.seed)
        self.is_over = False

    def repeat(self, step: Callable[[], None]) -> None:
        try:
            while not self.is_over:
                step()
        except Exception:  # a thread's end must fail the run, whatever its cause
            self.observer.note([Finding("broke down", traceback.format_exc())])

    def go_on_until(self, condition: Callable[[], bool]) -> None:
        """Needs no deadline: while the controller answers, a standstill is a finding."""
        while not condition():
            self.faults.let_work(1)
            if any(finding.check in FATAL_CHECKS for finding in list(self.observer.findings)):
                raise Breakdown("there is no point in going on")

    def submit_until(self, jobs: int) -> None:
        self.people.quota = jobs
        self.go_on_until(lambda: self.people.submitted >= jobs)

    def drain(self) -> None:
        with self.people.at_work:
            self.people.quota = 0
        print(f"{time.strftime('%T')} {self.people.submitted} jobs; draining", flush=True)
        self.faults.let_work(2)
        self.go_on_until(lambda: not self.observer.live_jobs())

    def share_gpus(self) -> None:
        """The jobs with shards have ended before anything restarts."""
        people = self.people
        people.opening_orders = max(int(self.options.jobs * OPENING_SHARE), FEWEST_OPENING_JOBS)
        self.submit_until(people.opening_orders)
        with people.at_work:
            names = {order.name for order in people.orders.values() if "shards" in order.kind}
        people.quota += FRESH_JOBS
        self.faults.let_work(2)
        self.go_on_until(lambda: not any(job.name in names for job in self.observer.live_jobs()))

    def judge_memory(self, jobs: int) -> None:
        """One controller, undisturbed. The jobs before the first reading warm it up."""
        self.drain()
        self.cluster.restart_with_heap_gauge()
        heap_by_jobs = {}
        for due in (jobs // 4, jobs):
            self.submit_until(due)
            self.drain()
            wait_until(lambda: not self.observer.jobs, "the controller has purged its jobs")
            self.faults.let_work(10)
            heap_by_jobs[self.people.submitted] = self.cluster.least_heap(seconds=7)
        print("bytes in use in the controller, by jobs run:", heap_by_jobs)
        self.observer.note(checks.check_memory(heap_by_jobs))

    def work(self) -> None:
        self.share_gpus()
        calm = int(self.options.jobs * CALM_SHARE)
        if calm >= FEWEST_JOBS_FOR_MEMORY and not (self.options.sanitizer or self.options.plain):
            self.judge_memory(calm)
        else:
            calm = 0
            print("the controller's memory is judged only in a long run of the ordinary build")
        plan = self.faults.plan(self.options.rounds)
        between = (self.options.jobs - calm) // (len(plan) + 1)
        for number, fault in enumerate(plan, start=1):
            self.submit_until(max(calm + number * between, self.people.submitted + FRESH_JOBS))
            # Bounded, or a slow machine, where faults last longer, would get more work.
            self.people.quota = self.people.submitted + between // 2
            self.faults.inflict(fault)
        self.submit_until(self.options.jobs)
        self.drain()
        if not comes_true(lambda: not (self.people.clients or self.observer.processes), 90):
            left = f"{[*self.people.clients, *self.observer.processes]}"
            self.observer.note([Finding("outlived its job", left)])

    def judge_outcomes(self) -> None:
        self.observer.add_accounted_ends()
        states: Counter[str] = Counter()
        bare = 0
        for order in self.people.orders.values():
            ends = list(self.observer.ends[order.name].values())
            self.observer.note(checks.check_outcome(order, ends))
            states.update(job.state for job in ends)
            bare += len(ends) if order.is_bare else 0
        seen = self.observer.history.seen
        self.observer.note(checks.check_effort(seen + states + Counter(jobs=self.people.submitted)))
        for title, counts in (
            (f"{self.people.submitted} jobs, {bare} of them without a process", states),
            ("people", self.people.deeds),
            ("faults", self.faults.done),
            (f"in {self.observer.looks} looks", seen),
        ):
            print(f"{title}:", ", ".join(f"{count} {what}" for what, count in counts.most_common()))
        longest = self.observer.history.disagreements.longest
        print(f"longest that a process differed from its job's state: {longest:.0f} s")

    def start_cluster(self) -> None:
        options, nodes = self.options, self.cluster.nodes
        everywhere = ["--sanitized", f"--tree={options.tree}"] if options.everywhere else []
        settings = policy.slurm_settings(nodes) + (policy.PLAIN_PREEMPTION if options.plain else [])
        if options.brisk:  # a burst of requests can keep a controller on a loaded machine busy
            settings.append("MessageTimeout=30")
        self.cluster.start(
            settings,
            {
                "snug.conf": policy.snug_conf(nodes, "balanced"),
                "gres.conf": policy.gres_conf(nodes),
            },
            ["--backup", *everywhere],
        )
        self.cluster.sandbox("stop-daemon", "backup")  # until a fault needs it
        if options.brisk:
            self.cluster.install_bare_jobs()
        if options.sanitizer and not everywhere:
            self.cluster.restart_with_sanitizer(options.sanitizer, Path(options.tree))

    def run(self) -> None:
        threads = [
            threading.Thread(target=self.repeat, args=[step])
            for step in (self.observer.look, self.people.act)
        ]
        self.start_cluster()
        try:
            for thread in threads:
                thread.start()
            self.work()
        finally:
            self.is_over = True
            for thread in threads:
                thread.join()
            for client in self.people.clients.values():
                client.kill()
        self.judge_outcomes()
        # Each must still be there, and leaks are reported only at an orderly exit.
        for daemon in ("slurmctld", *self.cluster.nodes):
            self.cluster.sandbox("stop-daemon", daemon)

    def interrupted_jobs(self) -> set[int]:
        return {
            job.id
            for order in self.people.orders.values()
            for job in self.observer.ends[order.name].values()
            if order.may_fail or job.restarts
        }

    def judge_errors(self, of_plain_slurm: set[str]) -> None:
        folder = self.cluster.folder
        evidence = logs.Evidence(of_plain_slurm, self.options.twin > 0, self.interrupted_jobs())
        evidence.lending_nodes = {n.name for n in self.cluster.nodes.values() if n.lends_memory}
        self.observer.note(logs.check_logs(folder, evidence))
        self.observer.note(logs.check_reports(folder, evidence))
        self.observer.note(logs.check_crashes(self.cluster.crashes, evidence))
        print("errors logged, with * where plain Slurm has logged the same in this run:")
        for kind, count in logs.kinds_in(folder).most_common():
            print(f"{count:7} {'*' if kind in of_plain_slurm else ' '} {kind}")

    def endure(self) -> None:
        print(f"seed {self.options.seed}, in {self.cluster.folder}", flush=True)
        try:
            self.run()
        except Breakdown as breakdown:
            self.observer.note([Finding("broke down", str(breakdown))])


def errors_of_twin(options: argparse.Namespace) -> set[str]:
    """The same orders and faults on plain Slurm, which is not held to snug's promises."""
    print("the twin, on plain Slurm:")
    changes = {"plain": True, "jobs": options.twin, "sanitizer": None, "everywhere": False}
    twin = Soak(argparse.Namespace(**vars(options) | changes), is_twin=True)
    try:
        twin.endure()
        return set(logs.kinds_in(twin.cluster.folder))
    finally:
        twin.cluster.stop()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="test/soak/run", description=__doc__)
    parser.add_argument("--jobs", type=int, default=200, help="the fewest jobs to submit")
    parser.add_argument("--rounds", type=int, default=1, help="how often each fault happens")
    parser.add_argument("--scale", type=int, default=1, help="eleven nodes for each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plain", action="store_true", help="without snug; the caps then fail")
    parser.add_argument("--brisk", action="store_true", help="most jobs have no process")
    parser.add_argument("--twin", type=int, default=0, help="jobs for a twin on plain Slurm")
    parser.add_argument("--keep-logs", action="store_true", help="even if there is no finding")
    parser.add_argument("--sanitizer", choices=["address", "thread"], help="for the controllers")
    parser.add_argument("--everywhere", action="store_true", help="and for all other programs")
    parser.add_argument("--tree", help="the plugins, built with that sanitizer")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    soak = Soak(options)
    began = time.monotonic()
    try:
        with ThreadPoolExecutor() as beside:
            provoked = beside.submit(PlainSlurm().provoke)
            soak.endure()
        of_plain_slurm = provoked.result() | (errors_of_twin(options) if options.twin else set())
        soak.judge_errors(of_plain_slurm)
    finally:
        if soak.observer.findings or options.keep_logs:
            print("the logs are kept in", soak.cluster.keep_logs())
        soak.cluster.stop()
    failed = Counter(finding.check for finding in soak.observer.findings)
    print(
        f"after {time.monotonic() - began:.0f} s:",
        f"FAILED {dict(failed)}" if failed else "no finding",
    )
    return 1 if failed else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
