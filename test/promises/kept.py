# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: kept.py OLD NEW

Fails unless the file NEW says all that OLD says. Text may have gained lines, and words at the end
of a line. JSON may have gained fields, and its lists of sentences may differ.
"""
import json
import sys
from pathlib import Path
from typing import Any, Iterator

LISTS_OF_MESSAGES = (".explanation", ".findings")


def lost_lines(old: str, new: str) -> Iterator[str]:
    rest = [line.split() for line in new.splitlines()]
    for line in old.splitlines():
        words = line.split()
        places = (i for i, other in enumerate(rest) if other[: len(words)] == words)
        place = next(places, None) if words else -1
        if place is None:
            yield line
        else:
            rest = rest[place + 1 :]


def lost_values(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from lost_values(value, new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key}"
    elif isinstance(old, list) and isinstance(new, list) and path.endswith(LISTS_OF_MESSAGES):
        return
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, (value, other) in enumerate(zip(old, new)):
            yield from lost_values(value, other, f"{path}[{place}]")
    elif type(old) is not type(new) or old != new:
        yield f"{path}: {old!r}, which is now {new!r}"


def main() -> int:
    old, new = (Path(name).read_text() for name in sys.argv[1:3])
    if not old.strip():
        print("the old release said nothing, so there is nothing to compare", file=sys.stderr)
        return 1
    if old.startswith("{"):
        losses = list(lost_values(json.loads(old), json.loads(new), ""))
    else:
        losses = list(lost_lines(old, new))
    if losses:
        print(*(f"lost: {loss}" for loss in losses), "in:", new, sep="\n", file=sys.stderr)
    return 1 if losses else 0


if __name__ == "__main__":
    sys.exit(main())
