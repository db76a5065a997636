# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs Slurm's own tests without and with snug. `slurm-testsuite` has the options."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from cluster import Breakdown, Cluster, running_cluster, wait_for
from intended import INTENDED_IN_SLURM_TESTSUITE
from sites import SITES, Node, Site

# The suite numbers its tests by command. That of Slurm 22.05 has its Python tests in folders.
TESTS = re.compile(
    r"expect/test(1|2|3|15|17)\.\d+"
    r"|python/tests/test_(103|105|108|116)_\d+\.py"
    r"|python/tests/commands/(salloc|sbatch|scontrol|srun)/test_.*\.py"
)
CHANGE_CPU_FREQUENCY = {"test1.75", "test1.76"}  # of the real machine
TIME_LIMIT_SECONDS = 600
NODES = [Node(f"n{number}", 2, 4, 1, 8000, "small") for number in range(1, 7)]
SETTINGS = ["SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1"]


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    subtests_passed: int

    def is_worse_than(self, other: "Result") -> bool:
        """A test that fails either way must still pass as many of its subtests."""
        if self.verdict is Verdict.PASSED:
            return False
        return other.verdict is Verdict.PASSED or self.subtests_passed < other.subtests_passed


def find_tests(source: Path) -> dict[str, Path]:
    """By name, which for a test in a command's folder includes that folder."""
    suite = source / "testsuite"
    return {
        re.sub(r"^(expect|python/tests(/commands)?)/", "", name): suite / name
        for name in sorted(str(path.relative_to(suite)) for path in suite.rglob("test*"))
        if TESTS.fullmatch(name) and Path(name).name not in CHANGE_CPU_FREQUENCY
    }


def suite_environment(source: Path, cluster: Cluster) -> dict[str, str]:
    prefix = Path(shutil.which("sbatch") or "sbatch").parents[1]
    conf, local = cluster.folder / "etc/testsuite.conf", cluster.folder / "etc/globals.local"
    conf.write_text(
        f"SlurmSourceDir={source}\nSlurmBuildDir={source}\n"
        f"SlurmInstallDir={prefix}\nSlurmConfigDir={cluster.folder}/etc\n"
    )
    # With pkill, a test would end every srun of this user, in any sandbox or none.
    local.write_text(
        f"set bin_pkill false\nset bin_sudo false\nset testsuite_shared_dir {cluster.folder}/work\n"
    )
    environment = cluster.environment | {
        "SLURM_TESTSUITE_CONF": str(conf),
        "SLURM_LOCAL_GLOBALS_FILE": str(local),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TERM": "dumb",
    }
    del environment["SLURM_TIME_FORMAT"]
    return environment


def read_result(test: Path, status: int, output: str) -> Result:
    if test.suffix == ".py":
        passed = re.findall(r"^=.* (\d+) passed", output, flags=re.MULTILINE)
        has_failed = status not in (0, 5)  # 5: the whole file was skipped
    else:
        passed = re.findall(r"Subtests passed *: *(\d+)", output) or ["1"] * (status == 0)
        has_failed = status not in (0, 255)  # 255: at least one subtest was skipped
    subtests = int(passed[-1]) if passed else 0
    verdict = Verdict.FAILED if has_failed else Verdict.PASSED if subtests else Verdict.SKIPPED
    return Result(verdict, subtests)


