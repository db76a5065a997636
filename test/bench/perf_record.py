# SPDX-License-Identifier: GPL-2.0-or-later
"""Samples a running process with perf."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def perf_record(pid: int, output: Path) -> Iterator[None]:
    """The body begins once perf has said that it samples."""
    command = ["perf", "record", "--quiet", "-g", f"--pid={pid}", f"--output={output}"]
    command += ["--delay=-1", "--control=fd:0,1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as perf:
        try:
            assert perf.stdin and perf.stdout
            perf.stdin.write(b"enable\n")
            perf.stdin.flush()
            if not perf.stdout.readline():
                raise RuntimeError("perf cannot record the controller")
            yield
        finally:
            perf.send_signal(signal.SIGINT)
            perf.wait()
