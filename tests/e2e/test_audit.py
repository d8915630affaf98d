"""The record: its format and its views."""

import hashlib
import json
import subprocess

from harness import encode, request


def test_the_chain_can_be_checked_from_its_description_alone(history):
    previous = bytes(32)
    for expected_seq, (seq, digest, raw) in enumerate(
        history.sql("SELECT seq, hash, body FROM audit.records ORDER BY 1")
    ):
        body = json.loads(raw)
        payloads = history.sql("SELECT name, salt, content FROM audit.payloads WHERE seq = %s", seq)
        assert seq == body["seq"] == expected_seq
        assert (body["version"], body["prev"]) == (1, previous.hex())
        assert digest == hashlib.sha256(b"\0" + raw).digest()
        assert body["payloads"] == {
            name: hashlib.sha256(salt + content).hexdigest() for name, salt, content in payloads
        }
        previous = digest

    assert history.json("audit", "verify") == {
        "ok": True,
        "records": 9,
        "last_hash": previous.hex(),
        "checkpoint_size": 9,
        "damage": None,
        "warnings": [],
    }


def test_permanent_bodies_hold_no_job_text_and_no_plain_digest_of_it(box):
    code = "print('MARK'); open('MARK', 'w').write('MARK')"
    box.run(code, user_id="MARK", task="MARK", labels={"MARK": "MARK"}, stdin="MARK")
    box.run(code, profile="MARK")
    box.run(code, MARK=1)

    bodies = b"".join(body for (body,) in box.sql("SELECT body FROM audit.records"))
    assert b"MARK" not in bodies
    assert b"MARK" in box.everything_stored()
    assert hashlib.sha256(code.encode()).hexdigest().encode() not in box.everything_stored()


def test_the_views_answer_who_ran_what(history):
    executions = (
        "SELECT request_id, user_id, status, started_at IS NOT NULL, redactions FROM audit.executions ORDER BY 1"
    )
    assert history.sql(executions) == [
        ("a", "u-1", "ok", True, 0),
        ("b", None, "ok", True, 2),
        ("c", None, "denied", False, 0),
    ]
    assert history.scalar("SELECT request_id FROM audit.executions WHERE labels ->> 'team' = 'risk'") == "a"
    assert "seccomp" in history.scalar("SELECT controls FROM audit.executions WHERE request_id = 'a'")
    assert history.sql("SELECT location, count FROM audit.redactions ORDER BY 1") == [("code", 1), ("stdout", 1)]
    assert history.sql("SELECT rule FROM audit.alerts ORDER BY 1") == [("secret-in-code",), ("secret-in-output",)]


def test_list_and_show(history):
    def listed(*filters):
        return [row["request_id"] for row in history.json_lines("audit", "list", *filters)]

    assert listed() == ["c", "b", "a"]
    assert listed("--agent", "other") == ["b"]
    assert listed("--status", "DENIED") == ["c"]
    assert listed("--before", 7, "--limit", 1) == ["b"]
    assert listed("--user", "' OR true --") == []
    shown = history.json("audit", "show", "a")
    assert (shown["request"]["code"], shown["result"]["stdout"]) == ("print('one')", "one\n")
    assert [record["body"]["kind"] for record in shown["records"]] == ["started", "finished"]
    assert history.json("audit", "show", "--seq", 4)["payloads"]["stdout"]["content"] == "one\n"
    assert b"memory_mb" in history.call("audit", "show", "c").stdout
    history.call("audit", "show", "nobody", expect=1)


def test_awkward_bytes_are_stored_whole_and_cannot_command_a_terminal(box):
    odd = "a\0b\x1b[2J'\\\"{},\u202e😀"
    code = "import os; os.write(1, b'\\0\\xff\\x1b[2J')  # \x1b[2J"
    result = box.run(code, id="odd", user_id=odd, task=odd, labels={odd: odd, "NULL": ""})

    assert result["stdout"] == "\0\ufffd\x1b[2J"
    assert box.scalar("SELECT content FROM audit.payloads WHERE name = 'stdout'") == b"\0\xff\x1b[2J"
    assert box.scalar("SELECT user_id FROM audit.executions") == odd.replace("\0", "\ufffd")
    assert box.json("audit", "show", "odd")["request"]["task"] == odd
    assert b"\x1b" not in box.call("audit", "show", "odd").stdout + box.call("audit", "list").stdout
    box.call("audit", "verify")


def test_an_honest_log_verifies_whatever_the_servers_settings(history):
    name = history.scalar("SELECT current_database()")
    for setting in ("timezone = 'Asia/Kathmandu'", "datestyle = 'German'", "bytea_output = 'escape'"):
        history.sql(f"ALTER DATABASE {name} SET {setting}")

    assert history.run("print(1)")["status"] == "ok"
    assert history.json("audit", "verify")["records"] == 13


def test_many_writers_leave_one_chain_and_one_outcome_each(box, tmp_path):
    (tmp_path / "jobs").write_bytes(b"\n".join(encode(request("echo $RANDOM", language="bash")) for _ in range(60)))

    writers = [box.spawn("run", "--requests", tmp_path / "jobs", stdout=subprocess.PIPE) for _ in range(4)]
    outputs = {writer.communicate()[0] for writer in writers}

    assert [writer.returncode for writer in writers] == [0] * 4
    assert len(outputs) == 1
    assert box.json("audit", "verify")["records"] == 2 + 2 * 4 + 2 * 60
