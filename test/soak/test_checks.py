# SPDX-License-Identifier: GPL-2.0-or-later
"""Each check fails on an observation that breaks its promise, and passes on one that keeps it."""

import os
import signal
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from random import Random

import checks
import logs
import policy
import records
import workload
from cluster import LIST_JOBS, wait_until
from records import Job, Process, Alloc

NODES = policy.make_nodes(1)


def job(number, cpus=(), state="RUNNING", on="n3", memory=0, gpus=(), shards=(), **more):
    allocs = dict.fromkeys(on.split(), Alloc(frozenset(cpus), memory, frozenset(gpus), *shards))
    return Job(number, f"j{number}", state, allocs, **more)


def paused(number, cpus=(), **more):
    return job(number, cpus, "SUSPENDED", **{"switched": 1} | more)


class Case(unittest.TestCase):
    def assert_finds(self, findings, *names):
        self.assertEqual({finding.check for finding in findings}, set(names))


class Moment(Case):
    def turns(self, name, good, bad):
        self.assert_finds(checks.check_moment(NODES, good))
        self.assert_finds(checks.check_moment(NODES, bad), name)

    def test_cores(self):
        self.turns("core given twice", [job(1, [0]), job(2, [1])], [job(1, [0, 1]), job(2, [1])])

    def test_gpus(self):
        self.turns("GPU given twice", [job(1, gpus=[0]), paused(2, gpus=[1])],
                   [job(1, gpus=[0]), paused(2, gpus=[0])])  # fmt: skip

    def test_lent_gpus(self):
        def loan(on="l1", lent=(0,), qos="mid", state="SUSPENDED"):
            return [job(1, on=on, gpus=[0, 1], qos=qos), job(2, state=state, on=on, gpus=lent)]

        for bad in (loan(on="g1"), loan(lent=[0, 1]), loan(qos="low"), loan(state="RUNNING")):
            self.turns("GPU given twice", loan(), bad)

    def test_stranded_gpus(self):
        full = job(1, range(7), on="h1")
        self.turns("GPU stranded despite CoresPerGPU", [full, job(2, [7], on="h1", gpus=[0])],
                   [full, job(2, [7], on="h1")])  # fmt: skip

    def test_cores_for_each_free_gpu(self):
        def kept(cores, gpus):
            return [job(1, range(cores), on="k1", gpus=gpus, partition="kept")]

        self.turns("CoresPerGPU not kept", kept(4, []), kept(5, []))
        self.turns("CoresPerGPU not kept", kept(6, [0]), kept(7, [0]))

    def test_memory_for_each_free_gpu(self):
        def kept(memory, gpus=()):
            return [job(1, on="k1", memory=memory, gpus=gpus, partition="kept")]

        self.turns("MemoryPerGPU not kept", kept(4000), kept(4001))
        self.turns("MemoryPerGPU not kept", kept(6000, [0]), kept(6001, [0]))

    def test_shards(self):
        first = job(1, shards=(2, 0))
        self.turns("GPU given twice", [first, job(2, gpus=[1])], [first, job(2, gpus=[0])])
        self.turns("shard given twice", [first, job(2, shards=(1, 0)), job(3, shards=(2, 1))],
                   [first, job(2, shards=(2, 0))])  # fmt: skip

    def test_a_shared_gpu_is_busy_once(self):
        def kept(second_gpu):
            return [
                job(1, range(4), on="k1", shards=(1, 0), partition="kept"),
                job(2, range(4, 7), on="k1", shards=(1, second_gpu), partition="kept"),
            ]

        self.turns("CoresPerGPU not kept", kept(1), kept(0))

    def test_own_jobs(self):
        def own(number, limit, started=5):
            return job(number, comment=f"own:{limit}", started=started)

        name, bad = "--snug-own-jobs-per-node passed", [job(1, started=4), own(2, 1)]
        self.turns(name, [job(1, started=4), own(2, 2)], bad)
        self.turns(name, [job(1, started=4, user="irc"), own(2, 1)], bad)
        self.turns(name, [job(1, started=5), own(2, 1), job(3, started=6)], bad)
        self.turns(name, [job(1, started=4, switched=6), paused(3), own(2, 1)], bad)
        self.turns(name, [own(1, 1), own(2, 2)], [own(1, 2), own(2, 2), own(3, 2)])

    def test_enforce_binding(self):
        def bound(cpus, gpus, binds=True):
            return [job(1, cpus, on="g1", gpus=gpus, binds_gpus=binds)]

        self.turns("enforce-binding broken", bound([3, 4], [0, 1]), bound([2, 3], [0, 1]))
        self.turns("enforce-binding broken", bound([0], [1], binds=False), bound([0], [1]))

    def test_patience(self):
        def wide(started, tasks=8, **more):
            return [job(1, on="n1 n2", partition="patient", tasks=tasks, started=started, **more)]

        name = "Patience cut short"
        self.turns(name, wide(2), wide(1))
        self.turns(name, wide(0, tasks=9), wide(0))
        self.turns(name, wide(0, qos="mid"), wide(0))
        self.turns(name, wide(1, comment="patience:1"), wide(7, comment="patience:8"))

    def test_collateral(self):
        def preemption(second_victim, **more):
            return [
                job(1, [0, 1], qos="high", partition="bounded", comment="cores:2", started=1),
                paused(2, [0, 2, 3], preemptor=1),
                paused(3, second_victim, **{"preemptor": 1} | more),
            ]

        name, too_many = "MaxCollateral passed", preemption([1, 4])
        self.turns(name, preemption([1]), too_many)
        self.turns(name, preemption([0, 1], on="t1"), too_many)
        self.turns(name, preemption([1, 4], preemptor=9), too_many)
        self.turns(name, preemption([1, 4], switched=5), too_many)

    def test_number_of_gpus(self):
        self.turns("wrong number of GPUs", [job(1, gpus=[0, 1], comment="gpus:2")],
                   [job(1, gpus=[0], comment="gpus:2")])  # fmt: skip
        self.turns("wrong number of GPUs", [job(1, gpus=[0], comment="gpus:1")],
                   [job(1, gpus=[0, 1], comment="gpus:1")])  # fmt: skip
        self.turns("wrong number of GPUs", [job(1, comment="gpus:1", is_resized=True)],
                   [job(1, comment="gpus:1")])  # fmt: skip

    def test_memory(self):
        def on(node):
            return [job(1, on=node, memory=7000), paused(2, on=node, memory=2000)]

        self.turns("memory given twice", on("n1"), on("n3"))

    def test_licences(self):
        self.turns("licence given twice", [job(1, licences=2), paused(2, licences=1)],
                   [job(1, licences=2), paused(2, licences=2)])  # fmt: skip

    def test_cores_of_a_suspended_job(self):
        name = "suspended job's core taken without right"
        good = [job(1, [0], qos="mid"), paused(2, [0])]
        self.turns(name, good, [job(1, [0]), paused(2, [0])])
        self.turns(name, good, [job(1, [0], on="n5", qos="mid"), paused(2, [0], on="n5")])

    def test_caps(self):
        name, four = "JobsPerNode passed", [job(i) for i in range(4)]
        self.turns(name, [*four, paused(4)], [*four, job(4)])
        self.turns(name, [job(1, partition="single")], [job(1, partition="single"), job(2)])
        self.turns(name, [job(1, comment="cap:2"), job(2)], [job(1, comment="cap:1"), job(2)])

    def test_budgets(self):
        self.turns("SuspendMemory passed", [paused(1, memory=1000), paused(2, memory=1000)],
                   [paused(1, memory=1000), paused(2, memory=1001)])  # fmt: skip
        self.turns(
            "MaxSuspended passed", [paused(1, on="n4")], [paused(i, on="n4") for i in (1, 2)]
        )

    def test_spread(self):
        def wide(tasks, started):
            return job(tasks, on="n1 n2", partition="tight", tasks=tasks, started=started)

        self.turns("MaxSpread passed", [wide(9, 0), wide(8, 15)], [wide(8, 14)])

    def test_highest_qos(self):
        self.turns("highest QOS suspended", [paused(1, qos="mid")], [paused(1, qos="high")])


