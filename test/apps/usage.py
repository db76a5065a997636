# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: usage.py faults|jobs [PATTERN]...

Runs those scripts in the sandbox, and judges their usage findings; see test/apps/usage.
"""

import dataclasses
import os
import re
import sys
from pathlib import Path

import jobs
import observe

# The CPU seconds after which a job is cancelled. Its start, which is serial, takes up to a third.
CPU_SECONDS = {"dask": 24, "torchrun": 20, "scikit-learn": 14}
USUAL_CPU_SECONDS = 6
# On two cores, these scripts in jobs/ leave one idle or have too many tasks.
WASTEFUL = {"gromacs-one-thread", "gromacs-openmp", "numpy-master-worker", "numpy-overcommit"}

# What a user does on reading each sentence: the advice, what it changes in the script, and to what.
CURES = [
    (r"Give (--snug-threads=\d+)", r"(#SBATCH .*)", r"\1 {}"),
    (r"=(\d+), or that count where the job sets", r"OMP_NUM_THREADS=\S+", "OMP_NUM_THREADS={}"),
    (r"Run at most (\d+) process", r"workers=.*", "workers={}"),
    (r"Start at most (\d+) task", r"\ntasks=.*", r"\ntasks={}"),
    (r"Ask for ([-nc \d]+),", r"(#SBATCH .*)", r"\1 {}"),
    (r"Give mpirun (--bind-to none)", r"--bind-to \w+", "{}"),
    (r"Leave out (--cpu-bind)", r" --cpu-bind=\S+", ""),
]


def findings_of(job: jobs.Job) -> dict[str, str]:
    """The advice in slurmd's log, by finding."""
    (log,) = Path(os.environ["SNUG_SANDBOX"], "log").glob("slurmd-*.log")
    known = log.stat().st_size
    observer = observe.Observer(frozenset())
    enough = CPU_SECONDS.get(job.name, USUAL_CPU_SECONDS) * os.sysconf("SC_CLK_TCK")
    is_cancelled = False

    def cancel_after_enough(folder: Path) -> None:
        nonlocal is_cancelled
        observer.look(folder)
        if not is_cancelled and sum(observer.ticks.values()) >= enough:
            jobs.slurm("scancel", "--name=job.sh")
            is_cancelled = True

    reporting = dataclasses.replace(job, text=job.text.replace("#SBATCH", "#SBATCH --snug-report"))
    two_cores = int(jobs.slurm("hwloc-calc", "--number-of", "pu", "core:0-1"))
    output = jobs.run(reporting, two_cores, cancel_after_enough).output
    figures = re.findall("StepId=.* used=.*", output)
    if not is_cancelled or not figures:
        sys.exit(f"{job.name} was not measured:\n{output}")
    print(*(f"# {line}" for line in figures), sep="\n")
    lines = log.read_bytes()[known:].decode(errors="replace")
    return dict(re.findall(r'action=usage .* finding=(\S+) .* reason="(.*)"', lines))


def follow(advice: str, job: jobs.Job) -> jobs.Job:
    text = job.text
    for sentence, old, new in CURES:
        if said := re.search(sentence, advice):
            text = re.sub(old, new.format(said[1]), text)
    return dataclasses.replace(job, text=text)


def expect(name: str, job: jobs.Job, expected: list[str]) -> tuple[bool, str]:
    found = findings_of(job)
    is_right = list(found) == expected
    advice = " ".join(found.values())
    print("ok" if is_right else "not ok", f"- {name}: {advice or 'no finding'}", flush=True)
    return is_right, advice


def main() -> None:
    folder, *patterns = sys.argv[1:]
    results = []
    for job in jobs.find_jobs(patterns, folder):
        if not job.is_installed or (folder == "jobs" and job.name in WASTEFUL):
            continue
        expected = re.findall(r"^# Finding: (\S+)", job.text, re.MULTILINE)
        is_right, advice = expect(job.name, job, expected)
        results.append(is_right)
        if expected and is_right:
            results.append(expect(f"{job.name} as advised", follow(advice, job), [])[0])
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
