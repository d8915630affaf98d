"""A held job waits for a person's signed decision, and for nothing else."""

import hashlib
import json

import pytest
from harness import make_token, request, wait_for

RISKY = "import os\nif os.getpid() < 0:\n    print(open('/etc/shadow').read())\nprint('ran')"
RULE = "reads-password-hashes"
STRICT = "[agents.tester]\nprofiles = ['default', 'strict']\n"


def risky(**fields):
    return request(RISKY, **{"id": "job", "profile": "strict"} | fields)


def steps(box):
    bodies = (json.loads(body) for (body,) in box.sql("SELECT body FROM audit.records ORDER BY seq"))
    return [body for body in bodies if body["facts"].get("id") == "job"]


def kinds(box):
    return [body["kind"] for body in steps(box)]


def statuses(box, count):
    return [result["status"] for result in box.documents("results", count) if result["id"] == "job"]


def listed(box, *arguments):
    return [row["request_id"] for row in box.json_lines("audit", "list", *arguments)]


@pytest.fixture
def held(box):
    box.configure(STRICT)
    (result,) = box.run_all([risky(user_id="u-held", task="look around")])
    assert result["status"] == "held"
    return box


def test_hold_restart_approve_and_run_through_kafka(box):
    box.configure(STRICT)
    worker = box.serve(inbox_max=1, max_attempts=1)
    box.produce(risky())
    (first,) = box.documents("results", 1)
    assert (first["status"], first["accepted"], first["stdout"]) == ("held", True, "")
    assert f"{RULE} (high, line 3)" in first["reason"]
    assert box.sql("SELECT status, started_at FROM audit.executions") == [("held", None)]

    worker.kill()
    worker.wait()
    box.serve(inbox_max=1, max_attempts=1, group=box.settings["group"] + "-next")
    box.produce(request(id="other"))
    # The new group reads the held request again, as a repeat.
    results = box.documents("results", 3)
    assert [(result["id"], result["status"]) for result in results[1:]] == [("job", "held"), ("other", "ok")]
    assert results[1] == first
    assert listed(box, "--status", "held") == listed(box, "--rule", RULE) == ["job"]

    (waiting,) = box.json_lines("approvals", "list")
    assert (waiting["id"], waiting["state"], waiting["rules"]) == ("job", "pending", [RULE])
    assert box.json("approvals", "show", "job")["code"] == RISKY
    assert b"/etc/shadow" in box.call("approvals", "show", "job").stdout
    box.call("keys", "rotate")
    box.call("approvals", "approve", "job", "--by", "ada", "--reason", "a drill", "--digest", waiting["request_digest"])

    final = box.documents("results", 5)[-1]
    assert (final["status"], final["stdout"], final["alerts"]) == ("ok", "ran\n", first["alerts"])
    box.wait_until_idle()
    assert [alert["finding_info"]["uid"] for alert in box.documents("alerts")] == [first["alerts"][0]["id"]]
    assert kinds(box) == ["held", "approval", "started", "finished"]
    hold, approval, started, _ = steps(box)
    assert approval["facts"]["request_digest"] == hold["facts"]["request_digest"] == started["facts"]["request_digest"]
    assert (started["facts"]["attempt"], started["facts"]["request"]["decision"]) == (1, approval["seq"])
    assert box.sql("SELECT approved, decided_by, reason FROM audit.approvals") == [(True, "ada", "a drill")]
    assert box.sql("SELECT status, alerts FROM audit.executions WHERE request_id = 'job'") == [("ok", 1)]
    assert len(box.json("audit", "show", "job")["records"]) == 4
    assert listed(box, "--status", "held") == box.json_lines("approvals", "list") == []
    for more in ([], ["--agent", "tester"]):
        assert listed(box, "--rule", RULE, *more) == listed(box, "--severity", "high", *more) == ["job"]
    box.call("audit", "verify")


def test_submit_returns_with_the_hold_and_the_hold_expires(box):
    box.configure(STRICT + "[profiles.strict]\nhold_s = 1")
    box.serve()
    (result,) = box.json_lines("submit", "--requests", "-", "--wait", stdin=json.dumps(risky()).encode())
    assert result["status"] == "held"
    assert statuses(box, 2) == ["held", "expired"]
    assert b"already expired" in box.call("approvals", "approve", "job", "--reason", "late", expect=1).stderr
    assert kinds(box) == ["held", "finished"]


