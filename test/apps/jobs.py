# SPDX-License-Identifier: GPL-2.0-or-later
"""The job scripts, and running one in the sandbox that the environment leads to."""

import contextlib
import dataclasses
import fnmatch
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODULES = Path(os.environ["APPS_BUILD"]) / "modules"
PATIENCE = int(os.environ.get("SNUG_PATIENCE", "240"))

# Runs around each script. The clock is read inside the job, to leave scheduling out of the time.
BEFORE = "set -e; began=$EPOCHREALTIME; trap 'echo $? $began $EPOCHREALTIME >ended' EXIT"


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    text: str
    module: str

    @property
    def is_exclusive(self) -> bool:
        return "--exclusive" in self.text

    @property
    def may_fail(self) -> bool:
        return "# Plain Slurm may fail" in self.text

    @property
    def is_installed(self) -> bool:
        return (MODULES / self.module).exists()


@dataclasses.dataclass(frozen=True)
class Ending:
    status: int
    seconds: float
    output: str


def find_jobs(patterns: list[str], folder: str = "jobs") -> list[Job]:
    """A script with a line of modules counts once for each. The others have Open MPI 4."""
    jobs = []
    for path in sorted((HERE / folder).glob("*.sh")):
        text = path.read_text()
        modules = re.search(r"^# Modules: (.*)", text, re.MULTILINE)
        if modules:
            jobs += [Job(f"{path.stem}/{name}", text, name) for name in modules[1].split()]
        else:
            jobs.append(Job(path.stem, text, "openmpi4"))
    return [job for job in jobs if any(fnmatch.fnmatch(job.name, p) for p in patterns or ["*"])]


def slurm(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)


def end(job_id: str) -> None:
    slurm("scancel", "--quiet", job_id)
    wait_until(lambda: job_id not in slurm("squeue", "-h", "-o%A").split(), f"job {job_id} to go")


def fill_in(job: Job, cpus: int) -> str:
    """Sizes the script for so many CPUs. FEW is a count that Slurm cannot match to the hardware."""
    tasks = min(2, cpus)
    sizes = {"CPUS": cpus, "TWO": tasks, "HALF": cpus // tasks, "FEW": min(3, cpus)}
    lines = re.sub(r"@(\w+)@", lambda match: str(sizes[match[1]]), job.text).splitlines()
    lines.insert(next(i for i, line in enumerate(lines) if not line.startswith("#")), BEFORE)
    return "\n".join(lines) + "\n"


def environment(job: Job, folder: Path) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not re.search("_THREADS$|^OMP_", k)}
    return kept | {
        "PATH": f"{MODULES / job.module}:{HERE / 'programs'}:{os.environ['PATH']}",
        "INPUTS": str(HERE / "programs"),
        "TMPDIR": str(folder),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
        "UCX_TLS": "self,sm",
    }


def run(job: Job, cpus: int, watch: Callable[[Path], None] = lambda folder: None) -> Ending:
    """`watch` is called again and again with the job's folder, until the job ends."""
    folder = Path(tempfile.mkdtemp(dir=Path(os.environ["SNUG_SANDBOX"]) / "work"))
    (folder / "job.sh").write_text(fill_in(job, cpus))
    ended = folder / "ended"
    job_id = subprocess.check_output(
        ["sbatch", "--parsable", "--nodes=1", "--output=output", "job.sh"],
        cwd=folder,
        env=environment(job, folder),
        text=True,
    ).strip()

    def has_ended() -> bool:
        watch(folder)
        return ended.exists() and ended.read_text().endswith("\n")

    try:
        wait_until(has_ended, job.name)
        status, began, now = ended.read_text().split()
    except TimeoutError:
        status, began, now = "124", "0", str(PATIENCE)
    end(job_id)
    output = (folder / "output").read_text(errors="replace")
    return Ending(int(status), float(now) - float(began), output)


@contextlib.contextmanager
def neighbour(cpus: int) -> Iterator[set[int]]:
    """Another job, which holds the node's first CPUs. Yields those, as the kernel numbers them."""
    pid = Path(tempfile.mkdtemp(dir=Path(os.environ["SNUG_SANDBOX"]) / "work")) / "pid"
    job_id = slurm(
        "sbatch",
        "--parsable",
        f"--cpus-per-task={cpus}",
        "--distribution=block:block",
        "--output=/dev/null",
        f"--wrap=echo $$ >{pid}; exec sleep infinity",
    )
    try:
        wait_until(lambda: pid.exists() and pid.read_text().endswith("\n"), "the other job")
        yield os.sched_getaffinity(int(pid.read_text()))
    finally:
        end(job_id)
