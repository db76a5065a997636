# SPDX-License-Identifier: GPL-2.0-or-later
"""The sandbox that a soak runs in, and commands in it as one user or another."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import policy
import records

TOOLS = Path(__file__).resolve().parents[2] / "tools"
PATIENCE_SECONDS = 120
LIST_JOBS = ("scontrol", "--details", "--oneliner", "show", "job")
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
    def __init__(self, nodes: dict[str, policy.Node], has_snug: bool) -> None:
        self.nodes, self.has_snug = nodes, has_snug
        self.crashes: list[str] = []  # the commands that a fault of their own has ended
        self.folder = Path(tempfile.mkdtemp(prefix="snug-soak."))
        self.environment = os.environ | {
            "SNUG_AUDIT": "1",
            "SNUG_STAND_IN_GPUS": f"{self.folder}/gpus",
            "SNUG_PATIENCE": str(PATIENCE_SECONDS),
            # malloc counts the blocks in a thread's cache as in use.
            "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
            # Each step probes the hardware, and these probes are a large part of a short job's cost.
            "HWLOC_COMPONENTS": "-x86",
            "HWLOC_PLUGINS_PATH": "/nonexistent",
        }

    def start(self, settings: list[str], files: dict[str, str], options: list[str]) -> None:
        with tempfile.TemporaryDirectory() as drafts:
            for name, text in files.items():
                Path(drafts, name).write_text(text)
            self.sandbox(
                "start", "--accounting", *options,
                "--plugins=job_submit,select,spank,preempt" if self.has_snug else "--plain",
                *(f"--file={drafts}/{name}" for name in files),
                *(f"--conf={line}" for line in settings),
                *(f"--nodes={n.name} {n.hardware} RealMemory={policy.NODE_MEMORY}"
                  for n in self.nodes.values()),
            )  # fmt: skip
        listing = self.sandbox("run", "env", "-0")
        self.environment = dict(entry.partition("=")[::2] for entry in listing.split("\0") if entry)
        self.environment["SLURM_TIME_FORMAT"] = "%s"
        self.install_gpu_job()
        if os.geteuid() == 0:
            self.require("sacctmgr", "-i", "add", "user", ",".join(USERS), "account=root")
        self.require("bash", "-c", 'source "$0/common.sh"; source "$0/jobs.sh"; add_qos_levels',
                     str(TOOLS / "lib"))  # fmt: skip

    def stop(self) -> None:
        if (self.folder / "log").exists():
            self.sandbox("stop")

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
        if -process.returncode in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL):
            self.crashes.append(" ".join(command))
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def require(self, *command: str) -> str:
        result = self.run(*command)
        if result.returncode:
            raise Breakdown(f"{' '.join(command)[:200]} failed:\n{result.stderr}")
        return result.stdout

    def jobs(self) -> list[records.Job] | None:
        """None while no controller answers."""
        result = self.run(*LIST_JOBS)
        return None if result.returncode else records.parse_jobs(result.stdout)

    def accounted_jobs(self) -> list[records.Job]:
        return records.parse_accounted(
            self.require("sacct", "--allusers", "--allocations", "--duplicates", "--noheader",
                         "--parsable2", "--starttime=now-7days", f"--format={records.SACCT_FORMAT}")
        )  # fmt: skip

    def install_gpu_job(self) -> None:
        """For all users, who may not be able to read this tree."""
        shutil.copy(TOOLS.parent / "test/gpu/job", self.folder / "work/gpu-job")
        for node in self.nodes.values():
            for gpu in range(policy.NODE_GPUS if node.lends_gpus else 0):
                self.require("install", "-d", "--mode=777", f"{self.folder}/gpus/{node.name}/{gpu}")

    def install_bare_jobs(self) -> None:
        (self.folder / "snug/bin").mkdir(parents=True, exist_ok=True)
        source = TOOLS.parent / "test/live/bare_jobs.c"
        self.require("cc", "-o", f"{self.folder}/snug/bin/bare_jobs", str(source), "-lslurm")

    def restart_with_heap_gauge(self) -> None:
        gauge = self.folder / "snug/heap_gauge.so"
        source = TOOLS.parent / "test/live/heap_gauge.c"
        self.require("cc", "-shared", "-fPIC", "-pthread", "-o", str(gauge), str(source))
        self.sandbox("stop-daemon", "slurmctld")
        self.require("env", f"SNUG_PRELOAD={gauge}", f"HEAP_GAUGE={self.folder}/log/heap",
                     str(TOOLS / "sandbox"), "start-daemon", "slurmctld")  # fmt: skip

    def restart_with_sanitizer(self, sanitizer: str, tree: Path) -> None:
        """Only the controllers get the instrumented plugins, through a slurm.conf of their own."""
        plugins = self.folder / "snug/lib/sanitized"
        plugins.mkdir()
        for plugin in tree.glob("**/snug/*.so"):
            shutil.copy(plugin, plugins)
        (self.folder / "reports").mkdir()
        runtime = self.require("cc", f"-print-file-name=lib{sanitizer[0]}san.so").strip()
        options = f"log_path={self.folder}/reports/slurmctld:symbolize=0:handle_sigill=1"
        wrapper = self.folder / "snug/bin/slurmctld"
        # Slurm takes its own locks in more than one order. TSan needs its addresses to be free.
        wrapper.write_text(f"""#!/bin/sh
sed 's#^PluginDir=[^:]*#PluginDir={plugins}#' "$SLURM_CONF" >"$SLURM_CONF.sanitized"
export SLURM_CONF="$SLURM_CONF.sanitized" NSS_WRAPPER_DISABLE_DEEPBIND=1 LSAN_OPTIONS=exitcode=0
export ASAN_OPTIONS={options}:handle_abort=1 TSAN_OPTIONS={options}:detect_deadlocks=0:exitcode=0
exec setarch --addr-no-randomize env LD_PRELOAD="{runtime} $LD_PRELOAD" {shutil.which("slurmctld")} "$@"
""")  # fmt: skip
        wrapper.chmod(0o755)
        self.sandbox("stop-daemon", "slurmctld")
        self.sandbox("start-daemon", "slurmctld")
        if f"{plugins}/select" not in Path(f"/proc/{self.pid_of('slurmctld')}/maps").read_text():
            raise Breakdown("the controller has not loaded the instrumented plugins")

    def least_heap(self, seconds: int) -> int:
        """A request that is being answered adds to a reading."""
        return min(map(int, (self.folder / "log/heap").read_text().split()[-seconds:]))

    def pid_of(self, daemon: str) -> int:
        return int((self.folder / f"run/{daemon}.pid").read_text().split()[0])

    def times_logged(self, text: str, daemon: str) -> int:
        return (self.folder / f"log/{daemon}.log").read_bytes().count(text.encode())

    def keep_logs(self) -> Path:
        kept = self.folder.with_name(f"{self.folder.name}.logs")
        for part in ("log", "reports", "work"):
            if (self.folder / part).exists():
                shutil.copytree(self.folder / part, kept / part)
        return kept