class Time(Case):
    def watch(self, seconds, jobs, processes=(), unreachable=()):
        history = checks.History(NODES)
        return [finding for _ in range(seconds + 1)
                for finding in history.check(jobs, processes, set(unreachable), 1)]  # fmt: skip

    def test_frozen(self):
        stopped = [Process(9, 1, "n3", is_stopped=True)]
        self.assert_finds(self.watch(30, [job(1)], stopped))
        self.assert_finds(self.watch(31, [job(1)], stopped, unreachable=["n3"]))
        self.assert_finds(self.watch(31, [job(1)], stopped), "frozen")
        self.assert_finds(self.watch(31, [], stopped), "frozen")

    def test_not_stopped(self):
        jobs = [paused(1, [0]), job(2, [0], qos="high")]
        self.assert_finds(self.watch(31, jobs, [Process(9, 1, "n3", is_stopped=True)]))
        self.assert_finds(self.watch(31, jobs, [Process(9, 1, "n3", False)]), "not stopped")

    def test_not_resumed(self):
        self.assert_finds(self.watch(31, [paused(1, [0]), job(2, [1], partition="single")]))
        self.assert_finds(self.watch(31, [paused(1, [0]), job(2, [1])]), "not resumed")

    def test_stuck(self):
        self.assert_finds(self.watch(91, [job(1, state="COMPLETED")]))
        self.assert_finds(self.watch(90, [job(1, state="PENDING")]))
        self.assert_finds(self.watch(91, [job(1, state="PENDING")]), "stuck")

    def test_guards(self):
        def replay(*jobs):
            history = checks.History(NODES)
            return [finding for one in jobs for finding in history.check([one], [], set(), 1)]

        self.assert_finds(replay(*(paused(1, switched=t) for t in (1, 1, 5, 9))))
        self.assert_finds(
            replay(*(paused(1, switched=t) for t in (1, 5, 9, 13))), "MaxSuspensions passed"
        )
        self.assert_finds(replay(job(1, switched=4), paused(1, switched=4)), "MinRunTime passed")


