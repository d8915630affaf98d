"""From the requests topic to the results, alerts and dead-letter topics."""

import json
import subprocess

from harness import encode, make_token, request, sleeper, validate, wait_for


def test_requests_from_kcat_run_once_and_repeats_get_the_stored_result(box):
    box.serve()
    requests = [
        validate(request(f"print({n} ** 2)", id=f"job-{n}", agent_id=f"a{n % 3}"), "request") for n in range(40)
    ]
    kcat = ["kcat", "-P", "-b", box.settings["brokers"], "-t", box.topic("requests")]

    subprocess.run(kcat, input=b"\n".join(map(encode, requests)), check=True)
    first = {message.value() for message in box.read("results", 40)}
    subprocess.run(kcat, input=b"\n".join(map(encode, requests)), check=True)
    both = box.read("results", 80)

    assert {(r["id"], r["status"], r["stdout"]) for r in map(json.loads, first)} == {
        (f"job-{n}", "ok", f"{n**2}\n") for n in range(40)
    }
    assert {message.value() for message in both} == first
    assert len(box.records("started")) == len(box.records("finished")) == 40
    assert box.scalar("SELECT count(*) FROM audit.executions WHERE status = 'ok'") == 40
    assert box.scalar("SELECT count(*) FROM glovebox.inbox") == 0
    box.call("audit", "verify")


def test_a_result_is_keyed_by_agent_and_names_its_record(box):
    box.serve()
    box.produce(request(id="job-1", agent_id="analyst-7"))
    (message,) = box.read("results", 1)

    assert message.key() == b"analyst-7"
    assert dict(message.headers()) == {"id": b"job-1", "agent_id": b"analyst-7"}
    place = json.loads(message.value())["audit"]
    assert box.scalar("SELECT hash FROM audit.records WHERE seq = %s", place["seq"]).hex() == place["hash"]


def test_a_slow_job_holds_up_no_other(box):
    box.serve()
    box.produce(request("import time; time.sleep(8)", id="slow"), request(id="quick"))

    assert box.documents("results", 1)[0]["id"] == "quick"


def test_a_job_that_outlasts_the_poll_interval_runs_once_and_its_worker_stays_in_the_group(box):
    box.configure('[kafka]\n"max.poll.interval.ms" = "6000"\n"session.timeout.ms" = "6000"\n')
    box.serve(inbox_max=1, jobs=1)
    box.produce(sleeper(9, id="long"))
    box.wait_until_started(1)
    box.produce(request(id="next"))

    assert [(each["id"], each["status"]) for each in box.documents("results", 2)] == [("long", "ok"), ("next", "ok")]
    assert len(box.records("started")) == 2
    assert "maximum poll interval" not in box.logs()


def test_unusable_messages_are_dead_lettered_and_block_nothing(box):
    box.serve()
    without_ids = [None, b"", b"\xff\xfe\x00", b"[1]", b'{"code": "x"}', b"[" * 100_000]
    with_ids = {
        "unknown": (request(id="unknown", timeout=5), '"timeout" is not a known field'),
        "twice": (b'{"id": "twice", "agent_id": "a", "code": "1", "code": "2"}', '"code" is repeated'),
        "cut": (b'{"id": "cut", "agent_id": "a", "code": "print(', "ends too early"),
        "cobol": (request(id="cobol", language="cobol"), "one of bash, javascript, python"),
        "large": (request("#" * 1_010_000, id="large"), "limit of 1000000 bytes"),
    }
    box.produce(*without_ids, *(message for message, _ in with_ids.values()), request(id="good"))

    results = {result["id"]: result for result in box.documents("results", len(with_ids) + 1)}
    letters = box.documents("dead-letters", len(without_ids) + len(with_ids))
    assert results.pop("good")["status"] == "ok"
    assert results.keys() == with_ids.keys()
    for name, (_, cause) in with_ids.items():
        assert (results[name]["status"], results[name]["accepted"]) == ("invalid", False)
        assert cause in results[name]["reason"]
    assert sorted(letter["offset"] for letter in letters) == list(range(11))
    assert box.scalar("SELECT count(*) FROM audit.rejections") == 11
    box.call("audit", "verify")


def test_a_batch_that_cannot_be_decompressed_blocks_nothing(box):
    box.serve()
    room = {"message.max.bytes": 200_000_000, "batch.size": 200_000_000, "linger.ms": 20_000}
    box.produce(b"x" * 55_000_000, b"y" * 55_000_000, **room, **{"compression.type": "zstd"})
    box.produce(b"z" * 5_000_000, **room, **{"compression.type": "gzip"})
    box.produce(request(id="behind"))

    assert [result["id"] for result in box.documents("results", 1)] == ["behind"]
    letters = box.documents("dead-letters", 3)
    assert [(letter["offset"], letter["size"]) for letter in letters] == [(0, 0), (1, 0), (2, 5_000_000)]


