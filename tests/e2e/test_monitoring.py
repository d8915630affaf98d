"""Metrics, health, traces and progress."""

import json
import os
import pty
import re
import socket
import subprocess
import uuid

from harness import encode, get, make_token, metrics, request, sleeper, wait_for

STAGES = ["intake", "queue", "policy", "record_start", "execute", "scrub", "record_finish", "publish"]


def test_metrics_count_what_happened_and_name_nobody(box):
    worker = box.serve(jobs=1)
    assert get(worker, "/readyz") == (200, "ready\n")
    box.produce(request(f"print('{make_token()}')"), request("exit(1)"), b"junk", sleeper(id="gate"), request())
    box.wait_until_started(3)

    expected = {
        'glovebox_jobs_total{status="ok"}': 1,
        'glovebox_jobs_total{status="failed"}': 1,
        'glovebox_jobs_total{status="timeout"}': 0,
        'glovebox_rejections_total{cause="malformed"}': 1,
        'glovebox_redactions_total{rule="github-token"}': 2,
        'glovebox_alerts_total{rule="secret-in-output",severity="high"}': 1,
        "glovebox_queue_waiting_jobs": 1,
        "glovebox_queue_running_jobs": 1,
        "glovebox_slots_busy": 1,
        "glovebox_consumer_lag_messages": 0,
    }
    wait_for(lambda: expected.items() <= metrics(worker).items(), "the metrics")
    assert all(metrics(worker)[f'glovebox_stage_seconds_count{{stage="{stage}"}}'] > 0 for stage in STAGES)
    assert metrics(worker)["glovebox_checkpoint_age_seconds"] > 0
    assert "tester" not in get(worker, "/metrics")[1]
    assert get(worker, "/other")[0] == 404

    worker.terminate()
    wait_for(lambda: get(worker, "/readyz") == (503, "starting or draining\n"), "the worker to drain")
    box.call("cancel", "gate", "--agent", "tester")
    assert worker.wait(60) == 0
    ended = [line for line in map(json.loads, box.logs().splitlines()) if line["event"] == "job ended"]
    assert (ended[-1]["id"], ended[-1]["agent_id"], ended[-1]["status"]) == ("gate", "tester", "cancelled")


def test_an_address_that_is_taken_or_malformed_is_refused(box):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert b"cannot listen" in box.call("serve", metrics_address=taken.getsockname()[1], expect=2).stderr
    assert b"metrics_address must be" in box.call("serve", metrics_address="localhost", expect=2).stderr
    assert box.serve(metrics_address="off").port == 0


def test_a_trace_is_carried_to_the_result_the_alert_and_the_record(box, monkeypatch):
    trace_id, secret = uuid.uuid4().hex, uuid.uuid4().hex
    trace = f"00-{trace_id}-{uuid.uuid4().hex[:16]}-01"
    monkeypatch.setenv("HEX_SECRET", secret)
    box.configure("[secrets.HEX]\nenv = 'HEX_SECRET'")
    box.serve()
    result = box.json(
        "submit", "-", "--wait", "--id", "job", "--traceparent", trace, stdin=f"'{make_token()}'".encode()
    )
    box.produce(request(oops=1), headers={"traceparent": trace})

    assert result["traceparent"] == box.documents("alerts", 1)[0]["unmapped"]["traceparent"] == trace
    for message in box.read("results", 2) + box.read("alerts") + box.read("dead-letters", 1):
        assert dict(message.headers())["traceparent"] == trace.encode()
    assert box.json("audit", "list", "--trace-id", trace_id)["request_id"] == "job"
    assert box.json("audit", "show", "job")["request"]["traceparent"] == trace

    for number, header in enumerate([make_token(), trace.replace(trace_id, secret), b"\0\xff"]):
        box.produce(request(id=f"odd-{number}"), headers={"traceparent": header})
        assert "traceparent" not in box.result_of(f"odd-{number}")
    assert secret.encode() not in box.everything_stored()


def test_submit_shows_progress_only_on_a_terminal_and_ends_with_a_summary(box):
    box.serve()
    lines = b"\n".join(map(encode, [request(), request("exit(1)"), request()]))
    summary = rb"3 of 3 answered in [0-9.]+ s: 1 failed, 2 ok\r?\n"
    assert re.fullmatch(summary, box.call("submit", "--requests", "-", "--wait", stdin=lines).stderr)

    screen, terminal = pty.openpty()
    submit = box.spawn(
        "submit", "--requests", "-", "--wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal
    )
    assert len(submit.communicate(lines, 120)[0].splitlines()) == 3
    shown = b""
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert shown.startswith(b"\r0 of 3 answered")
    assert re.search(summary, shown)