class End(Case):
    def test_outcomes(self):
        def outcome(*ends, **more):
            return checks.check_outcome(workload.Order("j", "array", "u", [], 2, 2, **more), ends)

        good, failed = job(1, state="COMPLETED"), job(2, state="NODE_FAIL")
        self.assert_finds(outcome(good, good))
        self.assert_finds(outcome(good, may_fail=True), "lost")
        self.assert_finds(outcome(good, failed), "failed")
        self.assert_finds(outcome(good, failed, may_fail=True))
        self.assert_finds(outcome(good, job(2, exit_code="97:0"), may_fail=True), "wrong host file")
        self.assert_finds(
            outcome(good, job(2, exit_code="96:0"), may_fail=True), "wrong result on a GPU"
        )

    def test_memory(self):
        self.assert_finds(checks.check_memory({1000: 900_000, 5000: 910_000}))
        self.assert_finds(
            checks.check_memory({1000: 900_000, 5000: 900_000 + 4000 * 32}), "memory grows"
        )

    def test_effort(self):
        busy = Counter({"suspensions": 1, "stopped processes": 1, "jobs": 8, "COMPLETED": 6})
        self.assert_finds(checks.check_effort(busy))
        for event in ("suspensions", "stopped processes", "COMPLETED"):
            self.assert_finds(checks.check_effort(busy - Counter([event])), "idle run")

    def test_effort_of_a_long_run(self):
        busy = Counter(["suspensions", "stopped processes", *checks.RARE_EVENTS])
        busy.update(jobs=10_000, COMPLETED=10_000)
        self.assert_finds(checks.check_effort(busy))
        for event in checks.RARE_EVENTS:
            self.assert_finds(checks.check_effort(busy - Counter([event])), "idle run")


