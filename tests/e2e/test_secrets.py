"""Nothing leaves unscrubbed."""

import base64
import json

from harness import make_token, request, wait_for
from psycopg.conninfo import conninfo_to_dict

MARKER = "[REDACTED:github-token]"


def everything_that_left(box):
    messages = [message for name in ("results", "alerts", "dead-letters") for message in box.read(name)]
    published = (repr(message.headers()).encode() + (message.key() or b"") + message.value() for message in messages)
    return b"\n".join([*published, box.logs().encode(), box.everything_stored()])


def test_a_token_anywhere_in_a_job_is_nowhere_afterwards(box):
    box.serve(log_level="debug")
    token = make_token()
    joined = f"'{token[:9]}' + '{token[9:]}'"
    jobs = {
        "code": request(f"key = '{token}'"),
        "stdin": request("print(input())", stdin=token),
        "label": request(labels={"trace": token, token: "x"}),
        "fields": request(user_id=token, task=f"use {token}"),
        "denied": request(profile=token, secrets=[token]),
        "stdout": request(f"print({joined})"),
        "stderr": request(f"raise RuntimeError({joined})"),
        "files": request(f"open({joined}, 'w').write({joined})", files=[{"path": f"in/{token}", "content": token}]),
        "evidence": request(f"import base64; exec(base64.b64decode('cGFzcw==')); key = '{token}'"),
    }
    box.produce(*(job | {"id": name} for name, job in jobs.items()))
    results = {result["id"]: result for result in box.documents("results", len(jobs))}
    box.wait_until_idle()

    assert token.encode() not in everything_that_left(box)
    assert results["stdout"]["stdout"] == results["stdin"]["stdout"] == MARKER + "\n"
    assert results["stdout"]["redactions"] == [{"rule": "github-token", "where": "stdout", "count": 1}]
    assert f"RuntimeError: {MARKER}" in results["stderr"]["stderr"]
    assert [(file["path"], file["content"]) for file in results["files"]["files"]] == [(MARKER, MARKER)]
    assert all(result["redactions"] and result["alerts"] for result in results.values())
    assert box.scalar("SELECT count(DISTINCT fingerprint) FROM audit.redactions") == 1


def test_labels_whose_names_scrub_alike_are_all_recorded(box):
    box.run("pass", labels={make_token(): "one", make_token(): "two"})

    assert set(box.scalar("SELECT labels FROM audit.executions").values()) == {"one", "two"}


def test_a_token_at_the_cut_of_an_oversized_message_is_not_kept(box):
    token = make_token()
    line = b'{"id": "x", "agent_id": "a", "code": "'.ljust(1_000_001 - 30) + token.encode() + b'"}'

    assert box.run_all([line])[0]["status"] == "invalid"
    assert token[:20].encode() not in box.everything_stored()


def test_a_token_in_an_unusable_message_is_nowhere_afterwards(box):
    box.serve(log_level="debug")
    token = make_token()
    encoded = base64.b64encode(f"key: {token}".encode()).decode()
    messages = [
        request(id=token),
        request(agent_id=token),
        request(id=f"{token} "),
        request(language=token),
        request(**{token: 1}),
        request(f"a = 1\n{token}", oops=1),
        request(files=[{"path": "../x", "encoding": "base64", "content": encoded}]),
        f'{{"id": "cut", "agent_id": "a", "code": "{token}'.encode(),
        f'{{"id": "escaped", "agent_id": "a", "oops": "\\u0067{token[1:]}"}}'.encode(),
        token.encode(),
    ]
    box.produce(*messages)
    letters = box.documents("dead-letters", len(messages))
    box.wait_until_idle()

    left = everything_that_left(box)
    assert token[4:].lower().encode() not in left.lower()
    assert encoded.encode() not in left
    assert all(MARKER in letter["message"] for letter in letters)
    assert [letter["cause"] for letter in letters[:2]] == ["secret_in_id"] * 2
    assert len(box.read("results")) == 6


def test_a_request_in_the_inbox_is_encrypted(box):
    box.serve()
    token = make_token()
    box.produce(request(f"import time; time.sleep(3)  # {token}"))
    wait_for(lambda: box.records("started"), "the job to start")

    (sealed,) = box.sql("SELECT sealed FROM glovebox.inbox")[0]
    assert b"import time" not in sealed
    assert token.encode() not in box.everything_stored()


def test_a_token_across_writes_or_at_the_cut_is_still_redacted(box):
    token = make_token()
    code = f"""
import os
os.write(1, b"." * 485 + b" ")
for byte in {list(token.encode())}:
    os.write(1, bytes([byte]))
os.write(1, b" " + b"." * 5000)
"""
    result = box.run(code, limits={"output_kb": 1})

    assert result["truncated"]["stdout"]
    assert len(result["stdout"]) <= 1024
    assert token[:6] not in result["stdout"]
    assert {"rule": "github-token", "where": "stdout", "count": 1} in result["redactions"]


def test_the_workers_own_password_and_keys_are_redacted(box):
    password = conninfo_to_dict(box.settings["database_url"])["password"]
    key = json.loads((box.path / "keyring.json").read_text())["keys"][0]["secret"]

    printed = box.run("print(input())", stdin=f"saw {password} and {key}")["stdout"]

    assert printed.startswith("saw [REDACTED:")
    assert password not in printed
    assert key not in printed


def test_error_messages_are_scrubbed(new_home):
    token = make_token()

    assert MARKER.encode() in new_home().call("run", token, expect=2).stderr
