"""What watching costs a target that is woken for each request.

The server and its client share one CPU, and the watcher has another. A shared host's speed drifts,
so the target is watched in short turns, and each is compared with unwatched ones on either side.
"""

import json
import os
import shutil
import signal
import socket
import struct
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, stdev

from report import Figure
from rig import Rig
from terminal import BenchError, Terminal, wait_until

# The kernel keeps its perf hooks in the scheduler for a second after the last event is closed.
SETTLE_SECONDS = 1.3
# Long enough to have all that a watcher does once an interval.
TURN_SECONDS = 1.2
# In each repeat. The figures that have goals get more.
TURNS = {"pmutop": 4, "launched": 2, "exact": 1, "perf": 1, "floor": 1}
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
NGINX_CONF = """daemon off; worker_processes 1; pid nginx.pid; events {}
http {
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {
        listen 127.0.0.1:PORT;
        location / { return 200 "hello"; }
        location /status { stub_status; }
    }
}
"""


@dataclass(frozen=True)
class Site:
    """Where one user runs one server."""

    rig: Rig
    user: tuple[str, ...]  # the words that go before a command
    port: int

    @property
    def is_root(self) -> bool:
        return os.geteuid() == 0 and not self.user

    def words(self, command: str) -> list[str]:
        return command.replace("PORT", str(self.port)).split()

    def on_cpu(self, which: int, command: str) -> list[str]:
        return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[which]), *self.words(command)]

    def ask(self, request: bytes) -> str:
        with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
            connection.sendall(request)
            return connection.recv(1 << 16).decode()


def nginx_requests(site: Site) -> int:
    return int(site.ask(b"GET /status HTTP/1.0\r\n\r\n").split("requests")[1].split()[2])


def redis_commands(site: Site) -> int:
    return int(site.ask(b"INFO stats\r\n").split("total_commands_processed:")[1].split()[0])


def round_trips(site: Site) -> int:
    return int(struct.unpack("Q", (site.rig.folder / "round-trips").read_bytes())[0])


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(id_ for path in lists for child in path.read_text().split()
                   for id_ in family(int(child)))]


def thread_seconds(pid: int) -> dict[int, float]:
    """The scheduler's own clock for each thread of a family."""
    return {int(path.parent.name): int(path.read_text().split()[0]) / 1e9
            for member in family(pid) for path in Path(f"/proc/{member}/task").glob("*/schedstat")}


@dataclass(frozen=True)
class Stretch:
    cost: float  # CPU seconds for an operation
    cpu_pct: dict[int, float]  # by thread


