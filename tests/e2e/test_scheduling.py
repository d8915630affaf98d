"""Fairness, agents' limits, memory, deadlines and cancellation. Order is judged from the record, not from a clock."""

import datetime
import signal
import subprocess

import pytest
from harness import cancellation, encode, request, sleeper, validate, wait_for

MOST_AT_ONCE = """
    SELECT max((SELECT count(*) FROM audit.executions b
                WHERE b.agent_id LIKE %s AND b.started_at IS NOT NULL AND b.seq <= a.seq AND b.finished_seq > a.seq))
    FROM audit.executions a"""


@pytest.fixture
def box(box):
    """Its workers do not wait for sleepers at the end."""
    yield box
    box.sql("UPDATE glovebox.inbox SET halt = 'cancelled', ends_at = now()")


def moment(seconds_from_now):
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds_from_now)).isoformat()


def test_a_flood_of_slow_jobs_does_not_hold_up_another_agent(box):
    worker = box.serve(jobs=4)
    box.produce(*(sleeper(agent_id="flood") for _ in range(2000)))
    box.wait_until_queued(2000)
    box.produce(request(id="quiet"))

    assert box.result_of("quiet")["status"] == "ok"
    assert len(box.records("finished")) == 1
    worker.kill()


def test_agents_take_turns_and_each_keeps_its_own_order(box):
    box.serve(jobs=1)
    box.produce(sleeper(id="gate"))
    box.wait_until_started(1)
    box.produce(*(request(id=f"{agent}{n}", agent_id=agent) for agent in "abc" for n in range(3)))
    box.wait_until_queued(10)
    box.call("cancel", "gate", "--agent", "tester")
    box.documents("results", 10)

    order = [record["facts"]["id"] for record in box.records("started")[1:]]
    assert order == [f"{agent}{n}" for n in range(3) for agent in "abc"]


def test_a_full_inbox_stops_only_the_partition_that_filled_it(box):
    worker = box.serve(jobs=4, inbox_max=100)
    box.produce(*(sleeper(agent_id="flood") for _ in range(2000)))
    box.wait_until_queued(100)
    box.produce(request(id="quiet"), partition=1)

    assert box.result_of("quiet")["status"] == "ok"
    assert box.scalar("SELECT count(*) FROM glovebox.inbox") <= 100 + 256
    worker.kill()


def test_an_agents_limits_hold_across_workers(box):
    box.configure('[agents."*"]\nmax_running = 2\n[agents.paced]\nmax_running = 9\nmax_per_minute = 300\nburst = 2')
    box.serve()
    box.serve()
    box.produce(*(sleeper(0.3, agent_id="narrow") for _ in range(8)), *(request(agent_id="paced") for _ in range(12)))

    assert {result["status"] for result in box.documents("results", 20)} == {"ok"}
    assert box.scalar(MOST_AT_ONCE, "narrow") == 2
    first = box.scalar("SELECT min(recorded_at) FROM audit.event_rows WHERE kind = 'worker_started'")
    paid = box.scalar("SELECT paid_until FROM glovebox.paces WHERE agent_id = 'paced'")
    last = box.scalar("SELECT max(started_at) FROM audit.executions WHERE agent_id = 'paced'")
    assert paid - first >= datetime.timedelta(seconds=12 * 0.2)
    assert paid - last <= datetime.timedelta(seconds=2 * 0.2)


@pytest.mark.parametrize("through_kafka", [True, False])
def test_running_jobs_fit_the_memory_that_is_set_aside(box, through_kafka):
    box.settings["jobs_memory_mb"] = 250
    jobs = [sleeper(0.3, agent_id=f"a{n}", limits={"memory_mb": 100}) for n in range(6)]
    jobs.append(request(id="huge", limits={"memory_mb": 251}))
    if through_kafka:
        box.serve()
        box.produce(*jobs)
    results = box.documents("results", 7) if through_kafka else box.run_all(jobs)

    assert sorted(result["status"] for result in results) == ["denied"] + ["ok"] * 6
    assert "above the 250" in next(result["reason"] for result in results if result["id"] == "huge")
    assert box.scalar(MOST_AT_ONCE, "%") == 2


