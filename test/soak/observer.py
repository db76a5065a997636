# SPDX-License-Identifier: GPL-2.0-or-later
"""Looks at the cluster about once a second, and applies the checks to what it sees."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable

import checks
import records
from cluster import Cluster
from records import ENDED, Job

PAUSE_SECONDS = 0.7
# A longer gap means that no controller answered, or that the machine stalled.
LONGEST_STEP_SECONDS = 2.0


class Observer:
    def __init__(self, cluster: Cluster, is_quiet: bool) -> None:
        self.cluster, self.is_quiet = cluster, is_quiet
        self.history = checks.History(cluster.nodes)
        self.lock = threading.Lock()
        self.findings: dict[checks.Finding, None] = {}
        self.jobs: list[Job] = []
        self.processes: list[records.Process] = []
        self.looks = 0
        self.ends: dict[str, dict[str, Job]] = defaultdict(dict)
        self.unreachable: set[str] = set()
        self.last_look = time.monotonic()

    def note(self, findings: Iterable[checks.Finding]) -> None:
        for finding in findings:
            if finding not in self.findings:
                self.findings[finding] = None
                if not self.is_quiet:
                    print(f"{time.strftime('%T')} FOUND {finding.check}: {finding.evidence}")

    def live_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.state not in ENDED]

    def look(self) -> None:
        time.sleep(PAUSE_SECONDS)
        with self.lock:
            jobs = self.cluster.jobs()
            if jobs is None:
                return
            processes = records.job_processes(self.cluster.folder)
            step = min(time.monotonic() - self.last_look, LONGEST_STEP_SECONDS)
            self.last_look = time.monotonic()
            self.note(checks.check_moment(self.cluster.nodes, jobs))
            self.note(self.history.check(jobs, processes, self.unreachable, step))
            for job in jobs:
                if job.state in ENDED:
                    self.ends[job.name][job.unit or str(job.id)] = job
            self.jobs, self.processes = jobs, processes
            self.looks += 1

    def forget_unsaved(self) -> None:
        with self.lock:
            self.history.forget_unsaved()

    def add_accounted_ends(self) -> None:
        """For jobs that the controller purged between two looks."""
        for job in reversed(self.cluster.accounted_jobs()):
            if job.state in ENDED:
                self.ends[job.name].setdefault(job.unit or str(job.id), job)
