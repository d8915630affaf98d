"""A short fault run, and then proof that its checker notices each kind of damage."""

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from fault_run import FaultRun
from harness import Home, request


@pytest.fixture(scope="module")
def run(scratch):
    home = Home(scratch / "faults")
    try:
        run = FaultRun(home, seed=7, jobs=420, agents=100)
        run.run(repeats=1)
        yield run
    finally:
        home.stop_workers()
        print(home.logs()[-4000:])
        Home(home.path).call("local", "down")


def publish(run, name, value):
    producer = Producer({"bootstrap.servers": run.home.settings["brokers"]})
    producer.produce(run.home.topic(name), value)
    assert producer.flush(60) == 0


def lose_a_partition(run, name):
    last = run.home.read(name)[-1]
    admin = AdminClient({"bootstrap.servers": run.home.settings["brokers"]})
    admin.list_topics(last.topic(), 60)  # the client does not look for a partition's leader by itself
    for answer in admin.delete_records([TopicPartition(last.topic(), last.partition(), last.offset() + 1)]).values():
        answer.result(60)


def record_an_outcome_twice(run):
    run.home.tamper("""
        INSERT INTO audit.records SELECT seq + 1000000, hash, body FROM audit.records
        WHERE seq = (SELECT min(seq) FROM audit.outcome_rows)""")


DAMAGE = [
    ("outcomes", "has 0", lambda run: run.requests.append(request())),
    ("results", "2 different", lambda run: publish(run, "results", run.home.read("results")[0].value() + b" ")),
    ("results", "0 different", lambda run: lose_a_partition(run, "results")),
    ("alerts", "were delivered", lambda run: lose_a_partition(run, "alerts")),
    ("leak", "checkpoints", lambda run: publish(run, "checkpoints", run.secrets[0])),
    ("leak", "worker-9.log", lambda run: (run.home.path / "worker-9.log").write_text(run.secrets[-1])),
    ("chain", "", lambda run: run.home.tamper("UPDATE audit.records SET body = body || ' ' WHERE seq = 50")),
    ("outcomes", "has 2", record_an_outcome_twice),
]


def test_nothing_is_lost_or_leaked_and_the_checker_would_have_noticed(run):
    known = run.check()
    assert known == []
    assert run.secrets and run.home.scalar("SELECT count(*) FROM audit.alerts") >= len(run.secrets) / 2

    for kind, words, damage in DAMAGE:
        damage(run)
        found = run.check()
        assert any(fault.startswith(kind) and words in fault for fault in set(found) - set(known)), (kind, words)
        known = found
