"""How start-up grows with the CPUs, in a QEMU guest that can have more than the host."""

import re
import subprocess
from collections.abc import Iterator
from os import environ
from pathlib import Path

from report import Figure
from rig import Rig
from terminal import BenchError

FEW_CPUS, MANY_CPUS = 4, 32
TARGETS = {"-p": "-p $sleeper", "-a": "-a"}
SOURCE = Path(__file__).resolve().parents[2]


def count_system_calls(rig: Rig, cpus: int) -> list[int]:
    """Time would say little: the guest's CPUs take turns on one of the host's."""
    lines = [
        f"perf stat -x, -e raw_syscalls:sys_enter build/pmutop {target} --duration 0.1 -o /tmp/out"
        " && echo done" for target in TARGETS.values()
    ]
    console = subprocess.run(
        ["tests/guest/boot.sh", "amd64", str(rig.build / "guest/cloud-amd64"), str(rig.build),
         "\n".join(["sleep 1000 & sleeper=$!", *lines]), "pmutop"],
        cwd=SOURCE, env={**environ, "GUEST_CPUS": str(cpus)}, check=False, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    ).stdout
    counts = re.findall(r"^(\d+),,raw_syscalls:sys_enter.*\ndone$", console, re.MULTILINE)
    if len(counts) != len(TARGETS) or f", {cpus} CPUs" not in console:
        raise BenchError(f"the guest, which `make check-guest` sets up, said: {console[-400:]}")
    return [int(count) for count in counts]


def start_up(rig: Rig) -> Iterator[Figure]:
    runs = (count_system_calls(rig, cpus) for cpus in (FEW_CPUS, MANY_CPUS))
    for target, few, many in zip(TARGETS, *runs):
        yield Figure(f"system calls with {target}, {FEW_CPUS} CPUs", "", few)
        yield Figure(f"  {MANY_CPUS} CPUs", "", many, ratio=many / few,
                     at_most=MANY_CPUS / FEW_CPUS)
