"""Erasure, holds and retention: what goes, what stays, and that the record still verifies."""

import json
import subprocess

import pytest
from harness import PROGRAM, Home, encode, make_token, request, wait_for
from psycopg.conninfo import make_conninfo

USER = "zoe-7431"
TOO_MUCH = {"memory_mb": 10**6}
WHY = ("--reason", "case 88")
OWN = request(
    f"print('MARK', '{make_token()}'); open('MARK.txt', 'w').write('MARK')",
    id="own",
    user_id=USER,
    task="MARK",
    labels={"MARK": "MARK"},
    stdin="MARK",
)


@pytest.fixture
def history(box):
    jobs = [
        OWN,
        request("print('KEPT')", id="other", agent_id="other", user_id="u-2"),
        request("# MARK", id="denied", user_id=USER, limits=TOO_MUCH),
        request("# MARK", id="rejected", user_id=USER, unknown=1),
    ]
    box.run_all(jobs, "--jobs", 1)
    return box


def erase(box, *selector, **options):
    return box.json("audit", "erase", *selector, *WHY, **options)


def hold(box, *filters):
    return box.json("audit", "hold", "add", *filters, *WHY)["hold"]


def erased(box):
    return sorted(row["request_id"] for row in box.json_lines("audit", "list", "--all", "--status", "erased"))


def test_erasing_a_user_leaves_nothing_of_theirs_and_the_record_verifies(history):
    fingerprint = history.scalar("SELECT fingerprint FROM audit.redactions")
    bodies = history.sql("SELECT body FROM audit.records ORDER BY seq")
    history.call("audit", "hold", "release", hold(history, "--user", USER), *WHY)

    receipt = erase(history, "--user", USER, "--by", "Dana")

    assert receipt["erased"] == {"executions": 2, "rejections": 1, "others": 1, "records": 5}
    assert all(place in receipt["notice"] for place in ("topics", "backups", "exports"))
    stored = history.everything_stored()
    assert [text for text in (USER, "MARK", fingerprint, "KEPT") if text.encode() in stored] == ["KEPT"]
    assert history.sql("SELECT body FROM audit.records ORDER BY seq")[: len(bodies)] == bodies
    assert history.sql("SELECT asked_by, reason, seq FROM audit.events WHERE kind = 'erasure'") == [
        ("Dana", "case 88", *receipt["erasure_seqs"])
    ]
    history.call("audit", "verify")
    assert erase(history, "--id", "own")["erased"]["records"] == 0
    history.call("audit", "verify")


def test_an_erased_execution_is_listed_and_shown_as_such(history):
    (erasure,) = erase(history, "--agent", "tester")["erasure_seqs"]

    assert erased(history) == ["denied", "own"]
    shown = history.json("audit", "show", "own")
    assert (shown["execution"]["status"], shown["request"], shown["result"]["status"]) == ("ok", None, "erased")
    assert history.json("audit", "show", "--seq", shown["execution"]["seq"])["erasure_seq"] == erasure
    for command in (("show", "own"), ("list",), ("list", "--rejections")):
        assert b"erased" in history.call("audit", *command).stdout
    for view in ("alerts", "redactions", "rejections"):
        assert history.sql(f"SELECT DISTINCT erased_at IS NOT NULL FROM audit.{view}") == [(True,)]


def test_a_repeat_of_an_erased_request_does_not_run(history):
    erase(history, "--id", "own")
    starts = len(history.records("started"))

    (result,) = history.run_all([OWN])

    assert (result["status"], result["accepted"], result["stdout"], result["files"]) == ("erased", True, "", [])
    assert len(history.records("started")) == starts
    assert history.run_all([OWN | {"code": "print(2)"}])[0]["accepted"] is False


def test_messages_that_were_waiting_go_out_without_the_erased_text(history):
    assert history.scalar("SELECT count(*) FROM glovebox.outbox") > 0
    erase(history, "--user", USER)

    history.serve()
    history.produce(OWN)

    assert history.documents("results", 1)[0]["status"] == "erased"
    published = json.dumps(history.documents("alerts", 2) + history.documents("dead-letters", 1))
    assert "MARK" not in published
    assert USER not in published


