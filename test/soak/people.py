# SPDX-License-Identifier: GPL-2.0-or-later
"""The users, who submit and meddle, and the admin, who tidies up what Slurm leaves after a crash."""

import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from checks import Finding, in_state
from cluster import USERS, Cluster
from observer import Observer
from records import Job
from workload import BARE_JOBS, Order, make_order

AT_ONCE = 8
ENDS_AT_ONCE = 20
HOLD_SECONDS = 3
GHOST_SECONDS = 15


class People:
    def __init__(self, cluster: Cluster, observer: Observer, seed: int, is_brisk: bool) -> None:
        self.cluster, self.observer, self.is_brisk = cluster, observer, is_brisk
        self.order_dice, self.whim_dice = Random(f"orders {seed}"), Random(f"whims {seed}")
        self.at_work = threading.Lock()  # whoever holds it keeps them all from acting
        self.quota = 0  # they submit no more once there have been this many jobs
        self.opening_orders = 0
        self.is_cluster_ailing = False
        self.orders: dict[str, Order] = {}
        self.submitted = 0
        self.deeds: Counter[str] = Counter()
        self.clients: dict[str, "subprocess.Popen[str]"] = {}
        self.unseen: list[Order] = []
        self.last_look = 0
        self.last_id = ""
        self.names_with_processes: set[str] = set()
        self.waiting_since: dict[tuple[str, int], float] = {}

    def act(self) -> None:
        """Once for each look of the observer's, fills the queue up."""
        time.sleep(0.1)
        if self.observer.looks == self.last_look:
            return
        self.last_look = self.observer.looks
        with self.at_work:
            self.unseen = self.unseen[-3 * len(self.cluster.nodes) :]
            self.clients = {
                n: client for n, client in self.clients.items() if client.poll() is None
            }
            self.tidy_up()
            room = 2 * len(self.cluster.nodes) - len(in_state("PENDING", self.observer.jobs))
            if self.is_brisk:  # its orders are larger
                room //= 3
            count = min(room, len(self.cluster.nodes)) if self.submitted < self.quota else 0
            orders = [self.next_order() for _ in range(count)]
            with ThreadPoolExecutor(AT_ONCE) as hands:
                list(hands.map(self.complete, self.due_bare_jobs()))
                self.submitted += sum(hands.map(self.submit, orders))
            for _ in orders:
                if self.whim_dice.random() < 0.15:
                    self.meddle()

    def due_bare_jobs(self) -> list[list[Job]]:
        """In batches. A job runs until it is first seen, or now and then for longer."""
        due = [
            job
            for job in in_state("RUNNING", self.observer.jobs)
            if job.name in self.orders
            and self.orders[job.name].is_bare
            and self.whim_dice.random() < 0.9
        ]
        return [due[first : first + ENDS_AT_ONCE] for first in range(0, len(due), ENDS_AT_ONCE)]

    def complete(self, jobs: list[Job]) -> None:
        self.cluster.run(BARE_JOBS, "complete", *(str(job.id) for job in jobs))

    def next_order(self) -> Order:
        name, is_opening = f"j{len(self.orders)}", len(self.orders) < self.opening_orders
        order = make_order(
            name, self.order_dice, USERS, self.cluster.has_snug, self.is_brisk, is_opening
        )
        self.orders[order.name] = order
        self.unseen.append(order)
        if self.is_cluster_ailing:
            self.excuse(order)
        if order.kind == "dependent" and self.last_id:
            condition = self.whim_dice.choice(["after", "afterany", "afterok"])
            order.command.insert(1, f"--dependency={condition}:{self.last_id}")
            order.may_fail |= condition == "afterok"
        return order

    def submit(self, order: Order) -> int:
        """Returns the number of jobs that it made."""
        if not order.waits_for_its_job:
            result = self.cluster.run(*order.command, user=order.user)
            if result.returncode:
                self.take_refusal(order, result.stderr)
                return len(result.stdout.split())
            self.last_id = result.stdout.split()[-1]
        else:
            with open(self.cluster.folder / "log/clients.out", "ab") as log:
                self.clients[order.name] = self.cluster.spawn(
                    order.command, order.user, log.fileno()
                )
        return order.size

    def take_refusal(self, order: Order, message: str) -> None:
        """Every order fits the cluster, but the job that one depends on may be purged by now."""
        order.fewest_ends, order.may_fail = 0, True
        if not self.is_cluster_ailing and "Job dependency problem" not in message:
            self.observer.note([Finding("refused", f"{order}: {message}")])

    def meddle(self) -> None:
        deed, states, command = self.whim_dice.choice([
            ("cancels", ["PENDING", "RUNNING", "SUSPENDED"], "scancel {}"),
            ("holds", ["PENDING", "RUNNING", "SUSPENDED"], "scontrol uhold {}"),
            ("requeues", ["RUNNING", "SUSPENDED"], "scontrol requeue {}"),
            ("resizes", ["RUNNING"], "scontrol update JobId={} NumNodes=1"),
            ("updates", ["PENDING"], "scontrol update JobId={} TimeLimit=2"),
        ])  # fmt: skip
        jobs = [
            job
            for job in in_state(self.whim_dice.choice(states), self.observer.jobs)
            if job.name in self.orders and (deed != "resizes" or len(job.allocs) > 1)
        ]
        if not jobs:
            return
        job = self.whim_dice.choice(jobs)
        order = self.orders[job.name]
        if self.cluster.run(*command.format(job.address).split(), user=job.user).returncode == 0:
            self.deeds[deed] += 1
        # A job that shrinks may lose a step's tasks, or hosts before its host file is written.
        order.may_fail |= deed in ("cancels", "resizes")
        order.may_shrink |= deed == "resizes"
        # The waiting tasks of an array have one record between them.
        if deed == "cancels" and any(word.startswith("--array=") for word in order.command):
            order.fewest_ends = min(order.fewest_ends, 1)

    def excuse(self, order: Order) -> None:
        order.may_fail = True
        if order.waits_for_its_job:  # nobody knows whether the controller had accepted it
            order.fewest_ends = 0

    def excuse_live_jobs(self) -> None:
        """Slurm itself may fail the jobs that a dying daemon catches. They must still end."""
        names = {job.name for job in self.observer.live_jobs()} | {o.name for o in self.unseen}
        for name in names & self.orders.keys():
            self.excuse(self.orders[name])

    def is_ghost(self, job: Job) -> bool:
        """A controller that goes loses the launches it had not sent, and the ends it had not saved."""
        order = self.orders.get(job.name)
        return (
            job.state == "RUNNING"
            and (order is None or order.may_fail and not order.is_bare)
            and job.name not in self.names_with_processes
        )

    def tidy_up(self) -> None:
        working = {process.job for process in self.observer.processes}
        self.names_with_processes = {job.name for job in self.observer.jobs if job.id in working}
        now, waiting_since = time.monotonic(), {}
        for job in self.observer.live_jobs():
            if job.state == "PENDING" and ("Held" in job.reason or "held" in job.reason):
                deed, patience, command = "releases", HOLD_SECONDS, "scontrol release {}"
            elif job.state == "PENDING" and job.reason == "BeginTime":
                # Slurm would keep a requeued job waiting for two minutes.
                deed, patience = "early restarts", HOLD_SECONDS
                command = "scontrol update JobId={} StartTime=now"
            elif self.is_ghost(job):
                deed, patience, command = "ghosts cancelled", GHOST_SECONDS, "scancel {}"
            else:
                continue
            since = self.waiting_since.get((deed, job.id), now)
            if now - since < patience:
                waiting_since[deed, job.id] = since
            else:
                self.tidy(job, deed, command)
        self.waiting_since = waiting_since
        if self.last_look % 10 == 0:
            self.resume_nodes()
            self.hang_up_on_sallocs()

    def tidy(self, job: Job, deed: str, command: str) -> None:
        result = self.cluster.run(*command.format(job.address).split())
        if result.returncode == 0:
            self.deeds[deed] += 1
        elif "DB index is being set" in result.stderr:
            # A controller that went while slurmdbd recorded the job refuses its updates for ever.
            if order := self.orders.get(job.name):
                order.fewest_ends, order.may_fail = 0, True
            self.tidy(job, "jobs without a DB index cancelled", "scancel {}")

    def hang_up_on_sallocs(self) -> None:
        """If a job is cancelled just as salloc's command ends, salloc waits for it for ever."""
        for name, client in self.clients.items():
            is_cancelled = in_state("CANCELLED", list(self.observer.ends.get(name, {}).values()))
            if self.orders[name].kind != "salloc" or not is_cancelled:
                continue
            if not self.cluster.run("ps", "-o", "pid=", "--ppid", str(client.pid)).stdout:
                client.send_signal(signal.SIGHUP)
                self.deeds["sallocs hung up on"] += 1

    def resume_nodes(self) -> None:
        """Slurm drains a node that is sent a job which it runs already, as after a crash."""
        for line in self.cluster.run("sinfo", "-h", "-R", "--format=%N %E").stdout.splitlines():
            nodes, reason = line.split(maxsplit=1)
            if reason != "Duplicate jobid":
                self.observer.note([Finding("node out of service", line)])
            self.cluster.run("scontrol", "update", f"NodeName={nodes}", "State=RESUME")
            self.deeds["nodes resumed"] += 1
