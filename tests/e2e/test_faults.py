"""Nothing runs unrecorded, and each request has one outcome, when services and workers fail."""

import contextlib
import os
import signal
import subprocess
import uuid

import psycopg
import pytest
from harness import encode, get, has_ended, metrics, request, sleeper, wait_for
from proxy import LossyProxy


@pytest.fixture
def stoppable(own_topics, new_home):
    """A home with a private PostgreSQL, which `run` starts, and a deployment that uses it."""
    home = new_home()
    home.run("pass")
    served = new_home(keyring=home.path / "keyring.json")
    served.settings |= {name.removeprefix("GLOVEBOX_").lower(): url for name, url in home.json("local", "env").items()}
    served.settings |= own_topics
    return home, served


def stop_postgres(home):
    pid = home.service_pid("postgres")
    os.kill(pid, signal.SIGINT)
    wait_for(lambda: has_ended(pid), "PostgreSQL to stop")


def test_no_job_starts_without_the_database_and_work_resumes_by_itself(stoppable):
    home, served = stoppable
    worker = served.serve()
    served.produce(request("import time; time.sleep(2)", id="caught"))
    wait_for(lambda: len(served.records("started")) == 2, "the job to start")

    stop_postgres(home)
    served.produce(*(request("import time; print(time.time())") for _ in range(5)))
    wait_for(lambda: "requests wait in Kafka" in served.logs(), "the worker to meet the requests")
    wait_for(lambda: "waiting for the database" in served.logs(), "the running job to end")
    assert served.read("results") == []
    wait_for(lambda: get(worker, "/readyz") == (503, "the database does not answer\n"), "the worker to say so")
    assert get(worker, "/healthz")[0] == 200
    assert b"PostgreSQL" in served.call("run", "-", stdin=b"print(1)", expect=2).stderr

    home.run("pass")
    results = served.documents("results", 6)
    back = served.scalar("SELECT extract(epoch FROM pg_postmaster_start_time())")
    assert {result["status"] for result in results} == {"ok"}
    assert all(float(result["stdout"]) > back for result in results if result["id"] != "caught")
    assert served.scalar("SELECT max(attempt) FROM audit.executions") == 1
    assert worker.poll() is None
    served.call("audit", "verify")


def test_an_outage_longer_than_the_lease_runs_no_job_twice(stoppable):
    home, served = stoppable
    served.serve(lease_ms=6000)
    served.produce(request("import time; time.sleep(12)", limits={"wall_ms": 60_000}))
    wait_for(lambda: len(served.records("started")) == 2, "the job to start")
    served.serve(lease_ms=6000)

    stop_postgres(home)
    wait_for(lambda: served.logs().count("could not be renewed") >= 5, "the lease to run out")
    home.run("pass")

    assert served.documents("results", 1)[0]["status"] == "ok"
    assert served.scalar("SELECT max(attempt) FROM audit.executions") == 1