def test_a_rejection_denies_with_its_reason_and_is_final(held):
    assert held.run_all([risky(user_id="u-held", task="look around")])[0]["status"] == "held"
    assert held.run_all([risky()])[0]["status"] == "invalid"
    held.call("approvals", "reject", "job", expect=2)
    held.call("approvals", "reject", "absent", "--reason", "no", expect=1)
    held.call("approvals", "approve", "job", "--reason", "yes", "--digest", "another", expect=1)
    held.call("approvals", "reject", "job", "--reason", "use the test fixture")
    assert b"already rejected" in held.call("approvals", "approve", "job", "--reason", "yes", expect=1).stderr

    (result,) = held.run_all([risky(user_id="u-held", task="look around")])
    assert (result["status"], result["reason"]) == ("denied", "A reviewer rejected this job: use the test fixture")
    assert kinds(held) == ["held", "rejected", "veto", "finished"]  # the second is the conflict
    assert held.json("approvals", "list", "--all")["state"] == "rejected"


def test_an_approval_does_not_outrank_a_policy_that_now_denies(held):
    held.call("approvals", "approve", "job", "--reason", "fine")
    held.configure(STRICT + "[profiles.strict.actions]\nhigh = 'deny'")
    assert held.run_all([risky(user_id="u-held", task="look around")])[0]["status"] == "denied"
    assert "started" not in kinds(held)


@pytest.mark.parametrize("forgery", ["copied", "rewritten"])
def test_the_superuser_cannot_approve(held, forgery):
    held.run_all([risky(id="twin")])
    held.call("approvals", "approve", "twin", "--reason", "fine")
    (genuine,) = held.records("approval")
    (hold,) = steps(held)
    if forgery == "copied":
        held.tamper("UPDATE audit.event_rows SET request_id = 'job' WHERE kind = 'approval'")
    else:
        ((seq, previous),) = held.sql("SELECT next_seq, hash FROM audit.head")
        hold_hash = held.scalar("SELECT hash FROM audit.records WHERE seq = %s", hold["seq"]).hex()
        facts = genuine["facts"] | {"id": "job", "request_digest": hold["facts"]["request_digest"]}
        facts["held"] = {"seq": hold["seq"], "hash": hold_hash}
        forged = genuine | {"seq": seq, "prev": previous.hex(), "facts": facts, "payloads": {}}
        body = json.dumps(forged, separators=(",", ":")).encode()
        digest = hashlib.sha256(b"\0" + body).digest()
        held.sql("INSERT INTO audit.records VALUES (%s, %s, %s)", seq, digest, body)
        held.sql("INSERT INTO audit.event_rows VALUES (%s, now(), 'approval', 'tester', 'job')", seq)
        held.sql("UPDATE audit.head SET next_seq = %s, hash = %s", seq + 1, digest)
    held.sql("UPDATE glovebox.inbox SET held_until = NULL, was_held = false WHERE request_id = 'job'")

    held.serve()
    wait_for(lambda: "stays held" in held.logs(), "the worker to look at the job")
    assert "started" not in kinds(held)
    assert held.json("approvals", "show", "job")["state"] == "pending"
    held.call("audit", "verify", expect=1)


def test_the_superuser_cannot_show_the_reviewer_other_code(held):
    held.tamper("UPDATE audit.payloads SET content = 'print(1)' WHERE name = 'code'")
    shown = held.json("approvals", "show", "job", expect=1)
    assert shown["state"] == "damaged"
    assert "code" not in shown
    assert b"damaged" in held.call("approvals", "approve", "job", "--reason", "looks fine", expect=1).stderr


def test_an_approval_does_not_pass_to_other_content_under_the_same_id(held):
    held.call("approvals", "approve", "job", "--reason", "fine")
    approved = held.scalar("DELETE FROM glovebox.inbox RETURNING request_digest")
    assert held.run_all([risky(stdin="other")])[0]["status"] == "error"
    assert "started" not in kinds(held)
    assert steps(held)[-1]["facts"]["request_digest"] != approved


def test_erasure_reaches_the_hold_and_the_decision_once_the_job_is_over(held):
    erase = ("audit", "erase", "--user", "u-held", "--reason", "asked")
    assert held.json(*erase)["in_progress"] == 1
    held.call("approvals", "approve", "job", "--reason", "known to the team")
    assert held.run_all([risky(user_id="u-held", task="look around")])[0]["status"] == "ok"

    assert held.json(*erase)["erased"] == {"executions": 1, "rejections": 0, "others": 0, "records": 4}
    stored = held.everything_stored()
    assert not [
        text for text in (b"u-held", b"look around", b"os.getpid() < 0", b"known to the team") if text in stored
    ]
    assert held.json("approvals", "show", "job")["state"] == "erased"
    held.call("audit", "verify")


def test_a_secret_in_the_code_holds_too_and_one_agent_cannot_hold_without_end(box):
    box.configure(STRICT + "[profiles.strict]\nmax_held = 1")
    token = make_token()
    first, second = box.run_all([request(f"key = '{token}'", profile="strict"), risky()], "--jobs", 1)
    assert (first["status"], second["status"]) == ("held", "denied")
    assert "secret-in-code" in first["reason"]
    assert "max_held" in second["reason"]
    assert token.encode() not in box.everything_stored() + box.call("approvals", "show", first["id"]).stdout
