# SPDX-License-Identifier: GPL-2.0-or-later
"""The sandbox that a soak runs in, and commands in it as one user or another."""

import os
import pwd
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import policy
import records

TOOLS = Path(__file__).resolve().parents[2] / "tools"
PATIENCE_SECONDS = 120
# Accounts without privileges that every Debian has. Only root can act as them.
USERS = ["nobody", "games", "news", "irc"] if os.geteuid() == 0 else [pwd.getpwuid(os.geteuid())[0]]


class Breakdown(Exception):
    """The soak cannot go on."""


def comes_true(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def wait_until(condition: Callable[[], object], what: str) -> None:
    if not comes_true(condition, PATIENCE_SECONDS):
        raise Breakdown(f"gave up waiting until {what}")


class Cluster:
    def __init__(self, nodes: dict[str, policy.Node]) -> None:
        self.nodes = nodes
        self.folder = Path(tempfile.mkdtemp(prefix="snug-soak."))
        self.environment = os.environ | {
            "SNUG_AUDIT": "1",
            "SNUG_PATIENCE": str(PATIENCE_SECONDS),
            # malloc counts the blocks in a thread's cache as in use.
            "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
        }

    def start(self, options: list[str]) -> None:
        with tempfile.TemporaryDirectory() as files:
            Path(files, "snug.conf").write_text(policy.snug_conf(self.nodes, "balanced"))
            gpu_nodes = ",".join(n.name for n in self.nodes.values() if "gpu" in n.hardware)
            Path(files, "gres.conf").write_text(
                f"NodeName={gpu_nodes} Name=gpu File=/dev/null Cores=0-3\n"
                f"NodeName={gpu_nodes} Name=gpu File=/dev/zero Cores=4-7\n"
            )
            self.sandbox(
                "start", "--accounting", "--backup", *options,
                *(f"--file={file}" for file in Path(files).iterdir()),
                *(f"--conf={line}" for line in policy.slurm_settings(self.nodes)),
                *(f"--nodes={n.name} {n.hardware} RealMemory={policy.NODE_MEMORY}"
                  for n in self.nodes.values()),
            )  # fmt: skip
        self.sandbox("stop-daemon", "backup")  # until a fault needs it
        listing = self.sandbox("run", "env", "-0")
        self.environment = dict(entry.partition("=")[::2] for entry in listing.split("\0") if entry)
        self.environment["SLURM_TIME_FORMAT"] = "%s"
        if os.geteuid() == 0:
            self.require("sacctmgr", "-i", "add", "user", ",".join(USERS), "account=root")
        self.require("bash", "-c", 'source "$0/common.sh"; source "$0/jobs.sh"; add_qos_levels',
                     str(TOOLS / "lib"))  # fmt: skip

    def sandbox(self, *arguments: str) -> str:
        return self.require(str(TOOLS / "sandbox"), f"--dir={self.folder}", *arguments)

    def spawn(self, command: list[str], user: str | None, output: int) -> "subprocess.Popen[str]":
        account = pwd.getpwnam(user) if user and os.geteuid() == 0 else None
        return subprocess.Popen(
            command,
            env=self.environment,
            cwd=self.folder / "work" if user else "/",
            user=account.pw_uid if account else None,
            group=account.pw_gid if account else None,
            extra_groups=[] if account else None,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            text=True,
        )

    def run(self, *command: str, user: str | None = None) -> "subprocess.CompletedProcess[str]":
        with self.spawn(list(command), user, subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(timeout=3 * PATIENCE_SECONDS)
            except subprocess.TimeoutExpired as timeout:
                process.kill()
                raise Breakdown(str(timeout)) from timeout
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def require(self, *command: str) -> str:
        result = self.run(*command)
        if result.returncode:
            raise Breakdown(f"{' '.join(command)[:200]} failed:\n{result.stderr}")
        return result.stdout

    def jobs(self) -> list[records.Job] | None:
        """None while no controller answers."""
        result = self.run("scontrol", "--details", "--oneliner", "show", "job")
        return None if result.returncode else records.parse_jobs(result.stdout)

    def accounted_jobs(self) -> list[records.Job]:
        return records.parse_accounted(
            self.require("sacct", "--allusers", "--allocations", "--duplicates", "--noheader",
                         "--parsable2", "--starttime=now-7days", f"--format={records.SACCT_FORMAT}")
        )  # fmt: skip

    def restart_with_heap_gauge(self) -> None:
        gauge = self.folder / "snug/heap_gauge.so"
        source = TOOLS.parent / "test/live/heap_gauge.c"
        self.require("cc", "-shared", "-fPIC", "-pthread", "-o", str(gauge), str(source))
        self.sandbox("stop-daemon", "slurmctld")
        self.require("env", f"SNUG_PRELOAD={gauge}", f"HEAP_GAUGE={self.folder}/log/heap",
                     str(TOOLS / "sandbox"), "start-daemon", "slurmctld")  # fmt: skip

    def least_heap(self, seconds: int) -> int:
        """A request that is being answered adds to a reading."""
        return min(map(int, (self.folder / "log/heap").read_text().split()[-seconds:]))

    def times_logged(self, text: str, daemon: str) -> int:
        return (self.folder / f"log/{daemon}.log").read_bytes().count(text.encode())

    def keep_logs(self) -> Path:
        kept = self.folder.with_name(f"{self.folder.name}.logs")
        for part in ("log", "reports", "work"):
            if (self.folder / part).exists():
                shutil.copytree(self.folder / part, kept / part)
        return kept
