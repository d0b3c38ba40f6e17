"""Starts targets and tools, and ends them again."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from terminal import ENVIRONMENT, BenchError, Terminal, wait_until

CPUS = len(os.sched_getaffinity(0))
NODE = ("node", "--perf-basic-prof", str(Path(__file__).resolve().with_name("mixed.js")))


@dataclass(frozen=True)
class Counts:
    samples: int
    lost: int
    throttled: int


def clock_options(hertz: int, stacks: bool = False) -> list[str]:
    """The same words suit pmutop and perf."""
    return ["-e", "cpu-clock", "-F", str(hertz), *(["-g"] if stacks else [])]


@dataclass(frozen=True)
class Rig:
    build: Path
    folder: Path  # for scratch files
    repeats: int
    seconds: float | None  # overrides the length of the cases that measure over time

    @property
    def pmutop(self) -> str:
        return str(self.build / "pmutop")

    def load(self, mode: str, number: int) -> tuple[str, ...]:
        return (str(self.build / "bench/load"), mode, str(number))

    def terminal(self, *command: str) -> "closing[Terminal]":
        return closing(Terminal(command, self.folder))

    @contextmanager
    def target(self, command: Sequence[str]) -> Iterator[str]:
        """Gives the pid once the target is ready."""
        with self.terminal(*command) as target:
            try:
                target.wait_for("ready")
                yield str(target.pid)
                target.check_running()
            finally:
                Path(f"/tmp/perf-{target.pid}.map").unlink(missing_ok=True)

    def run(self, *command: str) -> tuple[str, float]:
        """Gives a command's output, stderr too, and its CPU seconds."""
        with subprocess.Popen(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**ENVIRONMENT, "HOME": str(self.folder)},  # for perf's cache
        ) as process:
            assert process.stdout
            output = process.stdout.read().decode(errors="replace")
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise BenchError(f"`{' '.join(command)}` failed: {output[-400:]}")
        return output, usage.ru_utime + usage.ru_stime

    def save(self, screen: Terminal, name: str) -> Path:
        """Saves from pmutop's screen; the name's ending picks the format."""
        path = self.folder / name
        path.unlink(missing_ok=True)
        screen.send(f"S\x15{name}\r")
        wait_until(path.exists, f"pmutop to save {name}")
        return path

    def counts(self, recording: Path) -> Counts:
        self.run(self.pmutop, "--input", str(recording), "--total", "-o", "counts.json")
        total = json.loads((self.folder / "counts.json").read_text())
        return Counts(total["samples"], total["lost"], total["throttled"])