class Logs(Case):
    def findings(self, *lines, plain=(), report=("none", ""), **evidence):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for path, text in (
                ("log/slurmctld.log", "".join(f"[12:00] {line}\n" for line in lines)),
                (f"reports/{report[0]}", report[1].replace("LIB", f"{folder}/snug/lib")),
                ("snug/lib/preempt_snug.so", ""),
            ):
                (folder / path).parent.mkdir(parents=True)
                (folder / path).write_text(text)
            shown = logs.Evidence({logs.kind_of(error) for error in plain}, **evidence)
            return [*logs.check_logs(folder, shown), *logs.check_reports(folder, shown)]

    def test_grave_errors(self):
        self.assert_finds(self.findings("snug: JobId=1 action=wait", "error: Connection refused"))
        for line in (
            "error: snug: internal error: JobId=1: the jobs of node n1 differ from a recount",
            "error: job overflow: could not find idle resources for JobId=4",
            "error: Semaphores still set after 30 seconds, can not save state",
            "error: make_node_idle: JobId=7 node n2 comp_job_cnt underflow",
            "error: _remove_accrue_time_internal: QOS mid accrue_cnt underflow",
            "error: oversubscribe for JobId=4",
            "fatal: out of memory",
        ):
            self.assert_finds(self.findings(line), "error logged")

    def test_plain_slurm_excuses_only_the_same_error(self):
        plain = ["error: f: JobId=1_2(3) node n1 comp_job_cnt underflow", "error: snug: no"]
        same, other = (f"error: f: JobId=7 node g2 {c}_job_cnt underflow" for c in ("comp", "run"))
        self.assert_finds(self.findings(same, plain=plain))
        self.assert_finds(self.findings(other, plain=plain), "error logged")
        self.assert_finds(self.findings("error: snug: no", plain=plain), "error logged")

    def test_twin(self):
        line = "error: Orphan StepId=4.0 reported on node n1"
        self.assert_finds(self.findings(line, plain=[line], has_twin=True))
        self.assert_finds(self.findings(line, has_twin=True), "not logged by plain Slurm")

    def test_memory_is_overallocated_only_where_it_is_lent(self):
        line = "error: node n3 memory is overallocated (9000) for JobId=4"
        self.assert_finds(self.findings(line, lending_nodes={"n3"}))
        self.assert_finds(self.findings(line, plain=[line], lending_nodes={"n2"}), "error logged")

    def test_a_host_file_of_a_job_that_is_gone(self):
        line = "error: snug: JobId=4 StepId=batch cannot get the hosts of job 4: "
        gone, away = line + "it is not running", line + "Unable to contact slurm controller"
        self.assert_finds(self.findings(gone, interrupted_jobs={4}))
        self.assert_finds(self.findings(gone, interrupted_jobs={5}), "error logged")
        self.assert_finds(self.findings(away, interrupted_jobs={4}), "error logged")

    def test_crashes(self):
        text, plain = f"ERROR: AddressSanitizer: {logs.NULL_NODE_LIST}", [logs.SCONTROL_CRASHES]
        self.assert_finds(self.findings(report=("scontrol.1", text), plain=plain))
        self.assert_finds(self.findings(report=("scontrol.1", text)), "sanitizer")
        for report in (("srun.1", text), ("scontrol.1", text + "#0 LIB/preempt_snug.so")):
            self.assert_finds(self.findings(report=report, plain=plain), "sanitizer")
        listing, shown = " ".join(LIST_JOBS), logs.Evidence(set(plain))
        self.assert_finds(logs.check_crashes([listing], shown))
        self.assert_finds(logs.check_crashes([listing], logs.Evidence()), "command crashed")
        self.assert_finds(logs.check_crashes(["sbatch"], shown), "command crashed")

    def test_races(self):
        def race(write, mutex):
            return "slurmctld.1", (
                "WARNING: ThreadSanitizer: data race\n  Read of size 8:\n    #0 (slurmctld+0x1)\n\n"
                f"  Previous write:\n    #0 ({write}+0x2)\n\n"
                f"  Mutex M1 created at:\n    #0 ({mutex}+0x3)\n\nSUMMARY"
            )

        self.assert_finds(self.findings(report=race("slurmctld", "preempt_snug.so")))
        self.assert_finds(self.findings(report=race("preempt_snug.so", "slurmctld")), "race")


