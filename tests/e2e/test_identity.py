"""Signed requests. The signatures here are OpenSSL's own, as any client's would be."""

import base64
import json
import subprocess
import uuid

import pytest
from harness import cancellation, encode, request, sleeper, wait_for

VAULT = """
[secrets.TOKEN]
env = "VAULT_TOKEN"
[profiles.vault]
secrets = ["TOKEN"]
[agents.tester]
profiles = ["default", "strict", "vault"]
"""


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], capture_output=True, check=True).stdout


class Key:
    def __init__(self, box, agent_id, *options):
        self.box, self.path = box, box.path / f"{uuid.uuid4().hex}.pem"
        self.id = box.json("keys", "issue", agent_id, "--out", self.path, *options)["key_id"]

    def sign(self, message):
        (self.box.path / "message").write_bytes(encode(message))
        return base64.b64encode(
            openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.path, "-in", self.box.path / "message")
        )

    def send(self, *messages):
        for message in messages:
            self.box.produce(message, headers={"signature": self.sign(message)})


@pytest.fixture
def box(box, monkeypatch):
    monkeypatch.setenv("VAULT_TOKEN", uuid.uuid4().hex)
    box.configure(VAULT)
    return box


def listed(box, *arguments):
    return sorted(row["request_id"] for row in box.json_lines("audit", "list", *arguments))


def test_a_forger_takes_no_profile_no_id_and_no_result(box):
    box.serve()
    own, other = Key(box, "tester"), Key(box, "other")
    job = request("print('private')", id="job", profile="vault", secrets=["TOKEN"])
    own.send(request("print('private')", id="earlier"), sleeper(id="running"))
    box.result_of("earlier")

    box.produce(job, request("print('private')", id="earlier"), request("guess", id="earlier"), cancellation("running"))
    other.send(job, cancellation("running"))
    box.produce(encode(job) + b" ", headers={"signature": own.sign(job)})
    box.produce(job, headers={"signature": b"\xff" * 5000})

    refusals = [result for result in box.documents("results", 9) if not result["accepted"]]
    assert [(result["status"], result["stdout"]) for result in refusals] == [("invalid", "")] * 8
    assert {letter["cause"] for letter in box.documents("dead-letters", 8)} == {"unauthenticated"}
    assert box.records("cancel") == []
    own.send(job, cancellation("running"))
    assert (box.result_of("job")["stdout"], box.result_of("running")["status"]) == ("private\n", "cancelled")
    assert box.records("cancel")[0]["facts"]["auth"] == {"method": "ed25519", "key_id": own.id}
    stored = box.everything_stored() + box.logs().encode()
    assert own.sign(job) not in stored
    assert base64.b64decode(own.sign(job)) not in stored


def test_the_record_says_how_each_request_came_and_what_it_was_given(box):
    box.serve()
    own, delegate = Key(box, "tester"), Key(box, "gateway", "--delegate")
    own.send(request(id="signed", profile="vault", secrets=["TOKEN"]), request(id="denied", secrets=["TOKEN"]))
    delegate.send(request(id="delegated"))
    box.produce(request(id="unsigned", agent_id="keyless"), partition=3)
    box.documents("results", 4)

    assert listed(box, "--auth", "ed25519") == listed(box, "--key-id", own.id) == ["denied", "signed"]
    assert listed(box, "--auth", "delegate") == listed(box, "--partition", 0, "--offset", 2) == ["delegated"]
    assert (
        listed(box, "--auth", "none") == listed(box, "--topic", box.topic("requests"), "--partition", 3) == ["unsigned"]
    )
    assert listed(box, "--granted", "TOKEN") == ["signed"]
    assert listed(box, "--topic", "another") == []
    assert b"--auth must be" in box.call("audit", "list", "--auth", "password", expect=2).stderr

    box.call("audit", "erase", "--granted", "TOKEN", "--reason", "test")
    assert box.sql("SELECT key_id, secrets FROM audit.executions WHERE request_id = 'signed'") == [(own.id, None)]
    box.call("audit", "verify")
    box.tamper("UPDATE audit.admission_rows SET key_id = 'ff' WHERE request_id = 'signed'")
    box.call("audit", "verify", expect=1)


