"""Secrets that the worker holds, and that a profile grants."""

import json
import secrets

import pytest
from harness import request
from test_secrets import everything_that_left

MARKER = "[REDACTED:known-secret]"
CONFIG = """
[secrets.FROM_FILE]
file = "value.txt"
[secrets.FROM_ENV]
env = "TEST_SOURCE"
[secrets.WITHHELD]
file = "withheld.txt"
[profiles.default]
secrets = ["FROM_FILE", "FROM_ENV"]
"""


def make_value():
    return f"{secrets.token_hex(8)}!{secrets.token_hex(8)}"


def configure(home, monkeypatch):
    values = {name: make_value() for name in ("FROM_FILE", "FROM_ENV", "WITHHELD")}
    (home.path / "value.txt").write_bytes(f"\ufeff{values['FROM_FILE']}\r\n".encode())
    (home.path / "withheld.txt").write_text(values["WITHHELD"])
    monkeypatch.setenv("TEST_SOURCE", values["FROM_ENV"])
    home.configure(CONFIG)
    return values


@pytest.fixture
def values(box, monkeypatch):
    return configure(box, monkeypatch)


def test_a_job_gets_the_secrets_that_it_asks_for_and_no_others(box, values):
    programs = {
        "python": "import os; print(len(os.environ['FROM_FILE']), os.environ['FROM_FILE'], os.getenv('FROM_ENV', '-'))",
        "bash": 'echo "${#FROM_FILE} $FROM_FILE ${FROM_ENV:--}$TEST_SOURCE$WITHHELD"',
        "javascript": "const e = process.env; console.log(`${e.FROM_FILE.length} ${e.FROM_FILE} ${e.FROM_ENV ?? '-'}`)",
    }
    jobs = [request(code, language=language, secrets=["FROM_FILE"]) for language, code in programs.items()]
    cold = jobs[0] | {"id": "cold", "secrets": ["FROM_FILE"], "language": "bash"}
    cold["code"] = f'python3 -c "{programs["python"]}"'
    later = request("import os; print('FROM_FILE' in os.environ)")

    *results, last = box.run_all([*jobs, cold, later], jobs=1)

    assert [result["stdout"] for result in results] == [f"33 {MARKER} -\n"] * 4
    assert results[0]["redactions"] == [{"rule": "known-secret", "where": "stdout", "count": 1, "name": "FROM_FILE"}]
    assert last["stdout"] == "False\n"


def test_a_given_secret_is_nowhere_afterwards_in_any_shape_and_is_named(box, values):
    box.serve(log_level="debug")
    value = values["FROM_ENV"]
    code = f"""
import base64, os, sys
v = os.environ["FROM_ENV"]; exec(base64.b64decode("cGFzcw=="))  # {value[4:]}
print(v[::-1], "|", "\\n".join(v), "|", base64.b64encode(v[3:15].encode()).decode())
print(v[:20], file=sys.stderr)
open(v[10:], "w").write(v[1:])
"""
    box.produce(request(code, secrets=["FROM_ENV", "FROM_FILE"]))
    (result,) = box.documents("results", 1)
    box.wait_until_idle()

    assert result["stdout"] == f"{MARKER} | {MARKER} | {MARKER}\n"
    assert result["stderr"] == f"{MARKER}\n"
    assert [(file["path"], file["content"]) for file in result["files"]] == [(MARKER, MARKER)]
    left = everything_that_left(box)
    assert not any(value[at : at + 12].encode() in left for at in range(len(value) - 11))
    leaks = [alert["unmapped"]["secret"] for alert in box.documents("alerts") if alert["unmapped"]["secret"]]
    ((name, fingerprint),) = {(leak["name"], leak["fingerprint"]) for leak in leaks}
    assert name == "FROM_ENV"
    for view in ("redactions", "alerts"):
        rows = box.sql(f"SELECT DISTINCT secret_name, fingerprint FROM audit.{view} WHERE fingerprint IS NOT NULL")
        assert rows == [(name, fingerprint)]
    assert "FROM_ENV" not in json.dumps(box.records("started") + box.records("finished"))
    box.call("audit", "verify")


