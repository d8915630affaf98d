"""Sends jobs from many agents to three workers, while workers are killed, frozen and added and services restart.

The seed fixes the jobs, the faults and their order. Each fault waits for a share of the outcomes, not for a time.
"""

import argparse
import contextlib
import os
import random
import signal
import string
import sys
import tempfile
import threading
from collections import Counter

import psycopg
from confluent_kafka import Producer
from fault_checker import faults_of
from harness import Home, encode, has_ended, wait_for

WORKERS = 3
SETTINGS = {"lease_ms": 3000, "jobs": 4, "alert_fold_window_s": 2, "checkpoint_interval_s": 5}


class FaultRun:
    def __init__(self, home, seed, jobs, agents):
        self.home = home
        self.random = random.Random(seed)
        self.secrets = []
        self.requests = [self.make_request(number, agents) for number in range(jobs)]
        self.living = []
        self.undelivered = []

    def plant(self):
        self.secrets.append("ghp" + "_" + "".join(self.random.choices(string.ascii_letters + string.digits, k=36)))
        return self.secrets[-1]

    def make_request(self, number, agents):
        kinds = [
            (60, lambda: {"code": "print(sum(range(1000)))"}),
            (12, lambda: {"code": "import time; time.sleep(0.2)"}),
            (8, lambda: {"code": "raise ValueError('as planned')"}),
            (8, lambda: {"code": "import base64; exec(base64.b64decode('cHJpbnQoMSk='))"}),
            (6, lambda: {"code": f"print('{self.plant()}')"}),
            (3, lambda: {"code": "open('copy.txt', 'w').write(input())", "stdin": self.plant()}),
            (3, lambda: {"code": "pass", "labels": {"note": self.plant()}}),
        ]
        fields = self.random.choices([make for _, make in kinds], [weight for weight, _ in kinds])[0]()
        fields["code"] = f"print('job-{number}', flush=True)\n{fields['code']}"
        agent_id = f"agent-{self.random.randrange(agents)}"
        return {"id": f"job-{number}", "agent_id": agent_id, "limits": {"wall_ms": 120_000}, **fields}

    def count(self, query):
        with contextlib.suppress(psycopg.OperationalError):
            return self.home.scalar(query)
        return 0

    def outcomes(self):
        return self.count("SELECT count(*) FROM audit.outcome_rows")

    def add_worker(self):
        self.living.append(self.home.serve())

    def replace_worker(self, how):
        worker = self.living.pop(self.random.randrange(len(self.living)))
        worker.send_signal(how)
        self.add_worker()
        assert worker.wait(120) == (0 if how == signal.SIGTERM else -how)

    def freeze_worker(self):
        """It wakes once the others have taken every job that it held."""
        worker = self.random.choice(self.living)
        worker.send_signal(signal.SIGSTOP)
        lapse = self.home.scalar("SELECT now() + %s * interval '2 ms'", SETTINGS["lease_ms"])
        taken = "SELECT now() > %s AND NOT EXISTS (SELECT FROM glovebox.inbox WHERE leased_until < now())"
        wait_for(lambda: self.home.scalar(taken, lapse), "a frozen worker's jobs to be taken", timeout=180)
        worker.send_signal(signal.SIGCONT)

    def restart(self, service, how):
        pid = self.home.service_pid(service)
        os.kill(pid, how)
        wait_for(lambda: has_ended(pid), f"{service} to stop")
        Home(self.home.path).call("local", "up", "--no-worker")

    def faults(self, repeats):
        each_time = {
            "kill a worker": lambda: self.replace_worker(signal.SIGKILL),
            "drain a worker": lambda: self.replace_worker(signal.SIGTERM),
            "freeze a worker": self.freeze_worker,
            "kill Kafka": lambda: self.restart("kafka", signal.SIGKILL),
            "crash PostgreSQL": lambda: self.restart("postgres", signal.SIGQUIT),
        }
        faults = [*each_time.items()] * repeats + [("add a worker", self.add_worker)]
        self.random.shuffle(faults)
        return faults

    def send(self, producer, request):
        def note(error, _):
            if error:
                self.undelivered.append(error)

        producer.produce(self.home.topic("requests"), encode(request), key=request["agent_id"], on_delivery=note)

    def trickle(self, producer, requests, fault_over):
        """Keeps requests coming for as long as a fault lasts."""
        for request in requests:
            self.send(producer, request)
            fault_over.wait(0.1)

    def run(self, repeats):
        self.home.settings |= SETTINGS
        Home(self.home.path).call("local", "up", "--no-worker")
        self.home.adopt_local_stack()
        for _ in range(WORKERS):
            self.add_worker()
        producer = Producer({"bootstrap.servers": self.home.settings["brokers"], "acks": "all", "log_level": 0})

        faults = self.faults(repeats)
        share = -(-len(self.requests) // len(faults))
        for number, (name, fault) in enumerate(faults):
            wave = self.requests[number * share : (number + 1) * share]
            repeated = self.random.choices(self.requests[: (number + 1) * share], k=share // 10)
            for request in wave[: share * 2 // 3]:
                self.send(producer, request)
            busy = number * share + share // 10
            wait_for(lambda busy=busy: self.outcomes() >= busy, "the workers to get on", timeout=300)
            print(f"{self.outcomes()} outcomes: {name}", flush=True)
            over = threading.Event()
            sender = threading.Thread(target=self.trickle, args=(producer, wave[share * 2 // 3 :] + repeated, over))
            sender.start()
            try:
                fault()
            finally:
                over.set()
                sender.join()
        assert producer.flush(300) == 0 and not self.undelivered

        # What never comes is for the checker to name.
        with contextlib.suppress(AssertionError):
            wait_for(lambda: self.outcomes() >= len(self.requests), "every outcome", timeout=300)
            self.home.wait_until_idle()
        assert all(worker.poll() is None for worker in self.living), "a worker ended by itself"
        self.home.stop_workers()

    def check(self):
        return faults_of(self.home, self.requests, self.secrets)

    def summary(self):
        statuses = Counter(record["facts"]["status"] for record in self.home.records("finished"))
        retried = self.home.scalar("SELECT count(*) FROM audit.executions WHERE attempt > 1")
        alerts = self.home.scalar("SELECT count(*) FROM audit.alerts")
        results = len(self.home.read("results"))
        return f"{dict(statuses)}; {retried} retried; {results} results; {alerts} alerts; {len(self.secrets)} secrets"


def main():
    parser = argparse.ArgumentParser(prog="scripts/fault-run", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--agents", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3, help="how often each kind of fault happens")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="glovebox-faults-") as folder:
        home = Home(folder)
        run = FaultRun(home, arguments.seed, arguments.jobs, arguments.agents)
        try:
            run.run(arguments.repeats)
            faults = run.check()
            print(run.summary(), *faults[:50], f"{len(faults)} faults", sep="\n")
        finally:
            home.stop_workers()
            Home(folder).call("local", "down")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