def test_revoking_a_key_denies_its_waiting_and_held_jobs(box):
    box.serve(jobs=1)
    old, new = Key(box, "tester"), Key(box, "tester")
    old.send(request("open('/etc/shadow')", id="held", profile="strict"))
    box.documents("results", 1)
    new.send(sleeper(id="gate"), request(id="kept"))
    old.send(request(id="waiting"))
    box.wait_until_queued(4)
    box.wait_until_started(1)

    assert box.json("keys", "revoke", old.id, "--reason", "lost")["denied_jobs"] == 2
    for job in ("held", "waiting"):
        assert (box.result_of(job)["status"], "revoked" in box.result_of(job)["reason"]) == ("denied", True)
    old.send(request(id="late"))
    assert "has been revoked" in box.documents("dead-letters", 1)[0]["reason"]
    new.send(cancellation("gate"))
    assert box.result_of("kept")["status"] == "ok"
    assert [(key["key_id"], key["state"]) for key in box.json_lines("keys", "list")] == [
        (old.id, "revoked"),
        (new.id, "active"),
    ]
    box.call("keys", "revoke", old.id, expect=1)
    box.call("keys", "revoke", "nothing", expect=1)
    box.call("audit", "verify")


def test_every_command_that_acts_for_an_agent_needs_its_key(box):
    box.serve()
    own, other = Key(box, "cli"), Key(box, "other")
    ref = box.call("put", "-", stdin=b"data", agent_key=own.path).stdout.decode().strip()
    for key in ({}, {"agent_key": other.path}):
        for command, code in (
            (["put", "-"], 2),
            (["fetch", ref], 2),
            (["cancel", "job"], 1),
            (["run", "-"], 1),
            (["submit", "-", "--wait"], 1),
        ):
            done = box.call(*command, stdin=b"print(1)", expect=code, **key)
            assert (done.stdout, b"signature" in done.stderr) == (b"", True), command

    assert box.call("fetch", ref, "--agent-key", own.path).stdout == b"data"
    for command in (["run", "-"], ["submit", "-", "--wait"]):
        assert box.call(*command, stdin=b"print(1)", agent_key=own.path).stdout == b"1\n"
    assert own.path.stat().st_mode & 0o777 == 0o600
    assert b"exists" in box.call("keys", "issue", "cli", "--out", own.path, expect=2).stderr
    assert b"not an unencrypted Ed25519" in box.call("run", "-", agent_key=box.path / "glovebox.toml", expect=2).stderr


def test_a_setting_requires_signatures_of_all_and_an_agent_may_bring_its_own_key(box):
    private, public = box.path / "own.pem", box.path / "own.pub"
    openssl("genpkey", "-algorithm", "ed25519", "-out", private)
    openssl("pkey", "-in", private, "-pubout", "-out", public)
    assert b"must sign" in box.call("run", "-", "--require-signatures", stdin=b"print(1)", expect=1).stderr
    box.call("keys", "issue", "cli", "--public-key", public)
    box.call("keys", "issue", "another", "--public-key", public, expect=1)
    box.call("keys", "rotate")

    assert box.call("run", "-", stdin=b"print(1)", agent_key=private, require_signatures="true").stdout == b"1\n"


def test_the_database_cannot_issue_a_key(box):
    own, thief = Key(box, "tester"), Key(box, "thief")
    swap = """convert_to(replace(convert_from(body, 'UTF8'), '"thief"', '"tester"'), 'UTF8')"""
    box.tamper(f"UPDATE audit.records SET body = {swap}")

    assert box.run_all([request()], agent_key=thief.path)[0]["accepted"] is False
    assert box.run_all([request()], agent_key=own.path)[0]["status"] == "ok"


def test_a_forgers_refusal_is_not_taken_for_the_agents_own(box):
    own = Key(box, "tester")
    box.serve()
    line = encode(sleeper(id="job"))
    submit = box.spawn(
        "submit", "--requests", "-", "--wait", "--agent-key", own.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    submit.stdin.write(line)
    submit.stdin.close()
    box.wait_until_started(1)
    box.produce(line)
    box.documents("results", 1)
    own.send(cancellation("job"))

    assert json.loads(submit.stdout.read())["status"] == "cancelled"
    assert submit.wait(60) == 0


def test_an_agent_can_have_its_own_results_topic(box):
    topic = box.settings["group"] + ".own"
    box.configure(f"[agents.cli]\nresults_topic = '{topic}'")
    box.serve()

    assert box.call("submit", "-", "--wait", stdin=b"print('private')").stdout == b"private\n"
    box.produce(request(id="shared"), request(agent_id="cli", oops=1))
    box.documents("dead-letters", 1)
    assert box.result_of("shared")
    box.wait_until_idle()
    assert [result["id"] for result in box.documents("results")] == ["shared"]
    box.configure(f"[agents.cli]\nresults_topic = '{box.topic('requests')}'")
    wait_for(lambda: "has another use" in box.logs(), "the reload to be refused")
    box.settings["results_topic"] = topic
    assert [result["status"] for result in box.documents("results", 2)] == ["ok", "invalid"]
