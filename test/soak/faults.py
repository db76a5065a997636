# SPDX-License-Identifier: GPL-2.0-or-later
"""What goes wrong, one thing at a time. Each method returns once the cluster is whole again."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

import policy
from checks import in_state
from cluster import Cluster, comes_true, wait_until
from observer import Observer
from people import People


class Faults:
    def __init__(self, cluster: Cluster, observer: Observer, people: People, seed: int) -> None:
        self.cluster, self.observer, self.people = cluster, observer, people
        self.dice = Random(f"faults {seed}")
        self.done: Counter[str] = Counter()

    def plan(self, rounds: int) -> list[Callable[[], None]]:
        faults = rounds * [
            self.reconfigure, self.restart, self.kill, self.fail_over, self.hand_over,
            self.lose_slurmd, self.lose_slurmdbd,
        ]  # fmt: skip
        self.dice.shuffle(faults)
        return faults

    def inflict(self, fault: Callable[[], None]) -> None:
        """Prefers a moment when some job is suspended."""
        comes_true(lambda: in_state("SUSPENDED", self.observer.jobs), 5)
        print(f"{time.strftime('%T')} {self.people.submitted} jobs; {fault.__name__}", flush=True)
        fault()
        self.done[fault.__name__] += 1

    def let_work(self, looks: int) -> None:
        until = self.observer.looks + looks
        wait_until(lambda: self.observer.looks >= until, "a controller answers")

    @contextmanager
    def ailing(self) -> Iterator[None]:
        with self.people.at_work:
            self.people.is_cluster_ailing = True
            self.people.excuse_live_jobs()
        yield
        self.let_work(2)
        self.people.is_cluster_ailing = False

    @contextmanager
    def awaiting(self, text: str, daemon: str) -> Iterator[None]:
        before = self.cluster.times_logged(text, daemon)
        yield
        wait_until(lambda: self.cluster.times_logged(text, daemon) > before, f"{daemon}: {text}")

    def kill_primary(self) -> None:
        """Slurm loses the submissions that it has not saved, so there must be none. It may well
        lose the starts, suspensions and ends since."""
        name = f"mark{self.done.total()}."
        self.cluster.require("sbatch", f"-J{name}", "--qos=high", "-o/dev/null", "--wrap=true")
        state = self.cluster.folder / "state/job_state"

        def is_saved() -> bool:
            try:
                return name.encode() in state.read_bytes()
            except FileNotFoundError:  # Slurm is replacing it
                return False

        wait_until(is_saved, "the controller has saved its jobs")
        time.sleep(self.dice.uniform(0, 3))
        self.cluster.sandbox("stop-daemon", "slurmctld", "KILL")
        self.observer.forget_unsaved()

    def start_primary(self) -> None:
        self.cluster.sandbox("start-daemon", "slurmctld")

    @contextmanager
    def taking_over(self) -> Iterator[None]:
        """The backup lives for one term. On a loaded machine it might take over unasked, and in a
        second term one of Slurm 22.05 lacks its scheduler thread, and may crash joining it."""
        self.cluster.sandbox("start-daemon", "backup")
        with self.people.at_work, self.awaiting("Running as primary controller", "backup"):
            yield
            self.cluster.run("scontrol", "takeover")

    def give_back(self) -> None:
        self.let_work(6)
        with self.ailing(), self.people.at_work, self.awaiting(
            "running in background mode", "backup"
        ):
            self.start_primary()
        self.let_work(2)
        self.cluster.sandbox("stop-daemon", "backup")

    def reconfigure(self) -> None:
        layout = self.dice.choice(["balanced", "pack"])
        draft = self.cluster.folder / "etc/snug.conf.new"
        draft.write_text(policy.snug_conf(self.cluster.nodes, layout))
        draft.replace(draft.with_suffix(""))
        with self.ailing(), self.awaiting("select_p_reconfigure", "slurmctld"):
            self.cluster.require("scontrol", "reconfigure")

    def restart(self) -> None:
        with self.ailing(), self.people.at_work:
            self.cluster.sandbox("stop-daemon", "slurmctld")
            self.start_primary()

    def kill(self) -> None:
        with self.ailing(), self.people.at_work:
            self.kill_primary()
            self.start_primary()

    def fail_over(self) -> None:
        with self.ailing(), self.taking_over():
            self.kill_primary()
        self.give_back()

    def hand_over(self) -> None:
        with self.ailing(), self.taking_over():
            self.cluster.sandbox("stop-daemon", "slurmctld")
        self.give_back()

    def lose_slurmd(self) -> None:
        victims = [node for job in in_state("SUSPENDED", self.observer.jobs) for node in job.allocs]
        node = victims[0] if victims else "n1"
        with self.ailing():
            self.observer.unreachable = {node}
            self.cluster.sandbox("stop-daemon", node, self.dice.choice(["TERM", "KILL"]))
            self.let_work(self.dice.randint(3, 15))
            with self.awaiting("slurmd started on", f"slurmd-{node}"):
                self.cluster.sandbox("start-daemon", node)
            self.observer.unreachable = set()

    def lose_slurmdbd(self) -> None:
        self.cluster.sandbox("stop-daemon", "slurmdbd", self.dice.choice(["TERM", "KILL"]))
        self.let_work(self.dice.randint(3, 10))
        self.cluster.sandbox("start-daemon", "slurmdbd")