class Reading(Case):
    def test_scontrol(self):
        line = (
            "JobId=7 ArrayJobId=4 ArrayTaskId=2 JobName=j3 UserId=irc(39) QOS=mid JobState=SUSPENDED"
            " Reason=None Restarts=1 BatchFlag=1 ExitCode=0:0 SubmitTime=10 StartTime=11 SuspendTime=14"
            " Partition=all NumNodes=3 NumTasks=9   Nodes=n[1-2] CPU_IDs=1-2,5 Mem=400 GRES=  "
            " Nodes=g1 CPU_IDs=0 Mem=100 GRES=gpu:2(IDX:0-1) Licenses=solver:2 Comment=cap:2"
            " GresEnforceBind=Yes SystemComment=[snug: for=8] [snug-state: v=1 run=1 for=9]"
        )
        alloc = Alloc(frozenset([1, 2, 5]), 400)
        allocs = {"n1": alloc, "n2": alloc, "g1": Alloc(frozenset([0]), 100, frozenset([0, 1]))}
        self.assertEqual(records.parse_jobs(line), [
            Job(7, "j3", "SUSPENDED", allocs, "2", "irc", "mid", comment="cap:2", tasks=9, licences=2,
                submitted=10, started=11, switched=14, array="4", restarts=1, binds_gpus=True,
                preemptor=9)
        ])  # fmt: skip

    def test_shards(self):
        for gres in "shard:2(IDX:1)", "shard:2(0/3,2/3)", "shard:2(-/3,2/3,0/3)":
            self.assertEqual(records.shards_in(gres), (2, 1))
        self.assertEqual(records.shards_in("gpu:2(IDX:0-1)"), (0, None))

    def test_kernel(self):
        folder = Path(f"/soak-{os.getpid()}")
        marks = {"SNUG_SANDBOX": str(folder), "SLURM_JOB_ID": "5", "SLURMD_NODENAME": "n1"}
        with subprocess.Popen(["sleep", "600"], env=os.environ | marks) as sleeper:
            try:
                for sent, is_stopped in ((signal.SIGCONT, False), (signal.SIGSTOP, True)):
                    sleeper.send_signal(sent)
                    expected = [Process(sleeper.pid, 5, "n1", is_stopped)]
                    wait_until(lambda: records.job_processes(folder) == expected, str(expected))
                self.assertEqual(records.job_processes(Path("/another")), [])
            finally:
                sleeper.kill()

    def test_a_seed_fixes_the_orders(self):
        def orders(seed):
            dice = Random(seed)
            return [workload.make_order("j", dice, ["u", "v"], True, False) for _ in range(500)]

        self.assertEqual(orders(1), orders(1))
        self.assertNotEqual(orders(1), orders(2))
        self.assertEqual({order.kind for order in orders(1)}, set(workload.KINDS))
        opening = (workload.make_order("j", Random(i), ["u"], True, True, True) for i in range(99))
        self.assertEqual({order.kind for order in opening}, set(workload.OPENING_KINDS))