def test_a_dry_run_gives_the_receipt_and_changes_nothing(history):
    hold(history, "--id", "denied")
    before = history.everything_stored()

    preview = history.json("audit", "erase", "--user", USER, "--dry-run")

    assert b"Would erase" in history.call("audit", "erase", "--user", USER, "--dry-run").stdout
    assert history.everything_stored() == before
    assert preview == erase(history, "--user", USER) | {"dry_run": True, "erasure_seqs": []}


def test_an_act_that_is_unclear_or_unexplained_is_refused(history, new_home):
    before = history.everything_stored()
    for arguments, cause in {
        ("erase", *WHY): "say what to erase",
        ("erase", "--user", "", *WHY): "empty",
        ("erase", "--agent", "tester", "--older-than", "", *WHY): "write an age",
        ("erase", "--agent", "tester", "--seq", "", *WHY): "--seq",
        ("erase", "--older-than", "30", *WHY): "write an age",
        ("erase", "--seq", 1, "--user", USER, *WHY): "no other filter",
        ("erase", "--user", USER): "--reason",
        ("erase", "--text", make_token(), *WHY): "--secret",
        ("hold", "add", *WHY): "say what to hold",
        ("hold", "add", "--user", USER, "--reason", " "): "--reason",
        ("hold", "add", "--agent", make_token(), *WHY): "--secret",
    }.items():
        assert cause in history.call("audit", *arguments, expect=2).stderr.decode(), arguments
    history.call("audit", "erase", "--seq", 9999, *WHY, expect=1)
    history.call("audit", "hold", "release", 1, *WHY, expect=1)

    stranger = new_home(**history.settings)
    stranger.call("keys", "init")
    for dry_run in ((), ("--dry-run",)):
        assert b"key ring" in stranger.call("audit", "erase", "--user", USER, *WHY, *dry_run, expect=2).stderr
    assert history.everything_stored() == before


def test_a_hold_covers_later_records_and_itself_until_it_is_released(history):
    number = hold(history, "--user", USER)
    history.run("print(1)", id="later", user_id=USER)
    (listed,) = history.json_lines("audit", "hold", "list")
    assert (listed["seq"], listed["reason"], listed["filter"]) == (number, "case 88", {"users": [USER]})

    receipt = erase(history, "--older-than", "0s")

    assert receipt["held"] == {"executions": 3, "rejections": 1, "others": 1, "records": 7}
    assert (receipt["holds"], erased(history)) == ([number], ["other"])
    assert erase(history, "--seq", number)["erased"]["records"] == 0

    history.call("audit", "hold", "release", number, *WHY)
    history.call("audit", "hold", "release", number, *WHY, expect=1)
    assert history.json_lines("audit", "hold", "list") == []
    assert USER.encode() in history.call("audit", "hold", "list", "--all").stdout
    erase(history, "--older-than", "0s")
    assert erased(history) == ["denied", "later", "other", "own"]
    assert USER.encode() not in history.everything_stored()
    assert history.json_lines("audit", "hold", "list", "--all") == []
    history.call("audit", "verify")


def test_a_hold_whose_filter_was_changed_stops_all_erasure(history):
    number = hold(history, "--user", USER)
    history.sql(
        "ALTER TABLE audit.payloads DISABLE TRIGGER USER;"
        """UPDATE audit.payloads SET content = '{"users":["nobody"]}' WHERE name = 'selector'"""
    )

    assert f"hold {number} " in history.call("audit", "erase", "--user", USER, *WHY, expect=2).stderr.decode()
    assert erased(history) == []


def test_one_record_takes_the_rest_of_its_execution_with_it(history):
    seq = history.scalar("SELECT finished_seq FROM audit.executions WHERE request_id = 'own'")

    assert erase(history, "--seq", seq)["erased"] == {"executions": 1, "rejections": 0, "others": 0, "records": 2}
    history.call("audit", "verify")


