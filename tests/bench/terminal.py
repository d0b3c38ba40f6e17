"""A program on a 160x50 terminal of its own, and what it costs."""

import fcntl
import os
import re
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

COLUMNS, LINES = 160, 50
KEPT_BYTES = 1 << 18
ENVIRONMENT = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "DEBUGINFOD_URLS": ""}
ESCAPES = re.compile(r"\x1b(\[[0-9;?]*[ -/]*[@-~]|\(.|.)")


class BenchError(Exception):
    """A case could not be measured."""


def wait_until(condition: Callable[[], bool], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}")
        time.sleep(0.005)


class Terminal:
    """A thread reads the output as it comes, as a terminal emulator would."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self.command = " ".join(command)
        self._master, self._slave = os.openpty()
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        self._chunks: list[tuple[float, bytes]] = []
        self._lock = threading.Lock()
        self.started = time.monotonic()
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=self._slave, stdout=self._slave, stderr=self._slave, cwd=folder,
            env=ENVIRONMENT,
        )
        self.pid = self._process.pid
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        kept = 0
        while True:
            try:
                chunk = os.read(self._master, 1 << 16)
            except OSError:  # the other end is closed
                return
            with self._lock:
                self._chunks.append((time.monotonic(), chunk))
                kept += len(chunk)
                while kept > KEPT_BYTES:
                    kept -= len(self._chunks.pop(0)[1])

    def output_since(self, moment: float) -> list[tuple[float, bytes]]:
        """Each piece of recent output, with the time at which it came."""
        with self._lock:
            return [chunk for chunk in self._chunks if chunk[0] >= moment]

    def check_running(self) -> None:
        if self._process.poll() is not None:
            text = b"".join(chunk for _, chunk in self.output_since(0)).decode(errors="replace")
            words = " ".join(ESCAPES.sub(" ", text).split())
            raise BenchError(f"`{self.command}` ended early: {words[-400:]}")

    def wait_for(self, text: str) -> float:
        """Gives the seconds from the start until the text came."""
        def arrival() -> float:
            self.check_running()
            seen = b""
            for moment, chunk in self.output_since(0):
                seen = seen[-len(text):] + chunk
                if text.encode() in seen:
                    return moment
            return 0

        wait_until(lambda: arrival() > 0, f"`{self.command}` to show {text}")
        return arrival() - self.started

    def send(self, keys: str) -> None:
        self.check_running()
        os.write(self._master, keys.encode())

    def wait_until_read(self, sent_at: float) -> float:
        """Gives the last moment at which what was sent was known to be unread."""
        unread_at = sent_at
        time.sleep(0.0002)  # for the bytes to cross to the other side
        while True:
            now = time.monotonic()
            if not struct.unpack("i", fcntl.ioctl(self._slave, termios.FIONREAD, bytes(4)))[0]:
                return unread_at
            unread_at = now
            self.check_running()
            time.sleep(0.0005)

    def stall(self, seconds: float) -> None:
        """Blocks every write at once, as Ctrl-S or a dead link does."""
        termios.tcflow(self._slave, termios.TCOOFF)
        time.sleep(seconds)
        termios.tcflow(self._slave, termios.TCOON)

    def cpu_seconds(self) -> float:
        """Of all its threads, living and dead."""
        self.check_running()
        return time.clock_gettime(~self.pid << 3 | 2)  # as clock_getcpuclockid gives it

    def is_asleep(self) -> bool:
        """Of all its threads, since the main one may be waiting for another."""
        self.check_running()
        try:
            stats = [path.read_text() for path in Path(f"/proc/{self.pid}/task").glob("*/stat")]
        except OSError:  # one has just ended
            return False
        return all(stat.rpartition(") ")[2].startswith("S") for stat in stats)

    def _status_mb(self, field: str) -> float:
        self.check_running()
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"\n{field}:")[1].split()[0]) / 1024

    def rss_mb(self) -> float:
        return self._status_mb("VmRSS")

    def peak_rss_mb(self) -> float:
        return self._status_mb("VmHWM")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._slave)
        self._reader.join()
        os.close(self._master)
