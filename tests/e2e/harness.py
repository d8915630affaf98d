"""Drives the built program from outside, as its users do."""

import contextlib
import http.client
import json
import os
import random
import signal
import string
import subprocess
import time
import uuid
from pathlib import Path

import jsonschema
import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TESTED_PROGRAM", ROOT / "build" / "glovebox"))
TOPICS = ["requests", "results", "alerts", "dead-letters", "checkpoints"]
SCHEMA_OF_TOPIC = {"results": "result", "alerts": "alert", "dead-letters": "dead-letter"}


def wait_for(condition, what, timeout=90):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def get(worker, path):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", worker.port, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def metrics(worker):
    samples = (line.rpartition(" ") for line in get(worker, "/metrics")[1].splitlines() if not line.startswith("#"))
    return {name: float(value) for name, _, value in samples}


def make_token():
    return "ghp" + "_" + "".join(random.choices(string.ascii_letters + string.digits, k=36))


def request(code="print(1)", **fields):
    return {"id": uuid.uuid4().hex, "agent_id": "tester", "code": code, **fields}


def sleeper(seconds=100, **fields):
    return request(
        f"import time; print('asleep', flush=True); time.sleep({seconds})", **{"limits": {"wall_ms": 200_000}} | fields
    )


def cancellation(job, agent_id="tester"):
    return {"id": job, "agent_id": agent_id, "cancel": True}


def encode(message):
    return json.dumps(message).encode() if isinstance(message, dict) else message


