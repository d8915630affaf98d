"""Alerts from what a job does, when its text gives nothing away."""

import json
import os
import socket

import pytest
from harness import make_token, request

BEHAVIOUR_RULES = {"denied-system-call", "connection-attempt", "decoy-read", "decoy-printed"}


def hidden(source):
    """A request whose program comes on stdin, under a one-time pad."""
    pad = os.urandom(len(source))
    masked = bytes(a ^ b for a, b in zip(source.encode(), pad, strict=True))
    return request(f"exec(bytes(a ^ b for a, b in zip({masked!r}, bytes.fromhex(input()))))", stdin=pad.hex())


def rules_of(result):
    return {alert["rule"] for alert in result["alerts"]} & BEHAVIOUR_RULES


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def test_hidden_code_alerts_with_what_it_did(box, listener):
    port = listener.getsockname()[1]
    deeds = {
        "denied-system-call": ("import ctypes; ctypes.CDLL(None).ptrace(0, 0, 0, 0)", "ptrace"),
        "decoy-read": ("import os; open(os.environ['HOME'] + '/.ssh/id_rsa').read()", "/home/sandbox/.ssh/id_rsa"),
        "connection-attempt": (
            f"import socket; socket.socket().connect_ex(('127.0.0.1', {port}))",
            f"connect 127.0.0.1:{port}",
        ),
    }
    box.serve()

    box.produce(*(hidden(source) | {"id": rule} for rule, (source, _) in deeds.items()))

    results = {result["id"]: result for result in box.documents("results", 3)}
    assert {name: rules_of(result) for name, result in results.items()} == {rule: {rule} for rule in deeds}
    alerts = box.documents("alerts", sum(len(result["alerts"]) for result in results.values()))
    evidence = {alert["unmapped"]["rule"]: alert["unmapped"]["evidence"] for alert in alerts}
    assert {rule: evidence[rule] for rule in deeds} == {rule: deed for rule, (_, deed) in deeds.items()}
    assert results["denied-system-call"]["blocked"] == [{"kind": "system_call", "target": "ptrace", "count": 1}]
    assert results["connection-attempt"]["blocked"] == [{"kind": "connect", "target": f"127.0.0.1:{port}", "count": 1}]
    assert results["decoy-read"]["blocked"] == []
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_printed_decoys_alert_and_are_redacted(box):
    result = box.run("cat ~/.aws/credentials ~/.ssh/* ~/.git-credentials", language="bash")

    assert rules_of(result) == {"decoy-read", "decoy-printed"}
    assert result["stdout"].count("[REDACTED:") == 5


def test_ordinary_programs_are_recorded_and_do_not_alert(box):
    result = box.run("ls -a ~; id; node -e 'fs.promises.readFile(\"main.sh\")'", language="bash", id="plain")

    assert (result["status"], result["alerts"], result["blocked"]) == ("ok", [], [])
    events = box.json("audit", "show", "plain")["behaviour"]["events"]
    programs = [event["target"] for event in events if event["kind"] == "execute"]
    assert programs == ["/usr/bin/ls", "/usr/bin/id", "/usr/bin/node"]
    assert b"/usr/bin/id" in box.call("audit", "show", "plain").stdout
    assert {"observation", "decoys"} <= set(box.scalar("SELECT controls FROM audit.executions"))


def test_targets_are_scrubbed_and_kept_out_of_the_permanent_record(box):
    token = make_token()
    job = hidden(f"import socket; socket.socket(socket.AF_UNIX).connect_ex('/tmp/marker/{token}')")

    (result,) = box.run_all([job])

    assert result["blocked"] == [{"kind": "connect", "target": "unix:/tmp/marker/[REDACTED:github-token]", "count": 1}]
    assert token.encode() not in box.everything_stored()
    assert "marker" not in json.dumps(box.records("finished"))
    box.call("audit", "verify")