def test_only_an_accepted_request_claims_its_id(box):
    box.serve()
    box.produce(request(id="x", nonsense=1), request("print(1)", id="x"), request("print(2)", id="x"))
    box.produce(request("print(3)", id="x", agent_id="other"))

    seen = sorted((r["agent_id"], r["accepted"], r["status"], r["stdout"]) for r in box.documents("results", 4))
    assert seen == [
        ("other", True, "ok", "3\n"),
        ("tester", False, "invalid", ""),
        ("tester", False, "invalid", ""),
        ("tester", True, "ok", "1\n"),
    ]
    assert [letter["cause"] for letter in box.documents("dead-letters", 2)] == ["malformed", "conflict"]


def test_copies_sent_before_the_outcome_each_get_the_one_result(box):
    box.serve()
    job = request("import os; print(os.urandom(8).hex())")
    box.produce(job, job, job)

    assert len({message.value() for message in box.read("results", 3)}) == 1
    assert len(box.records("started")) == 1


def test_the_worst_output_still_fits_one_message(box):
    box.serve()
    code = """
import sys
for stream in (sys.stdout, sys.stderr):
    stream.write("head" + "\\x01" * 900_000 + "tail")
for n in range(200):
    open("\\x02" * 200 + str(n), "wb").write(bytes(range(256)) * 40)
"""
    box.produce(request(code, limits={"output_kb": 1024}))
    (message,) = box.read("results", 1)

    result = json.loads(message.value())
    assert len(message.value()) <= 1_000_000
    assert (result["status"], result["truncated"]) == ("ok", {"stdout": True, "stderr": True})
    assert all(result[name].startswith("head") and result[name].endswith("tail") for name in ("stdout", "stderr"))
    assert len(result["files"]) == 200


def test_alerts_are_stored_and_published(box):
    box.serve()
    token = make_token()
    box.produce(
        request(f"print('{token}')", id="leak", user_id="u-42"),
        request("import base64\nexec(base64.b64decode('cHJpbnQoMSk='))", id="hidden"),
        request("while True: pass", id="spin", limits={"wall_ms": 200}),
        request("import base64; print(base64.b64encode(b'x'))", id="harmless"),
    )
    results = box.documents("results", 4)
    box.wait_until_idle()
    messages = box.read("alerts")

    alerts = {alert["finding_info"]["uid"]: alert["unmapped"] for alert in (json.loads(m.value()) for m in messages)}
    rules = {(alert["request_id"], alert["rule"]) for alert in alerts.values()}
    assert rules >= {("leak", "secret-in-code"), ("leak", "secret-in-output"), ("spin", "limit-hit")}
    assert {name for name, _ in rules} == {"leak", "hidden", "spin"}
    assert alerts.keys() == {alert["id"] for result in results for alert in result["alerts"]}
    assert alerts.keys() == {row[0] for row in box.sql("SELECT alert_id FROM audit.alerts")}
    assert alerts.keys() == {dict(message.headers())["ce_id"].decode() for message in messages}
    leaks = [alert for alert in alerts.values() if alert["request_id"] == "leak"]
    assert {(a["user_id"], a["secret"]["fingerprint"]) for a in leaks} == {("u-42", leaks[0]["secret"]["fingerprint"])}
    hidden = next(alert for alert in alerts.values() if alert["request_id"] == "hidden")
    assert hidden["line"] == 2
    assert "b64decode" in hidden["evidence"]
    assert len(box.json_lines("alerts")) == len(alerts)


def test_requests_wait_in_kafka_while_the_inbox_is_full(box):
    box.serve(inbox_max=1, jobs=1)
    box.produce(request("import time; time.sleep(2)", id="first"))
    wait_for(lambda: box.records("started"), "the first job")
    box.produce(*(request() for _ in range(5)))

    assert len({result["id"] for result in box.documents("results", 6)}) == 6
    finished = box.scalar("SELECT finished_at FROM audit.executions WHERE request_id = 'first'")
    assert box.scalar("SELECT count(*) FROM audit.executions WHERE started_at > %s", finished) == 5


def test_submit_waits_for_every_line_and_prints_in_order(box):
    box.serve()
    lines = [request("import time; time.sleep(0.3)", id="a"), request(id="b", oops=1), request("exit(3)", id="c")]

    results = box.json_lines("submit", "--requests", "-", "--wait", stdin=b"\n".join(map(encode, lines)))

    assert [(r["id"], r["status"]) for r in results] == [("a", "ok"), ("b", "invalid"), ("c", "failed")]
    assert box.call("submit", "-", "--wait", "--language", "sh", stdin=b"echo $((6 * 7))").stdout == b"42\n"
    assert b"-:1: no result" in box.call("submit", "--requests", "-", "--wait", stdin=b"{", expect=1).stderr


def test_submit_says_so_when_no_worker_answers(box):
    box.serve()
    box.stop_workers()

    assert b"is a worker running" in box.call("submit", "-", "--wait", "--timeout", 1, stdin=b"1", expect=1).stderr