def validate(document, name):
    schema = json.loads((ROOT / "docs" / "schemas" / f"{name}.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(document)
    return document


class Home:
    """One GLOVEBOX_HOME, and the settings that go with it."""

    def __init__(self, path, **settings):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.settings = settings
        self.workers = []

    def environment(self, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GLOVEBOX_")}
        own = {f"GLOVEBOX_{name.upper()}": str(value) for name, value in (self.settings | settings).items()}
        return inherited | own | {"GLOVEBOX_HOME": str(self.path)}

    def call(self, *arguments, expect=0, stdin=b"", **settings):
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment(**settings), input=stdin, capture_output=True, timeout=600)
        assert done.returncode == expect, done.stdout.decode()[-2000:] + done.stderr.decode()[-2000:]
        return done

    def json(self, *arguments, **options):
        return json.loads(self.call(*arguments, "--json", **options).stdout)

    def json_lines(self, *arguments, **options):
        return [json.loads(line) for line in self.call(*arguments, "--json", **options).stdout.splitlines()]

    def spawn(self, *arguments, **options):
        return subprocess.Popen([PROGRAM, *map(str, arguments)], env=self.environment(), **options)

    def configure(self, text):
        (self.path / "glovebox.toml").write_text(text)

    def run_all(self, messages, *arguments, **options):
        lines = b"\n".join(map(encode, messages))
        results = self.json_lines("run", "--requests", "-", *arguments, stdin=lines, **options)
        return [validate(result, "result") for result in results]

    def run(self, code, **fields):
        (result,) = self.run_all([request(code, **fields)])
        return result

    def serve(self, **settings):
        name = f"worker-{len(self.workers)}"
        with (self.path / f"{name}.log").open("wb") as log:
            command = [PROGRAM, "serve", "--ready-file", self.path / f"{name}.ready"]
            worker = subprocess.Popen(
                command, env=self.environment(**{"metrics_address": 0} | settings), stdout=log, stderr=log
            )
        self.workers.append(worker)
        wait_for(lambda: (self.path / f"{name}.ready").exists() or worker.poll() is not None, "the worker")
        assert worker.poll() is None, self.logs()
        worker.port = json.loads((self.path / f"{name}.ready").read_text())["metrics_port"]
        return worker

    def gateway(self, *arguments, **settings):
        """Gives its URL."""
        name = f"worker-{len(self.workers)}"
        ready = self.path / f"{name}.ready"
        with (self.path / f"{name}.log").open("wb") as log:
            command = [PROGRAM, "gateway", "--listen", "0", "--ready-file", ready, *map(str, arguments)]
            self.workers.append(subprocess.Popen(command, env=self.environment(**settings), stdout=log, stderr=log))
        wait_for(lambda: ready.exists() or self.workers[-1].poll() is not None, "the gateway")
        assert ready.exists(), self.logs()
        return json.loads(ready.read_text())["url"]

    def issue(self, name, *kind):
        return self.json("keys", "issue", name, *kind)["key"]

    def logs(self):
        return "".join(path.read_text(errors="replace") for path in sorted(self.path.glob("**/worker*.log")))

    def stop_workers(self):
        for worker in self.workers:
            worker.send_signal(signal.SIGCONT)
            worker.terminate()
        for worker in self.workers:
            try:
                worker.wait(60)
            finally:
                worker.kill()

    def adopt_local_stack(self):
        """Does what `eval "$(glovebox local env)"` does."""
        for name, value in self.json("local", "env").items():
            self.settings[name.removeprefix("GLOVEBOX_").lower()] = value

    def service_pid(self, name):
        status = subprocess.run([PROGRAM, "local", "status", "--json"], env=self.environment(), capture_output=True)
        return next(each["pid"] for each in json.loads(status.stdout)["services"] if each["name"] == name)

    def sql(self, statement, *parameters, role="admin_database_url"):
        with psycopg.connect(self.settings[role], autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def tamper(self, *statements):
        """Runs them as the superuser, with the triggers out of the way."""
        tables = [name for (name,) in self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'audit'")]
        self.sql(";".join([*(f"ALTER TABLE audit.{name} DISABLE TRIGGER USER" for name in tables), *statements]))

    def scalar(self, statement, *parameters):
        return self.sql(statement, *parameters)[0][0]

    def records(self, kind):
        bodies = (json.loads(body) for (body,) in self.sql("SELECT body FROM audit.records ORDER BY seq"))
        return [body for body in bodies if body["kind"] == kind]

    def everything_stored(self):
        """Every value in every table, with binary values as their own bytes."""
        tables = self.sql("SELECT schemaname, tablename FROM pg_tables WHERE schemaname IN ('glovebox', 'audit')")
        values = (value for table in tables for row in self.sql("TABLE {}.{}".format(*table)) for value in row)
        return b"\n".join(value if isinstance(value, bytes) else str(value).encode() for value in values)

    def topic(self, name):
        return self.settings.get(f"{name.replace('-', '_')}_topic", f"glovebox.{name}")

    def produce(self, *messages, headers=None, partition=0, **properties):
        failures = []
        producer = Producer(
            {"bootstrap.servers": self.settings["brokers"], "message.max.bytes": 1_048_576} | properties
        )
        for message in messages:
            producer.produce(
                self.topic("requests"),
                encode(message),
                partition=partition,
                headers=headers,
                on_delivery=lambda error, _: failures.append(error),
            )
        assert producer.flush(60) == 0
        assert not any(failures)

    def read(self, name, at_least=0):
        """All that a topic holds, once that is at least so many messages. Each must match its published schema."""
        topic = self.topic(name)
        consumer = Consumer(
            {"bootstrap.servers": self.settings["brokers"], "group.id": "tests", "fetch.wait.max.ms": 20}
        )
        partitions = [
            TopicPartition(topic, p, OFFSET_BEGINNING) for p in consumer.list_topics(topic, 30).topics[topic].partitions
        ]

        def size():
            return sum(high - low for low, high in (consumer.get_watermark_offsets(each, 30) for each in partitions))

        def fetch():
            messages.extend(message for message in consumer.consume(1000, 0.05) if not message.error())
            return len(messages) >= total

        messages = []
        try:
            wait_for(lambda: size() >= at_least, f"{at_least} messages on {name}")
            total = size()
            consumer.assign(partitions)
            wait_for(fetch, f"the messages on {name}")
        finally:
            consumer.close()
        for message in messages if name in SCHEMA_OF_TOPIC else []:
            validate(json.loads(message.value()), SCHEMA_OF_TOPIC[name])
        return messages

    def documents(self, name, at_least=0):
        return [json.loads(message.value()) for message in self.read(name, at_least)]

    def result_of(self, job, topic="results"):
        """The job's accepted final result, once there is one."""

        def final():
            own = (each for each in self.documents(topic) if each["id"] == job and each["accepted"])
            return next((each for each in own if each["status"] != "held"), None)

        return wait_for(final, f"the result of {job}")

    def wait_until_queued(self, count):
        wait_for(lambda: self.scalar("SELECT count(*) FROM glovebox.inbox") >= count, f"{count} jobs in the inbox")

    def wait_until_started(self, count):
        wait_for(lambda: len(self.records("started")) >= count, f"{count} jobs to start")

    def wait_until_idle(self):
        waiting = "SELECT (SELECT count(*) FROM glovebox.inbox) + (SELECT count(*) FROM glovebox.outbox)"
        wait_for(lambda: self.scalar(waiting) == 0, "the inbox and the outbox to empty")