@dataclass(frozen=True)
class Suite:
    source: Path
    logs: Path
    site: Site
    tests: dict[str, Path]

    def run_test(self, name: str, cluster: Cluster, side: str) -> Result:
        test = self.tests[name]
        log = self.logs / side / f"{name}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        # The expect tests write beside themselves, and find their library there.
        folder = cluster.folder / "work/expect"
        if not folder.exists():
            shutil.copytree(self.source / "testsuite/expect", folder)
        command = ["expect", f"./{test.name}"]
        if test.suffix == ".py":
            folder = self.source / "testsuite/python"
            temporary = cluster.folder / "work/pytest"
            command = ["pytest-3", "-s", "-pno:cacheprovider", f"--basetemp={temporary}", str(test)]
        with log.open("w") as output, subprocess.Popen(
            command, cwd=folder, env=suite_environment(self.source, cluster), stdin=subprocess.PIPE,
            stdout=output, stderr=output, start_new_session=True,
        ) as process:  # fmt: skip
            with suppress(subprocess.TimeoutExpired):
                process.wait(TIME_LIMIT_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        return read_result(test, process.returncode, log.read_text(errors="replace"))

    def work_through(self, queue: deque[str], side: str, results: dict[str, Result]) -> None:
        """A sandbox serves until a test fails or leaves it changed."""
        while queue:
            with running_cluster(self.site, with_snug=side == "snug") as cluster:
                as_new = configuration_of(cluster)
                with suppress(IndexError, Breakdown):
                    while True:
                        name = queue.popleft()
                        results[name] = self.run_test(name, cluster, side)
                        print(f"{side:5} {results[name].verdict.value:7} {name}\n", end="")
                        cluster.require("scancel", "--me")
                        wait_for(cluster.queue, lambda jobs: not jobs, "the jobs to end")
                        if (
                            results[name].verdict is Verdict.FAILED
                            or configuration_of(cluster) != as_new
                        ):
                            break
                if errors := cluster.errors_of_snug():
                    raise Breakdown("snug has logged errors:\n" + "\n".join(errors[:10]))

    def run(self, names: list[str], sides: list[str], sandboxes: int) -> list[dict[str, Result]]:
        """The results on each side, for which so many sandboxes run."""
        queues = [deque(names) for _ in sides]
        results: list[dict[str, Result]] = [{} for _ in sides]
        with ThreadPoolExecutor(len(sides) * sandboxes) as threads:
            workers = [
                threads.submit(self.work_through, *work)
                for work in zip(queues, sides, results)
                for _ in names[:sandboxes]
            ]
            try:
                for worker in as_completed(workers):
                    worker.result()
            finally:
                for queue in queues:
                    queue.clear()
        return results


def configuration_of(cluster: Cluster) -> list[str]:
    shown = [cluster.require("scontrol", "show", what) for what in ("partitions", "reservations")]
    nodes = cluster.require("sinfo", "--Node", "--Format=NodeList,StateLong,Features,Weight")
    return [*shown, nodes, (cluster.folder / "etc/slurm.conf").read_text()]


def compare(suite: Suite, names: list[str], sandboxes: int) -> bool:
    plain, snug = suite.run(names, ["plain", "snug"], sandboxes)
    # Many of these tests sleep for a fixed time, and so can fail on a busy machine.
    doubtful = sorted(name for name in snug if snug[name].is_worse_than(plain[name]))
    snug |= suite.run(doubtful, ["snug"], 1)[0]

    for side, results in ("plain", plain), ("snug", snug):
        counts = Counter(result.verdict for result in results.values())
        figures = ", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict)
        print(f"{side}: {len(results)} tests; {figures}")
    only_plain = [name for name in doubtful if snug[name].is_worse_than(plain[name])]
    for name in doubtful:
        if name in only_plain:
            reason = INTENDED_IN_SLURM_TESTSUITE.get(name, "NOT INTENDED")
            print(f"passes only plain: {name}: {reason}")
        else:
            print(f"as good as plain at the second try: {name}")
    has_tested = any(result.subtests_passed for result in plain.values())
    return has_tested and INTENDED_IN_SLURM_TESTSUITE.keys() >= set(only_plain)


def main() -> None:
    parser = argparse.ArgumentParser(prog="test/differential/slurm-testsuite")
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--logs", type=Path, required=True)
    parser.add_argument("--sandboxes", type=int, choices=range(1, 65), default=6, metavar="N")
    parser.add_argument("--bound", action="store_true")
    parser.add_argument("tests", nargs="*")
    options = parser.parse_args()

    tests = find_tests(options.source)
    if unknown := set(options.tests) - tests.keys():
        parser.error(f"no such test: {', '.join(sorted(unknown))}")
    site = SITES["bound"] if options.bound else Site(NODES)
    site = replace(site, settings=site.settings + SETTINGS, has_accounting=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandboxes are stopped
    try:
        suite = Suite(options.source, options.logs, site, tests)
        sys.exit(not compare(suite, options.tests or list(tests), options.sandboxes))
    except Breakdown as breakdown:
        sys.exit(f"slurm-testsuite: {breakdown}")


if __name__ == "__main__":
    main()
