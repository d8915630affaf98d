"""A local stack of its own, and an agent that uses it through Kafka."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psycopg
from confluent_kafka import Consumer, Producer, TopicPartition

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "glovebox"
TICKS = os.sysconf("SC_CLK_TCK")
PATIENCE_S = 120


def glovebox(*arguments: str) -> str:
    return subprocess.run([PROGRAM, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def cpu_of(pid: int, with_children: bool) -> float:
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split() if with_children else []
    except OSError:
        return 0
    own = sum(map(int, fields[11 : 15 if with_children else 13])) / TICKS
    return own + sum(cpu_of(int(child), True) for child in children)


def host_cpu() -> float:
    user, nice, system, _, _, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / TICKS


class Deployment:
    def __init__(self) -> None:
        self.pids = {each["name"]: each["pid"] for each in json.loads(glovebox("local", "up", "--json"))["services"]}
        self.addresses = json.loads(glovebox("local", "env", "--json"))
        common = {"bootstrap.servers": self.addresses["GLOVEBOX_BROKERS"], "socket.nagle.disable": True, "log_level": 0}
        self.producer = Producer(common | {"linger.ms": 0, "enable.idempotence": True})
        self.consumer = Consumer(common | {"group.id": "bench", "enable.auto.commit": False})
        partitions = self.consumer.list_topics("glovebox.results", 30).topics["glovebox.results"].partitions
        self.consumer.assign([TopicPartition("glovebox.results", number, 0) for number in partitions])
        self.sent_at: dict[str, float] = {}

    def send(self, agent_id: str, code: str) -> str:
        name = os.urandom(8).hex()
        self.sent_at[name] = time.perf_counter()
        message = json.dumps({"id": name, "agent_id": agent_id, "code": code})
        self.producer.produce("glovebox.requests", message.encode(), key=agent_id.encode())
        self.producer.poll(0)
        return name

    def receive(self) -> tuple[str, float]:
        """The next result's id, and how many milliseconds it took."""
        message = self.consumer.poll(PATIENCE_S)
        if message is None or message.error():
            sys.exit("no result came")
        result = json.loads(message.value() or b"")
        if result["status"] != "ok":
            sys.exit(f"a job ended as {result['status']}: {result['reason']} {result['stderr']}")
        return result["id"], (time.perf_counter() - self.sent_at.pop(result["id"])) * 1000

    def run(self, jobs: list[tuple[str, str]], in_flight: int) -> list[float]:
        times = []
        for job in jobs:
            if len(self.sent_at) >= in_flight:
                times.append(self.receive()[1])
            self.send(*job)
        return times + self.drain()

    def drain(self) -> list[float]:
        return [self.receive()[1] for _ in range(len(self.sent_at))]

    def number(self, query: str) -> int:
        with psycopg.connect(self.addresses["GLOVEBOX_ADMIN_DATABASE_URL"]) as connection:
            return int(connection.execute(query).fetchall()[0][0])

    def stage_totals(self) -> dict[str, tuple[float, float]]:
        """The seconds that the worker has spent in each stage, and how many times."""
        port = json.loads(Path(os.environ["GLOVEBOX_HOME"], "worker.ready").read_text())["metrics_port"]
        with closing(HTTPConnection("127.0.0.1", port)) as worker:
            worker.request("GET", "/metrics")
            text = worker.getresponse().read().decode()
        sums, counts = (dict(re.findall(rf'_{part}{{stage="(\w+)"}} (\S+)', text)) for part in ("sum", "count"))
        return {stage: (float(sums[stage]), float(counts[stage])) for stage in sorted(sums)}

    def cpu_seconds(self) -> dict[str, float]:
        """Sandboxes get the remainder, since the kernel takes them down on threads of its own."""
        used = {name: cpu_of(pid, with_children=name == "postgres") for name, pid in self.pids.items()}
        used["agent"] = time.process_time()
        return used | {"sandboxes": host_cpu() - sum(used.values())}


@contextmanager
def deployed() -> Iterator[Deployment]:
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("GLOVEBOX_")]:
            del os.environ[name]
        os.environ["GLOVEBOX_HOME"] = home
        try:
            yield Deployment()
        finally:
            glovebox("local", "down")