def test_an_execution_in_progress_is_skipped_and_later_goes_with_all_its_attempts(box, tmp_path):
    job = request("import time; time.sleep(2)", id="slow", user_id=USER)
    (tmp_path / "jobs").write_bytes(encode(job))
    runner = box.spawn("run", "--requests", tmp_path / "jobs", "--lease-ms", 1000)
    wait_for(lambda: box.sql("SELECT 1 FROM audit.executions"), "the job to start")
    runner.kill()
    runner.wait()

    receipt = erase(box, "--user", USER)
    assert (receipt["in_progress"], receipt["erased"]["records"]) == (1, 0)

    box.run_all([job])
    assert erase(box, "--user", USER)["erased"] == {"executions": 1, "rejections": 0, "others": 0, "records": 3}
    assert USER.encode() not in box.everything_stored()
    box.call("audit", "verify")


def test_stored_files_go_unless_a_held_execution_has_them_too(box):
    upload = box.json("put", "-", "--agent", "tester", stdin=b"a,b\n")["ref"]
    files = [{"path": "in.csv", "ref": upload}]
    output = box.run("open('big.txt', 'w').write('row\\n' * 600_000)", id="a", files=files)["files"][0]["ref"]
    box.run("print(1)", id="b", files=files)
    number = hold(box, "--id", "b")

    assert erase(box, "--id", "a")["files"] == 1
    assert box.sql("SELECT DISTINCT ref FROM glovebox.file_chunks") == [(upload,)] != [(output,)]

    box.call("audit", "hold", "release", number, *WHY)
    assert erase(box, "--id", "b")["files"] == 1
    assert box.sql("TABLE glovebox.file_chunks") == []


def test_erasers_at_once_erase_each_record_once_in_batches(box):
    box.run_all([request(user_id=USER, limits=TOO_MUCH) for _ in range(2100)], "--jobs", 8)

    erasers = [box.spawn("audit", "erase", "--user", USER, *WHY, "--json", stdout=subprocess.PIPE) for _ in range(2)]
    receipts = [json.loads(eraser.communicate()[0]) for eraser in erasers]

    assert sum(receipt["erased"]["records"] for receipt in receipts) == 2100
    assert len(box.records("erasure")) >= 3
    box.call("audit", "verify")


def test_age_spares_young_records_and_the_configuration(history):
    assert erase(history, "--older-than", "1d")["erasure_seqs"] == []
    assert erase(history, "--older-than", "0s", "--agent", "other")["erased"]["executions"] == 1
    assert erase(history, "--older-than", "0s")["erased"]["executions"] == 2

    kinds = "SELECT DISTINCT kind FROM audit.payloads LEFT JOIN audit.events USING (seq) ORDER BY 1"
    assert history.sql(kinds) == [("configuration",), ("erasure",)]
    history.call("audit", "verify")


def test_a_worker_applies_retention(box):
    box.settings["retention_days"] = 30
    box.call("migrate")
    old = b"\n".join(map(encode, [request(id="old"), request(id="held")]))
    environment = box.environment() | {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    command = ["faketime", "-f", "-31d", PROGRAM, "run", "--requests", "-"]
    subprocess.run(command, env=environment, input=old, capture_output=True, check=True)
    box.run("print(1)", id="young")
    hold(box, "--id", "held")

    box.serve()

    wait_for(lambda: "retention applied" in box.logs(), "retention")
    assert erased(box) == ["old"]
    assert box.scalar("SELECT asked_by FROM audit.events WHERE kind = 'erasure'") == "retention"
    box.call("audit", "verify")


def test_the_compliance_role_may_ask_hold_and_erase_and_the_workers_may_not_erase(history):
    as_worker = {"compliance_database_url": history.settings["database_url"]}
    assert b"permission denied" in history.call("audit", "erase", "--user", USER, *WHY, expect=2, **as_worker).stderr

    url = make_conninfo(history.settings["admin_database_url"], options="-c role=glovebox_compliance")
    officer = Home(history.path, database_url=url, compliance_database_url=url)
    assert len(officer.json_lines("audit", "list", "--text", "KEPT")) == 1
    assert officer.json_lines("audit", "list", "--status", "unfinished") == []
    hold(officer, "--id", "denied")
    assert erase(officer, "--user", USER)["held"]["executions"] == 1
    assert erased(officer) == ["own"]