@dataclass(frozen=True)
class Server:
    command: str
    client: str | None
    operations: Callable[[Site], int]
    root_goal: float
    user_goal: float

    def is_serving(self, site: Site) -> bool:
        with suppress(OSError, struct.error):
            return self.operations(site) >= 0
        return False

    @contextmanager
    def serving(self, site: Site, launcher: Sequence[str] = ()) -> Iterator[tuple[Terminal, int]]:
        """Gives the terminal and the server's pid."""
        (site.rig.folder / "round-trips").unlink(missing_ok=True)
        with ExitStack() as stack:
            terminal = stack.enter_context(
                site.rig.terminal(*site.user, *launcher, *site.on_cpu(0, self.command)))
            wait_until(lambda: self.is_serving(site), f"`{self.command}` to start", 10)
            time.sleep(0.2)  # for a worker to be forked
            members = family(terminal.pid)[bool(launcher):]
            for member in reversed(members):  # a master ends first, or it starts a new worker
                stack.callback(kill, member)
            if self.client:
                stack.enter_context(site.rig.terminal(*site.on_cpu(0, self.client)))
            yield terminal, members[0]

    def measure(self, site: Site, pid: int, screen: Terminal | None = None) -> Stretch:
        """Clears the history of pmutop's `screen` first, so that it shows the same stretch."""
        time.sleep(SETTLE_SECONDS)
        if screen:
            screen.send("z")
        began, first, before = time.monotonic(), self.operations(site), thread_seconds(pid)
        time.sleep(site.rig.seconds or TURN_SECONDS)
        length, last, after = time.monotonic() - began, self.operations(site), thread_seconds(pid)
        if last - first < 1000:
            raise BenchError(f"`{self.command}` did only {last - first} operations")
        return Stretch(
            (sum(after.values()) - sum(before.values())) / (last - first),
            {tid: 100 * (total - before.get(tid, 0)) / length for tid, total in after.items()})

    def attach_in_turns(self, site: Site, turns: dict[str, list[float]]) -> None:
        """Adds each watcher's ratios, and what pmutop showed."""
        watchers = {
            "pmutop": "./pmutop -p PID",
            "exact": "./pmutop --overhead off -p PID",
            "perf": "perf top -p PID",
            "floor": "perf record -q -a -e cpu-clock -F 1000 -o floor.data" if site.is_root
                     else "perf stat -e dummy -p PID",
        }
        for name, command in watchers.items():
            # A thread keeps its perf context for good, so each watcher gets a new server.
            with self.serving(site) as (_, pid):
                words = site.on_cpu(-1, command.replace("PID", ",".join(map(str, family(pid)))))
                before = self.measure(site, pid).cost
                for _turn in range(TURNS[name]):
                    with site.rig.terminal(*site.user, *words) as screen:
                        is_ours = "pmutop" in command
                        watched = self.measure(site, pid, screen if is_ours else None)
                        screen.check_running()
                        if is_ours:
                            for figure, value in read_screen(site, screen, watched).items():
                                turns[f"{name} {figure}"].append(value)
                    after = self.measure(site, pid).cost
                    turns[name].append(watched.cost / mean((before, after)))
                    before = after

    def launch_in_turns(self, site: Site) -> Iterator[float]:
        def cost(launcher: Sequence[str] = ()) -> float:
            with self.serving(site, launcher) as (_, pid):
                return self.measure(site, pid).cost

        before = cost()
        for _ in range(TURNS["launched"]):
            watched, after = cost(site.on_cpu(-1, "./pmutop --")), cost()
            yield watched / mean((before, after))
            before = after

    def figures(self, site: Site) -> Iterator[Figure]:
        turns: dict[str, list[float]] = defaultdict(list)
        for _ in range(site.rig.repeats):
            self.attach_in_turns(site, turns)
            turns["launched"] += self.launch_in_turns(site)
        found = {name: median(values) for name, values in turns.items()}
        who, goal = ("root", self.root_goal) if site.is_root else ("unprivileged", self.user_goal)
        yield Figure(f"{who}, attached", "x", found["pmutop"], found["perf"], found["floor"],
                     at_most=goal)
        yield Figure("  standard error of its turns", "x",
                     stdev(turns["pmutop"]) / len(turns["pmutop"]) ** 0.5)
        yield Figure("  launched", "x", found["launched"], at_most=goal)
        yield Figure("  attached, --overhead off", "x", found["exact"])
        for name, label in (("pmutop", "by default"), ("exact", "with --overhead off")):
            real, shown = 100 * (found[name] - 1), found[f"{name} overhead"]
            yield Figure(f"  overhead_pct {label}", "%", shown)
            yield Figure("    off the measured by", "points", abs(shown - real),
                         at_most=max(real / 3, 3))
            yield Figure("    worst CPU% off the scheduler's by", "%", found[f"{name} error"],
                         at_most=5)

    def __call__(self, rig: Rig) -> Iterator[Figure]:
        if len(os.sched_getaffinity(0)) < 2:
            raise BenchError("it needs two CPUs")
        # Another user may not be able to enter the build folder.
        rig.folder.chmod(0o777)
        for program in (rig.pmutop, rig.load("pingpong", 0)[0]):
            shutil.copy(program, rig.folder)
        for user in ((), NOBODY) if os.geteuid() == 0 else ((),):
            with socket.create_server(("127.0.0.1", 0)) as placeholder:
                site = Site(rig, user, placeholder.getsockname()[1])
            (rig.folder / "nginx.pid").unlink(missing_ok=True)
            (rig.folder / "nginx.conf").write_text(NGINX_CONF.replace("PORT", str(site.port)))
            yield from self.figures(site)


def kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def read_screen(site: Site, screen: Terminal, watched: Stretch) -> dict[str, float]:
    """What pmutop says of its overhead, and how far its busy threads' CPU% is from the truth."""
    screen.send("m")  # the threads fill the screen, and so are what is saved
    table = json.loads(site.rig.save(screen, "threads.json").read_text())
    shown = {row["tid"]: row["cpu_pct"] for row in table["rows"]}
    errors = (abs(shown[tid] / real - 1) for tid, real in watched.cpu_pct.items() if real > 5)
    return {"overhead": table["overhead_pct"], "error": 100 * max(errors)}


NGINX = Server("/usr/sbin/nginx -p . -c nginx.conf -e stderr",
               "wrk -t1 -c1 -d10m http://127.0.0.1:PORT/", nginx_requests, 1.10, 1.20)
REDIS = Server("redis-server --port PORT --bind 127.0.0.1",
               "redis-benchmark -p PORT -c 1 -n 50000000 -t get --csv", redis_commands, 1.10, 1.20)
PINGPONG = Server("./load pingpong 0", None, round_trips, 1.20, 1.90)
