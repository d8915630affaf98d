#!/usr/bin/env python3
"""Shows that a worker stays flat: over many jobs through Kafka, and under one job that prints a gigabyte.

usage: bench/soak.py [JOBS]

Needs a built build/glovebox. Starts and stops a local stack of its own, and exits with 1 if anything grew.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "glovebox"
ROUNDS = 10
ALLOWED_GROWTH = 1.15

CONFIG = """
[profiles.loud.limits]
output_cap_mb = 2048

[agents.soak]
profiles = ["default", "loud"]
"""

# Each with the status that it must have. Every way of ending is here, since each has its own clean-up.
RARE_JOBS: list[tuple[str, dict[str, Any]]] = [
    ("timeout", {"code": "while True: pass", "limits": {"wall_ms": 30}}),
    ("out_of_memory", {"code": "x = b'x' * 200_000_000", "limits": {"memory_mb": 32}}),
    ("denied", {"code": "", "profile": "absent"}),
    ("invalid", {"code": None}),
    ("ok", {"code": "sleep 5 & echo left behind", "language": "bash"}),
    ("ok", {"code": "console.log(1)", "language": "javascript"}),
]
COMMON_JOBS: list[tuple[str, dict[str, Any]]] = [
    ("ok", {"code": "print(sum(range(1000)))"}),
    ("ok", {"code": "open('out', 'w').write(open('in').read())", "files": [{"path": "in", "content": "x" * 5000}]}),
    ("ok", {"code": "import os; print('password=' + os.urandom(12).hex())"}),
    ("failed", {"code": "exit 3", "language": "bash"}),
]


@dataclass(frozen=True)
class Holdings:
    """What the worker and all of its descendants hold."""

    processes: int
    descriptors: int
    mounts: int
    cgroups: int


def glovebox(*arguments: str, stdin: str = "") -> str:
    return subprocess.run([PROGRAM, *arguments], input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def submit(jobs: list[tuple[str, dict[str, Any]]]) -> None:
    lines = (json.dumps({"id": os.urandom(8).hex(), "agent_id": "soak", **fields}) for _, fields in jobs)
    results = glovebox("submit", "--requests", "-", "--wait", stdin="\n".join(lines)).splitlines()
    statuses = Counter(json.loads(result)["status"] for result in results)
    if statuses != Counter(status for status, _ in jobs):
        sys.exit(f"unexpected results: {statuses}")


def family(pid: int) -> list[int]:
    children = (child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split())
    return [pid, *(member for child in children for member in family(int(child)))]


def memory_mb(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith(field)), 0) / 1024


def holdings(worker: int) -> Holdings:
    members = family(worker)
    folders = (folder for folder, _, _ in os.walk("/sys/fs/cgroup"))
    return Holdings(
        processes=len(members),
        descriptors=sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in members),
        mounts=sum(len(Path(f"/proc/{pid}/mountinfo").read_text().splitlines()) for pid in members),
        cgroups=sum(f"/glovebox-jobs-{worker}-" in folder for folder in folders),
    )


def holdings_at_rest(worker: int) -> Holdings:
    """Sandboxes are made and taken apart in the background, so this waits until two looks agree."""
    last = None
    for _ in range(100):
        time.sleep(0.3)
        try:
            now = holdings(worker)
        except OSError:
            continue
        if now == last:
            return now
        last = now
    sys.exit("the worker does not come to rest")


def soak(worker: int, jobs: int) -> bool:
    batch = [
        RARE_JOBS[n // 50 % len(RARE_JOBS)] if n % 50 == 0 else COMMON_JOBS[n % len(COMMON_JOBS)]
        for n in range(jobs // ROUNDS)
    ]
    print("    jobs  worker MB  with children MB  processes  descriptors  mounts  cgroups")
    samples = []
    for done in range(1, ROUNDS + 1):
        submit(batch)
        held = holdings_at_rest(worker)
        own, whole = memory_mb(worker, "VmRSS"), sum(memory_mb(pid, "VmRSS") for pid in family(worker))
        print("{:8}  {:9.1f}  {:16.1f}  {:9}  {:11}  {:6}  {:7}".format(done * len(batch), own, whole, *astuple(held)))
        samples.append((whole, *astuple(held)))
    # Pools fill as demand shows itself, so the last round is held against the most that the first three reached.
    early = [max(column) for column in zip(*samples[:3], strict=True)]
    return all(last <= most * ALLOWED_GROWTH for last, most in zip(samples[-1], early, strict=True))


def flood(worker: int) -> bool:
    Path(f"/proc/{worker}/clear_refs").write_text("5")  # resets the peak
    before = memory_mb(worker, "VmHWM")
    code = "yes 'a line of ordinary output, as a loop that never ends might print it' | head -c 1G"
    submit([("ok", {"code": code, "language": "bash", "profile": "loud", "limits": {"wall_ms": 300_000}})])
    after = memory_mb(worker, "VmHWM")
    print(f"A job that prints 1 GiB: the worker's peak memory went from {before:.1f} to {after:.1f} MB")
    return after < before + 16


def main() -> int:
    jobs = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("GLOVEBOX_")]:
            del os.environ[name]
        os.environ["GLOVEBOX_HOME"] = home
        Path(home, "glovebox.toml").write_text(CONFIG)
        try:
            services = json.loads(glovebox("local", "up", "--json"))["services"]
            worker = next(service["pid"] for service in services if service["name"] == "worker")
            flat = all([soak(worker, jobs), flood(worker)])
            print(glovebox("audit", "verify"), end="")
        finally:
            glovebox("local", "down")
    print("Flat." if flat else "NOT FLAT.")
    return 0 if flat else 1


if __name__ == "__main__":
    sys.exit(main())
