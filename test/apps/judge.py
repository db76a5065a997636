# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: judge.py PLAIN SNUG  Compares two outputs of record.py, and fails if snug did worse."""

import collections
import json
import math
import re
import sys
from pathlib import Path
from typing import Any

Run = dict[str, Any]


def results(run: Run) -> list[str]:
    """torchrun puts the rank before each line."""
    return sorted(re.findall(r"^(?:\[\w+\]:)?(result .*)", run["output"], re.MULTILINE))


def crowding_fault(plain: Run, snug: Run) -> str | None:
    """What surely held with snug is set against the most that was seen without it."""
    allowed, seen, cores = dict(plain["at_most"]), snug["surely"], snug["cores"]
    # Cores taken from another job are not owed to this one.
    if allowed["trespasses"]:
        allowed["per_core"] = max(allowed["per_core"], math.ceil(allowed["threads"] / cores))
        allowed["ranks_share"] |= allowed["ranks"] > cores
    if seen["per_core"] > max(1, allowed["per_core"]):
        return f"{seen['per_core']:.3g} busy threads on a core, against {allowed['per_core']:.3g}"
    if seen["ranks_share"] and not allowed["ranks_share"]:
        return "two ranks share a core"
    return None


def fault(plain: Run, snug: Run) -> str | None:
    if snug["status"] != 0:
        return f"exit status {snug['status']}, against {plain['status']}"
    if not results(snug):
        return "no result"
    if not snug["at_most"]["threads"]:
        return "no busy thread was seen"
    if snug["surely"]["trespasses"] and not snug["is_uncontained"]:
        return "it runs on another job's cores"
    if plain["status"] != 0:
        return None
    if results(snug) != results(plain):
        return f"{results(snug)}, against {results(plain)}"
    return crowding_fault(plain, snug)


def judge(plain: Run, snug: Run) -> tuple[str, str]:
    """Gives the verdict and its line."""
    name = snug["name"]
    if snug["status"] is None:
        return "skipped", f"ok - {name} # skip: not installed"
    if snug["may_fail"] and plain["status"] != 0 and snug["status"] != 0:
        return "skipped", f"ok - {name} # skip: it fails on plain Slurm too"
    if found := fault(plain, snug):
        tail = "".join(f"\n#   {line}" for line in snug["output"].splitlines()[-12:])
        return "failed", f"not ok - {name}: {found}{tail}"
    notes = [
        f"{snug['surely']['per_core']:.3g} threads a core",
        f"plain {plain['surely']['per_core']:.3g}" if plain["status"] == 0 else "plain fails",
    ]
    if plain["surely"]["trespasses"]:
        notes.append(
            "both leave the job" if snug["surely"]["trespasses"] else "plain leaves the job"
        )
    return "passed", f"ok - {name}: {', '.join(notes)}"


def main() -> int:
    plain, snug = (map(json.loads, Path(name).read_text().splitlines()) for name in sys.argv[1:])
    counts: collections.Counter[str] = collections.Counter()
    for pair in zip(plain, snug, strict=True):
        verdict, line = judge(*pair)
        counts[verdict] += 1
        print(line)
    print(", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))
    return 0 if counts["passed"] and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
