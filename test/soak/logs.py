# SPDX-License-Identifier: GPL-2.0-or-later
"""Findings in the daemons' logs and the sanitizers' reports."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import policy
from checks import Finding
from cluster import LIST_JOBS

ERROR = re.compile(r"(error|fatal): .*")
SNUGS_ERROR = re.compile(r"error: +(spank: )?snug")
# A daemon that gives up, a controller that leaves without its state, or a count that is wrong.
GRAVE_ERROR = re.compile(
    r"fatal:|[Cc]an not save state|overflow|underflow|mis-?count|under-?allocated"
    r"|oversubscribe|sync loop"
)
OVERALLOCATED = re.compile(r"node (\S+) memory is (already )?overallocated")
JOB_IS_GONE = re.compile(
    r"cannot get the hosts of job (\d+): (it is not running|Invalid job id|.* does not know it)"
)
NULL_NODE_LIST = "SEGV on unknown address 0x000000000008 "
SCONTROL_CRASHES = "scontrol crashes if the controller goes away between its two requests"


@dataclass
class Evidence:
    """What else this run has shown. An error passes only on such grounds."""

    of_plain_slurm: set[str] = field(default_factory=set)  # kinds of error
    has_twin: bool = False  # then plain Slurm has had the chance to log every kind
    interrupted_jobs: set[int] = field(default_factory=set)
    lending_nodes: set[str] = field(default_factory=set)  # under LendMemory=yes


def kind_of(error: str) -> str:
    """Without what differs from one time to the next: ids, nodes, paths, users and QOS."""
    levels = "|".join(policy.QOS_LEVELS)
    error = re.sub(r"\b(REQUEST|RESPONSE|MESSAGE|SRUN)_[A-Z_]+|(?<=in state )[A-Z]+", "_", error)
    return re.sub(rf"\S*[\d/]\S*|(?<=QOS )({levels})", "_", error).strip()


def errors_in(folder: Path) -> Iterator[tuple[str, str]]:
    """Each with the name of its log."""
    for log in sorted(folder.glob("log/*.log")):
        for match in ERROR.finditer(log.read_text(errors="replace")):
            yield log.name, match[0]


def kinds_in(folder: Path) -> Counter[str]:
    return Counter(kind_of(error) for _, error in errors_in(folder))


def is_true_warning(error: str, evidence: Evidence) -> bool:
    """One line of snug's tells of what others have done, and must be borne out by the run."""
    gone = JOB_IS_GONE.search(error)
    return bool(gone and int(gone[1]) in evidence.interrupted_jobs)


def check_error(log: str, error: str, evidence: Evidence) -> Iterator[Finding]:
    if SNUGS_ERROR.match(error):
        if not is_true_warning(error, evidence):
            yield Finding("error logged", f"{log}: {error}")
    elif overallocated := OVERALLOCATED.search(error):
        if overallocated[1] not in evidence.lending_nodes:
            yield Finding("error logged", f"{log}: {error}")
    elif kind_of(error) not in evidence.of_plain_slurm:
        if GRAVE_ERROR.search(error):
            yield Finding("error logged", f"{log}: {error}")
        elif evidence.has_twin:
            yield Finding("not logged by plain Slurm", kind_of(error))


def check_race(name: str, report: str, plugins: Path) -> Iterator[Finding]:
    """Slurm has races of its own, so one counts if a plugin of ours is under either access."""
    accesses = [
        paragraph
        for paragraph in report.split("\n\n")
        if not re.match(r" *(Location|Mutex|Thread|As if)", paragraph)
    ]
    if any(f"{plugin.name}+" in part for plugin in plugins.glob("*.so") for part in accesses):
        yield Finding("race", f"{name}:\n{report[:3000]}")


def check_report(name: str, text: str, plugins: Path, evidence: Evidence) -> Iterator[Finding]:
    """Slurm has leaks of its own, so a leak counts if its stack passes through a plugin of ours."""
    if name.startswith("scontrol.") and NULL_NODE_LIST in text and f"{plugins}/" not in text:
        if SCONTROL_CRASHES in evidence.of_plain_slurm:
            return
    if re.search(r"ERROR: (Address|Thread)Sanitizer|Sanitizer has encountered a fatal error", text):
        yield Finding("sanitizer", f"{name}:\n{text[:3000]}")
    for report in re.findall(r"WARNING: ThreadSanitizer:.*?(?=SUMMARY|\Z)", text, re.DOTALL):
        yield from check_race(name, report, plugins)
    for paragraph in text.split("\n\n"):
        if re.match(r"(Direct|Indirect) leak", paragraph) and f"{plugins}/" in paragraph:
            yield Finding("leak", f"{name}:\n{paragraph}")


def check_crashes(commands: list[str], evidence: Evidence) -> Iterator[Finding]:
    for command in commands:
        if command != " ".join(LIST_JOBS) or SCONTROL_CRASHES not in evidence.of_plain_slurm:
            yield Finding("command crashed", command)


def check_logs(folder: Path, evidence: Evidence) -> Iterator[Finding]:
    for log, error in errors_in(folder):
        yield from check_error(log, error, evidence)


def check_reports(folder: Path, evidence: Evidence | None = None) -> Iterator[Finding]:
    for report in sorted(folder.glob("reports/*")):
        text = report.read_text(errors="replace")
        yield from check_report(report.name, text, folder / "snug/lib", evidence or Evidence())
