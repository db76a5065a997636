# SPDX-License-Identifier: GPL-2.0-or-later
"""The promises, as functions of what was observed. Each finding names its check and its evidence."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product
from math import ceil

import policy
from policy import Node
from records import ENDED, Job, Process
from workload import BAD_GPU_RESULT, BAD_HOST_FILE, Order

# snug repeats a lost signal within 20 seconds, and a node takes two more to stop a job.
GRACE_SECONDS = 30.0
# Longer than any job, plus the longest that a setting holds one back.
STANDSTILL_SECONDS = 90.0
# Half of the smallest block that malloc gives out.
MOST_BYTES_A_JOB = 16

SPREAD_AFTER_PATIENCE = "jobs spread after Patience"
BOUND_TO_GPUS = "jobs with enforce-binding"
BESIDE_KEPT_CORES = "jobs under CoresPerGPU and MemoryPerGPU"
ON_SHARED_GPUS = "jobs with shards"
LIMITED_BY_OWN_JOBS = "jobs with --snug-own-jobs-per-node"
LENDERS = "jobs that lent their GPU"
BOUNDED_PREEMPTIONS = "preemptions under MaxCollateral"
RARE_EVENTS = (
    SPREAD_AFTER_PATIENCE,
    BOUND_TO_GPUS,
    BESIDE_KEPT_CORES,
    ON_SHARED_GPUS,
    LIMITED_BY_OWN_JOBS,
    LENDERS,
    BOUNDED_PREEMPTIONS,
)
# A shorter run may miss one of those by chance.
FEWEST_JOBS_FOR_RARE_EVENTS = 10_000


@dataclass(frozen=True)
class Finding:
    check: str
    evidence: str


def ids(jobs: Iterable[Job]) -> list[int]:
    return sorted(job.id for job in jobs)


def in_state(state: str, jobs: Iterable[Job]) -> list[Job]:
    return [job for job in jobs if job.state == state]


def holders_by_node(jobs: list[Job]) -> dict[str, list[Job]]:
    holders = defaultdict(list)
    for job in in_state("RUNNING", jobs) + in_state("SUSPENDED", jobs):
        for node in job.allocs:
            holders[node].append(job)
    return holders


def cap_among(node: Node, jobs: list[Job]) -> int:
    asked = [job.asked("cap") for job in jobs if job.asked("cap")]
    return min([node.cap, *asked, *(1 for job in jobs if job.partition == "single")])


def memory_of(node: Node, jobs: list[Job]) -> int:
    return sum(job.allocs[node.name].memory for job in jobs)


def check_node(node: Node, holders: list[Job]) -> Iterator[Finding]:
    running, suspended = in_state("RUNNING", holders), in_state("SUSPENDED", holders)

    def on_node(check: str, jobs: Iterable[Job]) -> Finding:
        return Finding(check, f"jobs {ids(jobs)} on {node.name}")

    def share_cores(a: Job, b: Job) -> bool:
        return bool(a.allocs[node.name].cpus & b.allocs[node.name].cpus)

    for a, b in combinations(running, 2):
        if share_cores(a, b):
            yield on_node("core given twice", (a, b))
    rank = policy.QOS_LEVELS.index
    for taker, victim in product(running, suspended):
        may_take = node.allows_preemption and rank(taker.qos) > rank(victim.qos)
        if share_cores(taker, victim) and not may_take:
            yield on_node("suspended job's core taken without right", (taker, victim))
    if len(running) > cap_among(node, running):
        yield on_node("JobsPerNode passed", running)
    if memory_of(node, running if node.lends_memory else holders) > policy.NODE_MEMORY:
        yield on_node("memory given twice", holders)
    if memory_of(node, suspended) > node.suspend_memory:
        yield on_node("SuspendMemory passed", suspended)
    if len(suspended) > node.max_suspended:
        yield on_node("MaxSuspended passed", suspended)


def shards_by_gpu(node: Node, holders: list[Job]) -> Counter[int]:
    shards: Counter[int] = Counter()
    for alloc in (job.allocs[node.name] for job in holders):
        if alloc.shared_gpu is not None:
            shards[alloc.shared_gpu] += alloc.shards
    return shards


def lends_to(node: Node, lender: Job, borrower: Job) -> bool:
    gpus, rank = lender.allocs[node.name].gpus, policy.QOS_LEVELS.index
    return (
        node.lends_gpus
        and lender.state == "SUSPENDED"
        and len(gpus) == 1
        and gpus <= borrower.allocs[node.name].gpus
        and rank(borrower.qos) > rank(lender.qos)
    )


def check_gpus_on(node: Node, holders: list[Job]) -> Iterator[Finding]:
    for a, b in permutations(holders, 2):
        whole, other = a.allocs[node.name].gpus, b.allocs[node.name]
        is_lent = lends_to(node, a, b) or lends_to(node, b, a)
        if (whole & other.gpus and not is_lent) or other.shared_gpu in whole:
            yield Finding("GPU given twice", f"jobs {ids((a, b))} on {node.name}")
    shards = shards_by_gpu(node, holders)
    free_cores = policy.WIDE_NODE_CPUS - sum(len(job.allocs[node.name].cpus) for job in holders)
    free_memory = policy.NODE_MEMORY - memory_of(node, holders)
    busy_gpus = {gpu for job in holders for gpu in job.allocs[node.name].gpus} | shards.keys()
    free_gpus = policy.NODE_GPUS - len(busy_gpus)
    where = f"jobs {ids(holders)} on {node.name}"
    if any(count > policy.GPU_SHARDS for count in shards.values()):
        yield Finding("shard given twice", where)
    # A job with two GPUs may leave a single core behind, and the next with one may take that. Under
    # a cap of 1 no other job could use a GPU.
    is_stranded = free_gpus == policy.NODE_GPUS and not free_cores
    if node.cores_per_gpu and is_stranded and cap_among(node, holders) > 1:
        yield Finding("GPU stranded despite CoresPerGPU", where)
    # In this partition a GPU's job leaves the whole of CoresPerGPU and MemoryPerGPU behind.
    if holders[0].partition == "kept" and free_cores < free_gpus * node.cores_per_gpu:
        yield Finding("CoresPerGPU not kept", where)
    if holders[0].partition == "kept" and free_memory < free_gpus * node.memory_per_gpu:
        yield Finding("MemoryPerGPU not kept", where)


def check_own_jobs(node: Node, holders: list[Job]) -> Iterator[Finding]:
    """
    Times are whole seconds. Of a user's jobs with the option that started in one, the last has met
    all the others, and those that had run since an earlier second.
    """
    running = in_state("RUNNING", holders)
    for user, second in {(job.user, job.started) for job in running if job.asked("own")}:
        own = [job for job in running if job.user == user]
        limited = [job for job in own if job.asked("own") and job.started == second]
        earlier = [job for job in own if max(job.started, job.switched) < second]
        # One that was suspended in that same second may not have been met.
        met = earlier + [job for job in limited if not job.switched]
        if len(met) > max(job.asked("own") for job in limited):
            yield Finding("--snug-own-jobs-per-node passed", f"jobs {ids(met)} on {node.name}")


def check_gpus_of(job: Job) -> Iterator[Finding]:
    gpus, asked = sum(len(alloc.gpus) for alloc in job.allocs.values()), job.asked("gpus")
    # Plain Slurm too may spread a job over more nodes than it has GPUs, and give it one on each. A
    # user who shrinks the job may give up the nodes that have them.
    if asked and not job.is_resized and not asked <= gpus <= max(asked, len(job.allocs)):
        yield Finding("wrong number of GPUs", f"job {job.id} has {gpus}")
    # Each GPU needs a core beside it. Plain Slurm 22.05 too may add cores of the other socket.
    for alloc in job.allocs.values():
        if job.binds_gpus and alloc.gpus - {cpu // policy.SOCKET_CPUS for cpu in alloc.cpus}:
            yield Finding("enforce-binding broken", f"job {job.id} has {job.allocs}")


def is_spread(job: Job) -> bool:
    return len(job.allocs) > ceil(job.tasks / policy.WIDE_NODE_CPUS)


def is_spread_within(job: Job, seconds: int) -> bool:
    return job.started - job.submitted < seconds and seconds > 0 and is_spread(job)


def patience_of(job: Job) -> int:
    """A job that must preempt does not wait, so only those of the lowest QOS are judged."""
    if job.partition != "patient" or job.qos != policy.QOS_LEVELS[0]:
        return 0
    return job.asked("patience") or policy.PATIENCE_SECONDS


def cores_of(job: Job, nodes: dict[str, Node]) -> int:
    return sum(len(alloc.cpus) // nodes[name].threads for name, alloc in job.allocs.items())


def bounded_preemptions(jobs: list[Job]) -> Iterator[tuple[Job, list[Job]]]:
    """Each job under MaxCollateral that has victims, with those of its latest start."""
    suspended = in_state("SUSPENDED", jobs)
    for job in jobs:
        if job.partition == "bounded":
            victims = [
                victim
                for victim in suspended
                if victim.preemptor == job.id and abs(victim.switched - job.started) <= 1
            ]
            if victims:
                yield job, victims


def occasions(nodes: dict[str, Node], jobs: list[Job]) -> Iterator[tuple[str, int]]:
    """The jobs that put the rarer checks to the test at this moment."""
    for job in in_state("RUNNING", jobs):
        if patience_of(job):
            yield SPREAD_AFTER_PATIENCE if is_spread(job) else "patient jobs", job.id
        if job.binds_gpus:
            yield BOUND_TO_GPUS, job.id
        if job.partition == "kept":
            yield BESIDE_KEPT_CORES, job.id
        if any(alloc.shards for alloc in job.allocs.values()):
            yield ON_SHARED_GPUS, job.id
        if job.asked("own"):
            yield LIMITED_BY_OWN_JOBS, job.id
    for preemptor, _ in bounded_preemptions(jobs):
        yield BOUNDED_PREEMPTIONS, preemptor.id
    for name, holders in holders_by_node(jobs).items():
        for lender, borrower in permutations(holders, 2):
            if lends_to(nodes[name], lender, borrower):
                yield LENDERS, lender.id


def check_moment(nodes: dict[str, Node], jobs: list[Job]) -> Iterator[Finding]:
    """Slurm lists all jobs under one lock, so these held or failed at one moment."""
    for name, holders in holders_by_node(jobs).items():
        yield from check_node(nodes[name], holders)
        yield from check_gpus_on(nodes[name], holders)
        yield from check_own_jobs(nodes[name], holders)
    running = in_state("RUNNING", jobs)
    licensed = [job for job in running + in_state("SUSPENDED", jobs) if job.licences]
    if sum(job.licences for job in licensed) > policy.LICENCES:
        yield Finding("licence given twice", f"jobs {ids(licensed)}")
    for job in running:
        yield from check_gpus_of(job)
        if job.partition == "tight" and is_spread_within(job, policy.SPREAD_AFTER_SECONDS):
            yield Finding("MaxSpread passed", f"job {job.id} on {sorted(job.allocs)}")
        if is_spread_within(job, patience_of(job)):
            yield Finding("Patience cut short", f"job {job.id} on {sorted(job.allocs)}")
    for preemptor, victims in bounded_preemptions(jobs):
        stopped = sum(cores_of(victim, nodes) for victim in victims)
        taken = preemptor.asked("cores")
        if stopped > taken + taken * policy.COLLATERAL_PERCENT // 100 + policy.COLLATERAL_CORES:
            yield Finding("MaxCollateral passed", f"jobs {ids(victims)} for job {preemptor.id}")
    for job in in_state("SUSPENDED", jobs):
        if job.qos == policy.QOS_LEVELS[-1]:
            yield Finding("highest QOS suspended", f"job {job.id}")


def could_resume(job: Job, nodes: dict[str, Node], holders: dict[str, list[Job]]) -> bool:
    """Errs towards no: it counts the other suspended jobs as if they ran."""
    for name, alloc in job.allocs.items():
        node, present = nodes[name], holders[name]
        if (
            any(other is not job and other.allocs[name].cpus & alloc.cpus for other in present)
            or any(other is not job and other.allocs[name].gpus & alloc.gpus for other in present)
            or len(present) > cap_among(node, present)
            or memory_of(node, present) > policy.NODE_MEMORY
        ):
            return False
    return True


class Stopwatches:
    """How long each of some conditions has been observed without a break."""

    def __init__(self) -> None:
        self.seconds: dict[Hashable, float] = {}
        self.longest = 0.0

    def overdue(self, present: dict[Hashable, Finding], step: float, limit: float) -> list[Finding]:
        self.seconds = {key: self.seconds.get(key, -step) + step for key in present}
        self.longest = max([self.longest, *self.seconds.values()])
        return [present[key] for key, seconds in self.seconds.items() if seconds > limit]


class History:
    """The checks that take more than one look."""

    def __init__(self, nodes: dict[str, Node]) -> None:
        self.nodes = nodes
        self.disagreements = Stopwatches()
        self.delays = Stopwatches()
        self.standstill = Stopwatches()
        self.suspensions: dict[Hashable, set[int]] = defaultdict(set)
        self.running_since: dict[Hashable, int] = {}
        self.occasions: set[tuple[str, int]] = set()
        self.seen: Counter[str] = Counter()

    def forget_unsaved(self) -> None:
        """A killed controller goes back to its last saved state."""
        self.suspensions.clear()
        self.running_since.clear()

    def check(
        self, jobs: list[Job], processes: list[Process], unreachable: set[str], step: float
    ) -> Iterator[Finding]:
        """`step` is the time since the last look, and `unreachable` the nodes without a slurmd."""
        fresh = set(occasions(self.nodes, jobs)) - self.occasions
        self.occasions |= fresh
        self.seen.update(event for event, _ in fresh)
        yield from self.check_guards(jobs)
        reachable = [process for process in processes if process.node not in unreachable]
        yield from self.disagreements.overdue(self.compare(jobs, reachable), step, GRACE_SECONDS)

        holders = holders_by_node(jobs)
        blocked = {
            j.name for j in in_state("SUSPENDED", jobs) if not could_resume(j, self.nodes, holders)
        }
        due: dict[Hashable, Finding] = {
            (job.id, job.switched): Finding("not resumed", f"job {job.id}, whose cores are free")
            for job in in_state("SUSPENDED", jobs)
            if job.name not in blocked and not unreachable
        }
        yield from self.delays.overdue(due, step, GRACE_SECONDS)

        queue = frozenset((job.id, job.state) for job in jobs if job.state not in ENDED)
        stuck: dict[Hashable, Finding] = {queue: Finding("stuck", f"jobs {sorted(queue)}")}
        yield from self.standstill.overdue(stuck if queue else {}, step, STANDSTILL_SECONDS)

    def compare(self, jobs: list[Job], processes: list[Process]) -> dict[Hashable, Finding]:
        by_id = {job.id: job for job in jobs}
        wrong: dict[Hashable, Finding] = {}
        for process in processes:
            job = by_id.get(process.job)
            state, switched = (job.state, job.switched) if job else ("gone", 0)
            if process.is_stopped and state == "SUSPENDED":
                self.seen["stopped processes"] += 1
            elif process.is_stopped or state == "SUSPENDED":
                wrong[process.pid, state, switched] = Finding(
                    "frozen" if process.is_stopped else "not stopped",
                    f"process {process.pid} on {process.node} of job {process.job}, which is {state}",
                )
        return wrong

    def check_guards(self, jobs: list[Job]) -> Iterator[Finding]:
        for job in jobs:
            run = (job.name, job.id, job.started)
            if job.state == "RUNNING":
                self.running_since[run] = max(job.started, job.switched)
            elif job.state == "SUSPENDED" and job.switched not in self.suspensions[run]:
                self.suspensions[run].add(job.switched)
                self.seen["suspensions"] += 1
                if len(self.suspensions[run]) > policy.MAX_SUSPENSIONS:
                    yield Finding("MaxSuspensions passed", f"job {job.id}")
                if job.switched - self.running_since.get(run, job.started) < policy.MIN_RUN_SECONDS:
                    yield Finding("MinRunTime passed", f"job {job.id}")


def check_outcome(order: Order, ends: list[Job]) -> Iterator[Finding]:
    """`ends` has the last record of each of the order's array tasks or components that has ended."""
    if len(ends) < order.fewest_ends:
        yield Finding("lost", f"{len(ends)} of {order.size} ends are on record for {order}")
    for job in ends:
        if job.exit_code == f"{BAD_HOST_FILE}:0" and not order.may_shrink:
            yield Finding("wrong host file", f"job {job.id} of {order}")
        elif job.exit_code == f"{BAD_GPU_RESULT}:0":
            yield Finding("wrong result on a GPU", f"job {job.id} of {order}")
        elif job.state != "COMPLETED" and not order.may_fail:
            yield Finding("failed", f"job {job.id} is {job.state} ({job.exit_code}), of {order}")


def check_memory(heap_by_jobs: dict[int, int]) -> Iterator[Finding]:
    """The bytes in use in one controller with no job on record, by the jobs that it has run."""
    first, last = min(heap_by_jobs), max(heap_by_jobs)
    growth = (heap_by_jobs[last] - heap_by_jobs[first]) / (last - first)
    if growth > MOST_BYTES_A_JOB:
        yield Finding("memory grows", f"by {growth:.0f} bytes a job")


def check_effort(seen: Counter[str]) -> Iterator[Finding]:
    """A run in which little happened proves little."""
    rare = RARE_EVENTS if seen["jobs"] >= FEWEST_JOBS_FOR_RARE_EVENTS else ()
    for event in ("suspensions", "stopped processes", *rare):
        if not seen[event]:
            yield Finding("idle run", f"it saw no {event}")
    if seen["COMPLETED"] < 0.75 * seen["jobs"]:
        yield Finding("idle run", f"only {seen['COMPLETED']} of {seen['jobs']} jobs completed")