def test_a_secret_that_was_not_given_matches_only_whole(box, values):
    guesses = "".join(f"{values[name][:-1]} {values[name][::-1]}\n" for name in ("WITHHELD", "FROM_ENV"))
    echo = "import sys; print(sys.stdin.read(), end='')"

    guessed, denied, whole = box.run_all(
        [
            request(echo, stdin=guesses, secrets=["FROM_FILE"]),
            request(echo, stdin=guesses, secrets=["FROM_ENV", "WITHHELD"]),
            request(echo, stdin=values["WITHHELD"]),
        ]
    )

    assert (guessed["stdout"], guessed["redactions"], guessed["alerts"]) == (guesses, [], [])
    assert (denied["status"], denied["redactions"]) == ("denied", [])
    assert 'does not grant the secret "WITHHELD"' in denied["reason"]
    assert whole["stdout"] == MARKER


def test_the_local_worker_gets_a_secret_from_the_shell_and_restarts_when_it_changes(new_home, monkeypatch):
    home = new_home()
    configure(home, monkeypatch)
    code = b"import os; print(len(os.environ['FROM_ENV']), os.environ['FROM_ENV'])"

    # Not one value doubled: if that ended in 6, the printed length would run on into a true fragment of it.
    for value in (make_value(), make_value() + make_value()):
        monkeypatch.setenv("TEST_SOURCE", value)
        home.call("local", "up")
        done = home.call("submit", "-", "--wait", "--secret", "FROM_ENV", stdin=code)

        assert done.stdout.decode() == f"{len(value)} {MARKER}\n"
        assert b"redacted 1 known-secret (FROM_ENV) in stdout" in done.stderr


@pytest.mark.parametrize(
    ("config", "content", "message"),
    [
        ("[secrets.KEY]\nfile = 'v'", b"qzqzqzq\n", ":1: secrets.KEY: the value is under 8 bytes"),
        ("[secrets.KEY]\nfile = 'v'", b"qzqzq" * 7000, "secrets.KEY: the value is over 32 KiB"),
        ("[secrets.KEY]\nfile = 'v'", b"qzqzq\0qzqzq", "secrets.KEY: the value holds a NUL"),
        ("[secrets.KEY]\nfile = 'absent'", b"", "absent"),
        ("[secrets.KEY]\nenv = 'TEST_UNSET'", b"", "secrets.KEY: the variable TEST_UNSET is not set"),
        ("[secrets.KEY]\nenv = 'qzqzq!qzqzq'", b"", "secrets.KEY: `env` must be the name"),
        ("[secrets.KEY]\nvalue = 'qzqzqqzqzq'", b"", "secrets.KEY: must be a table with one key"),
        ("[secrets]\nKEY = 'qzqzqqzqzq'", b"", "secrets.KEY: must be a table with one key"),
        ("[secrets.MY-KEY]\nfile = 'v'", b"qzqzqqzqzq", "secrets.MY-KEY: the name must suit"),
        ("[profiles.a]\nsecrets = ['KEY']", b"", 'no secret is named "KEY"'),
        ("\n[[scrubber.rule]]\nid = 'ours'\npattern = '('", b"", ":2: rule `ours`: the pattern does not compile"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_a_bad_secret_or_rule_stops_the_start_without_showing_a_value(box, config, content, message):
    (box.path / "v").write_bytes(content)
    box.configure(config)

    said = [box.call(*command, stdin=b"pass", expect=2).stderr.decode() for command in (["serve"], ["run", "-"])]
    said += [str(check["detail"]) for check in box.json("doctor", expect=1)["checks"] if message in check["detail"]]

    assert len(said) == 3
    assert all(message in text and "qzqzq" not in text for text in said)


def test_a_worker_applies_the_operators_rules_and_packs(box):
    box.configure("""
[scrubber]
packs = ["emails"]
[[scrubber.rule]]
id = "badge"
pattern = 'B-[0-9]{6}'
[[scrubber.allow]]
values = ["B-000000"]
""")
    result = box.run("print('B-' + '123456', 'B-000000', 'ana@' + 'example.org')", agent_id="ana@example.org")

    assert result["stdout"] == "[REDACTED:badge] B-000000 [REDACTED:email-address]\n"