def test_a_deadline_ends_a_job_that_is_late_waiting_or_running(box):
    box.serve(jobs=1)
    box.produce(sleeper(id="running", deadline=moment(8)))
    box.wait_until_started(1)
    late = request(id="late", deadline="2020-01-01T00:00:00+01:00")
    box.produce(validate(late, "request"), request(id="waiting", deadline=moment(1)))

    assert [box.result_of(job)["status"] for job in ("late", "waiting", "running")] == ["expired"] * 3
    assert box.result_of("running")["stdout"] == "asleep\n"
    assert [record["facts"]["id"] for record in box.records("finished")][-1] == "running"
    assert len(box.records("started")) == 1
    assert box.run_all([late | {"deadline": moment(600)}]) == [box.result_of("late")]
    assert box.call("run", "-", "--deadline", "5min", stdin=b"print(1)").stdout == b"1\n"
    assert b"--deadline takes" in box.call("run", "-", "--deadline", "soon", stdin=b"1", expect=2).stderr


@pytest.mark.parametrize("way", ["database", "kafka"])
def test_cancel_stops_a_waiting_held_or_running_job(box, new_home, way):
    box.configure("[agents.tester]\nprofiles = ['default', 'strict']")
    box.serve(jobs=1)
    box.produce(request("open('/etc/shadow')", id="held", profile="strict"), request(id="done"))
    box.produce(sleeper(id="running"), sleeper(id="waiting"))
    box.wait_until_started(2)
    box.wait_until_queued(3)
    agent = box if way == "database" else new_home(**{k: v for k, v in box.settings.items() if "database" not in k})

    def cancel(job, agent_id="tester", **options):
        return agent.json("cancel", job, "--agent", agent_id, "--timeout", 90, **options)["state"]

    assert cancel("running", "stranger", expect=1) == cancel("unknown", expect=1) == "refused"
    assert cancel("done", expect=1) == "ok"
    for job in ("held", "waiting", "running"):
        assert cancel(job) == ("stopping" if way == "database" else "cancelled")
        assert box.result_of(job)["status"] == "cancelled"
    assert cancel("running") == "cancelled"
    assert box.result_of("running")["stdout"] == "asleep\n"
    assert [record["facts"]["id"] for record in box.records("started")] == ["done", "running"]
    kinds = [record["body"]["kind"] for record in box.json("audit", "show", "running", "--agent", "tester")["records"]]
    assert kinds == ["started", "cancel", "finished"]
    assert box.json_lines("approvals", "list") == []
    box.call("audit", "verify")


def test_a_cancellation_follows_its_job_through_kafka(box):
    box.serve()
    box.stop_workers()
    box.produce(sleeper(id="job"), validate(cancellation("job"), "cancellation"))
    box.serve()

    assert box.result_of("job")["status"] == "cancelled"


def test_cancel_stops_a_job_of_run(box):
    run = box.spawn("run", "--requests", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    run.stdin.write(encode(sleeper(id="job")))
    run.stdin.close()
    box.wait_until_started(1)
    box.call("cancel", "job", "--agent", "tester")

    assert b'"status":"cancelled"' in run.stdout.read()
    assert run.wait(60) == 0


def test_a_lost_worker_is_recorded_and_a_job_that_may_not_be_retried_is_not(box):
    first = box.serve(lease_ms=1000)
    box.produce(sleeper(id="once", retry=False), sleeper(3, id="again"))
    box.wait_until_started(2)
    first.kill()
    box.serve(lease_ms=1000)

    assert (box.result_of("once")["status"], box.result_of("again")["status"]) == ("interrupted", "ok")
    assert len(box.records("started")) == 3
    lost = {(each["facts"]["id"], each["facts"]["attempt"], each["facts"]["worker"]) for each in box.records("lost")}
    worker = box.records("worker_started")[0]["facts"]["worker"]
    assert lost == {("once", 1, worker), ("again", 1, worker)}
    box.call("audit", "verify")


def test_a_worker_that_wakes_stops_the_job_that_it_lost(box):
    frozen = box.serve(lease_ms=1000)
    box.produce(sleeper(id="job", retry=False))
    box.wait_until_started(1)
    frozen.send_signal(signal.SIGSTOP)
    box.serve(lease_ms=1000)
    assert box.result_of("job")["status"] == "interrupted"

    frozen.send_signal(signal.SIGCONT)
    wait_for(lambda: "passed to another worker" in box.logs(), "the job to be stopped", timeout=60)
    assert len(box.records("finished")) == 1
