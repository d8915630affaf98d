"""Times the whole pipeline, from Kafka to result, beside a loop of `bwrap python3` on as many cores.

The broker, the database and the agent share those cores with the worker. Exits with 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from deployment import Deployment, deployed, glovebox

CORES = len(os.sched_getaffinity(0))
LEAST_RATIO = 2
MOST_SLOWDOWN = 10
FLOOD = 2000
BWRAP = (
    "bwrap --unshare-all --die-with-parent --clearenv --ro-bind /usr /usr --ro-bind /etc /etc --proc /proc --dev /dev "
    "--symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --ro-bind {} /main.py "
    "/usr/bin/python3 /main.py"
)
STOCK_PROGRAM = """from typing import List

def running_maximum(numbers: List[int]) -> List[int]:
    return [max(numbers[: end + 1]) for end in range(len(numbers))]

assert running_maximum([1, 3, 2]) == [1, 3, 3]
"""

Jobs = list[tuple[str, str]]


def repeated(jobs: Jobs, count: int) -> Jobs:
    """Whole passes only, so that both sides run the same mixture."""
    return jobs * max(1, round(count / len(jobs)))


def percentiles(times: list[float]) -> str:
    cuts = statistics.quantiles(times, n=100)
    return f"p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms"


def bwrap_rate(jobs: Jobs) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.py") for number in range(len(jobs))]
        for path, (_, code) in zip(paths, jobs, strict=True):
            path.write_text(code)
        loop = ["xargs", "-P", str(CORES), "-I", "{}", *BWRAP.split()]
        start = time.perf_counter()
        subprocess.run(loop, input="\n".join(map(str, paths)), text=True, stdout=subprocess.DEVNULL, check=True)
        return len(jobs) / (time.perf_counter() - start)


def throughput(stack: Deployment, jobs: Jobs, count: int, rounds: int) -> bool:
    batch = repeated(jobs, count)
    ratios, sizes = [], []
    print("round  bwrap jobs/s  Glovebox jobs/s  ratio  inbox KiB  CPU ms a job")
    for number in range(1, rounds + 1):
        peer = bwrap_rate(repeated(jobs, count // 4))
        before, start = stack.cpu_seconds(), time.perf_counter()
        stack.run(batch, in_flight=len(batch))
        rate = len(batch) / (time.perf_counter() - start)
        costs = (
            f"{name} {(used - before[name]) * 1000 / len(batch):.2f}" for name, used in stack.cpu_seconds().items()
        )
        ratios.append(rate / peer)
        sizes.append(stack.number("SELECT pg_total_relation_size('glovebox.inbox')") // 1024)
        print(f"{number:5}  {peer:12.1f}  {rate:15.1f}  {ratios[-1]:5.2f}  {sizes[-1]:9}  {', '.join(costs)}")
    steady = sizes[-1] <= 1.5 * max(sizes[: (rounds + 1) // 2]) + 1024
    print(f"Median ratio {statistics.median(ratios):.2f}; the inbox {'is steady' if steady else 'GROWS'}")
    return statistics.median(ratios) >= LEAST_RATIO and steady


def latency(stack: Deployment, jobs: Jobs) -> None:
    for in_flight, count in ((1, 500), (8 * CORES, 1500)):
        before = stack.stage_totals()
        print(f"With {in_flight} in flight: {percentiles(stack.run(repeated(jobs, count), in_flight))}")
        means = (
            f"{stage} {(seconds - before[stage][0]) * 1000 / (times - before[stage][1]):.1f}"
            for stage, (seconds, times) in stack.stage_totals().items()
        )
        print(f"  mean ms: {', '.join(means)}")


def fairness(stack: Deployment, jobs: Jobs) -> bool:
    def probe() -> float:
        name = stack.send("quiet", "print(1)")
        while (arrival := stack.receive())[0] != name:
            pass
        return arrival[1]

    idle = statistics.median(probe() for _ in range(50))
    for _, code in itertools.islice(itertools.cycle(jobs), FLOOD + 1000):
        stack.send("flood", code)
    probe()  # by now the flood has left Kafka
    loaded = []
    while len(stack.sent_at) >= FLOOD:
        loaded.append(probe())
    stack.drain()
    slowdown = statistics.median(loaded) / idle
    print(f"Another agent's job: {idle:.1f} ms when idle. Behind {FLOOD} jobs or more, {len(loaded)} tries: ", end="")
    print(f"median {statistics.median(loaded):.1f} ms ({slowdown:.1f} times), worst {max(loaded):.1f} ms")
    return slowdown <= MOST_SLOWDOWN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "requests", nargs="?", type=Path, help="Python requests, one a line (default: one small program)"
    )
    parser.add_argument("--jobs", type=int, default=2000, help="about how many jobs make a round")
    parser.add_argument("--rounds", type=int, default=6)
    arguments = parser.parse_args()
    jobs = [(f"agent-{number}", STOCK_PROGRAM) for number in range(10)]
    if arguments.requests:
        requests = [json.loads(line) for line in arguments.requests.read_text().splitlines() if line.strip()]
        jobs = [(request["agent_id"], request["code"]) for request in requests]

    with deployed() as stack:
        stack.run(repeated(jobs, 1000), in_flight=64)  # starts the templates, and lets Java compile
        size = "SELECT pg_database_size(current_database())"
        executions = "SELECT count(*) FROM audit.executions"
        stored, ran = stack.number(size), stack.number(executions)
        fast = throughput(stack, jobs, arguments.jobs, arguments.rounds)
        latency(stack, jobs)
        fair = fairness(stack, jobs)
        print(f"The database grows by {(stack.number(size) - stored) // (stack.number(executions) - ran)} bytes a job")
        connections = stack.number("SELECT count(*) FROM pg_stat_activity WHERE usename = 'glovebox_worker'")
        print(f"The worker has {connections} connections")
        print(glovebox("audit", "verify"), end="")
    return 0 if fast and fair else 1


if __name__ == "__main__":
    sys.exit(main())