def test_a_closed_pipe_leaves_no_job_unfinished(box):
    lines = b"\n".join(encode(request(f"import time; time.sleep({n / 4})")) for n in range(4))
    run = box.spawn("run", "--requests", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    run.stdout.close()
    run.stdin.write(lines)
    run.stdin.close()

    assert run.wait(60) == 2
    assert box.scalar("SELECT count(*) FROM glovebox.inbox") == 0
    assert len(box.records("started")) == len(box.records("finished")) > 0


def test_a_job_does_not_run_if_its_start_cannot_be_recorded(box):
    box.sql("ALTER TABLE audit.admission_rows ADD CHECK (request_id <> 'refused')")
    never_ends = request("import time; time.sleep(200)", id="refused", limits={"wall_ms": 300_000})
    box.serve()
    box.produce(never_ends, request(id="fine"))

    wait_for(lambda: "has no outcome yet" in box.logs(), "the refusal")
    assert [result["id"] for result in box.documents("results", 1)] == ["fine"]
    assert [record["facts"]["id"] for record in box.records("started")] == ["fine"]


def test_a_commit_whose_answer_is_lost_is_not_made_twice(box):
    with contextlib.closing(LossyProxy(box.settings["database_url"], losses=4)) as proxy:
        results = box.run_all([request(oops=1), request("print(7)")], "--jobs", 1, database_url=proxy.url)

    assert proxy.losses == 0
    assert [(result["status"], result["stdout"]) for result in results] == [("invalid", ""), ("ok", "7\n")]
    assert box.json("audit", "verify")["records"] == 7


def test_the_job_of_a_killed_worker_is_run_by_another(box):
    first = box.serve(lease_ms=1000)
    box.produce(request("import time; time.sleep(1.5); print('done')"))
    wait_for(lambda: box.records("started"), "the job to start")
    first.kill()
    box.serve(lease_ms=1000)

    assert box.documents("results", 1)[0]["stdout"] == "done\n"
    assert [record["facts"]["attempt"] for record in box.records("started")] == [1, 2]
    assert box.sql("SELECT attempt, status FROM audit.executions") == [(2, "ok")]


def test_a_job_that_keeps_losing_workers_ends_interrupted(box):
    job = request("import time; time.sleep(9)")
    box.settings |= {"lease_ms": 1000, "max_attempts": 1}
    box.serve()
    box.produce(job)
    wait_for(lambda: box.records("started"), "the job to start")
    box.workers[0].kill()

    assert box.run_all([job])[0]["status"] == "interrupted"
    assert len(box.records("started")) == 1


def test_a_frozen_worker_cannot_record_a_second_outcome(box):
    job = request(f"import time; time.sleep(1); print('{uuid.uuid4()}')")
    frozen = box.serve(lease_ms=1000)
    box.produce(job)
    wait_for(lambda: box.records("started"), "the job to start")
    frozen.send_signal(signal.SIGSTOP)

    assert box.run_all([encode(job)])[0]["status"] == "ok"
    frozen.send_signal(signal.SIGCONT)
    wait_for(lambda: "passed to another worker" in box.logs(), "the worker to wake")
    assert [record["facts"]["attempt"] for record in box.records("finished")] == [2]


@pytest.mark.parametrize("last_words", ["SELECT 1", "COPY glovebox.outbox FROM STDIN"])
def test_a_writer_that_freezes_with_the_chain_locked_is_thrown_out(box, last_words):
    box.serve()
    with contextlib.closing(psycopg.connect(box.settings["database_url"], autocommit=True)) as frozen:
        frozen.execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'; SELECT FROM audit.head FOR UPDATE")
        frozen.pgconn.exec_(last_words.encode())
        box.produce(request(id="job"))

        assert box.result_of("job")["status"] == "ok"


def test_a_full_disk_pauses_intake_and_work_resumes_by_itself(box):
    worker = box.serve()
    box.produce(sleeper(2, id="caught"))
    box.wait_until_started(1)
    box.sql("""
        CREATE FUNCTION public.no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER full_disk BEFORE INSERT ON audit.records EXECUTE FUNCTION public.no_space();
        CREATE TRIGGER full_disk BEFORE INSERT ON glovebox.inbox EXECUTE FUNCTION public.no_space()""")
    box.produce(*(request() for _ in range(300)))
    wait_for(lambda: metrics(worker)["glovebox_consumer_lag_messages"] == 300, "the requests to wait in Kafka")
    wait_for(lambda: get(worker, "/readyz")[0] == 503, "the worker to say so")

    box.sql("DROP FUNCTION public.no_space CASCADE")
    assert {result["status"] for result in box.documents("results", 301)} == {"ok"}
    assert len(box.records("started")) == 301
    wait_for(lambda: get(worker, "/readyz")[0] == 200, "the worker to be ready")


def test_sigterm_lets_running_jobs_finish_and_commits_offsets(box):
    worker = box.serve()
    box.produce(b"junk", request("import time; time.sleep(1)", id="running"))
    wait_for(lambda: box.records("started"), "the job to start")
    worker.terminate()

    assert worker.wait(60) == 0
    assert [result["status"] for result in box.documents("results")] == ["ok"]
    box.produce(request(id="sent-while-down"))
    box.serve()
    assert [result["id"] for result in box.documents("results", 2)] == ["running", "sent-while-down"]
    assert len(box.records("rejected")) == 1
