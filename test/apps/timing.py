# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: timing.py --list [PATTERN]... | timing.py JOB

Lists the installed jobs, or prints the microseconds that one takes on the sandbox's whole node.
"""

import os
import sys

import jobs


def main() -> None:
    if sys.argv[1] == "--list":
        print(*(job.name for job in jobs.find_jobs(sys.argv[2:]) if job.is_installed), sep="\n")
        return
    (job,) = jobs.find_jobs(sys.argv[1:])
    ending = jobs.run(job, len(os.sched_getaffinity(0)))
    if ending.status != 0:
        sys.exit(f"{job.name} ended with status {ending.status}")
    print(round(ending.seconds * 1e6))


if __name__ == "__main__":
    main()
