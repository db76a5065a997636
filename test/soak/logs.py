# SPDX-License-Identifier: GPL-2.0-or-later
"""Findings in the daemons' logs and the sanitizers' reports."""

import re
from collections.abc import Iterator
from pathlib import Path

from checks import Finding

# An error of snug's, cons_tres finding its counts wrong, or a controller leaving without its state.
NULL_NODE_LIST = "SEGV on unknown address 0x000000000008 "
BAD_LINE = re.compile(
    r"fatal:|error: +(spank: )?snug|[Cc]an not save state"
    # slurmctld's counts of completing and of ageing jobs slip at times; snug writes neither.
    r"|error:(?!.*(comp_job|accrue)_cnt).*(overflow|underflow|mis-?count|under-?allocated)"
)


def check_log(name: str, text: str) -> Iterator[Finding]:
    for line in text.splitlines():
        # That fails the job, which is a finding unless a controller went away under it.
        # Slurm drains a node for a job that a killed controller has started twice.
        is_expected = "cannot get the hosts of job" in line or "reads as drained" in line
        if BAD_LINE.search(line) and not is_expected:
            yield Finding("error logged", f"{name}: {line}")


def check_report(name: str, text: str, plugins: Path) -> Iterator[Finding]:
    """Slurm has leaks of its own, so a leak counts if its stack passes through a plugin of ours."""
    # `scontrol --details show job` also asks for the nodes, and reads a null answer if the
    # controller has gone meanwhile.
    if name.startswith("scontrol.") and NULL_NODE_LIST in text and f"{plugins}/" not in text:
        return
    if re.search(r"ERROR: AddressSanitizer|Sanitizer has encountered a fatal error", text):
        yield Finding("sanitizer", f"{name}:\n{text[:3000]}")
    for paragraph in text.split("\n\n"):
        if re.match(r"(Direct|Indirect) leak", paragraph) and f"{plugins}/" in paragraph:
            yield Finding("leak", f"{name}:\n{paragraph}")


def check_sandbox(folder: Path) -> Iterator[Finding]:
    for log in sorted(folder.glob("log/*.log")):
        yield from check_log(log.name, log.read_text(errors="replace"))
    yield from check_reports(folder)


def check_reports(folder: Path) -> Iterator[Finding]:
    for report in sorted(folder.glob("reports/*")):
        yield from check_report(
            report.name, report.read_text(errors="replace"), folder / "snug/lib"
        )
