"""Questions to the record: the filters, the output formats, and the cookbook's SQL."""

import base64
import csv
import io
import os
import re
import textwrap
from datetime import UTC, datetime, timedelta

import pytest
from harness import ROOT, encode, make_token, request, wait_for

TOKEN = make_token()
SUM = "print(6 * 7)\n"


@pytest.fixture
def history(box):
    analyst = {"agent_id": "analyst-7"}
    box.run_all(
        [
            request(SUM, id="job-1", user_id="u-42", labels={"team": "risk", "q": "a=b"}, task="Zoë's Sum", **analyst),
            request(f"print('{TOKEN}')", id="job-2", user_id="[a,b]", labels={"team": "ops"}, **analyst),
            request(SUM.replace("\n", "\r\n"), id="job-3", user_id="u-42"),
            request("print(input()[::-1])", id="job-4", stdin=TOKEN[::-1]),
            request(id="job-5", limits={"memory_mb": 10**6}),
            request("open('Report.txt', 'w').write('kiwi'[::-1]); exit(3)", id="job-6"),
            request(id="job-7", user_id="u-42", unknown=1),
        ],
        "--jobs",
        1,
    )
    return box


def listed(box, *filters, **options):
    rows = box.json_lines("audit", "list", *filters, **options)
    return "".join(row["request_id"].removeprefix("job-") for row in rows)


def abandon_a_job(box, tmp_path):
    (tmp_path / "jobs").write_bytes(encode(request("import time; time.sleep(9)", id="job-8")))
    runner = box.spawn("run", "--requests", tmp_path / "jobs")
    wait_for(lambda: box.sql("SELECT 1 FROM audit.executions WHERE request_id = 'job-8'"), "the job to start")
    runner.kill()
    runner.wait()


def test_each_filter_finds_its_executions(history, tmp_path):
    (tmp_path / "ids").write_bytes("job-1\r\n\r\n job-6 \r\n".encode("utf-16"))
    (tmp_path / "same.py").write_text("\ufeff" + SUM.strip())
    digest = history.scalar("SELECT code_digest FROM audit.executions WHERE request_id = 'job-1'")
    fingerprint = history.scalar("SELECT fingerprint FROM audit.redactions WHERE request_id = 'job-2'")
    expected = {
        (): "654321",
        ("--agent", "analyst-7"): "21",
        ("--agent", "analyst-7", "--agent", "tester", "--user", "u-42"): "31",
        ("--user", "[a,b]"): "2",
        ("--user", "{}"): "",
        ("--id", "job-2", "--ids", tmp_path / "ids"): "621",
        ("--status", "denied"): "5",
        ("--status", "Failed,denied"): "65",
        ("--status", "erased"): "",
        ("--rule", "secret-in-code"): "2",
        ("--rule", "github-token"): "42",
        ("--severity", "high", "--rule", "secret-in-output"): "42",
        ("--severity", "critical"): "",
        ("--label", "team=risk", "--label", "q=a=b"): "1",
        ("--label", "team=risk", "--label", "team=ops"): "",
        ("--text", "zoë's sum"): "1",
        ("--text", "42", "--text", "6 * 7"): "31",
        ("--text", "IWIK"): "6",
        ("--text", "%"): "",
        ("--text", "user_id"): "",
        ("--text", TOKEN): "",
        ("--fingerprint", fingerprint): "42",
        ("--code-digest", digest): "31",
        ("--same-code", tmp_path / "same.py"): "31",
        ("--since", "1h", "--until", "today"): "654321",
        ("--until", "2 days ago"): "",
        ("--rejections",): "7",
        ("--rejections", "--user", "u-42"): "7",
        ("--rejections", "--user", "u-4"): "",
    }
    assert {filters: listed(history, *filters) for filters in expected} == expected


def test_a_secret_is_found_however_it_was_spelled(box):
    body = base64.b64encode(os.urandom(600)).decode()
    label = "PRIVATE" + " KEY"
    key = "\n".join([f"-----BEGIN {label}-----", *textwrap.wrap(body, 64), f"-----END {label}-----\n"])
    inputs = [TOKEN, base64.b64encode(TOKEN.encode()).decode(), key, key.replace("\n", " "), make_token()]
    box.run_all([request(id=f"job-{n}", stdin=text) for n, text in enumerate(inputs)], "--jobs", 1)

    assert listed(box, "--secret", stdin=f" {TOKEN}\r\n".encode()) == "10"
    assert listed(box, "--secret", stdin=key.replace("\n", "\r\n").encode()) == "32"
    assert listed(box, "--secret", stdin=make_token().encode()) == ""


def test_pages_join_up_without_gap_or_repeat(history):
    for filters, expected in {
        (): "654321",
        ("--status", "ok"): "4321",
        ("--status", "denied,failed"): "65",
        ("--rule", "github-token", "--rule", "secret-in-output"): "42",
        (
            "--severity",
            "medium",
        ): "42",
    }.items():
        seen, page = "", ()
        while True:
            done = history.call("audit", "list", "--csv", "--limit", 1, *filters, *page)
            seen += "".join(row["request_id"][-1] for row in csv.DictReader(io.StringIO(done.stdout.decode())))
            if not (hint := re.search(r"--before (\d+)", done.stderr.decode())):
                break
            page = ("--before", hint[1])
        assert seen == expected


def test_all_goes_past_one_page(box):
    box.run_all([request(id=f"job-{n}", limits={"memory_mb": 10**6}) for n in range(1003)], "--jobs", 8)

    assert len(box.json_lines("audit", "list")) == 1000
    for filters in ((), ("--status", "denied")):
        ids = [row["request_id"] for row in box.json_lines("audit", "list", "--all", *filters)]
        assert len(ids) == len(set(ids)) == 1003


def test_csv_has_every_column_and_no_formula(box):
    cells = {"=1+1": "'=1+1", " @SUM(A1)": " '@SUM(A1)", "\t-2": "\t'-2", 'a;+1,"b"\nc': 'a;\'+1,"b"\nc', "a-b": "a-b"}
    box.run_all([request(task=task) for task in cells], "--jobs", 1)

    rows = list(csv.DictReader(io.StringIO(box.call("audit", "list", "--csv").stdout.decode())))

    assert [row["task"] for row in reversed(rows)] == list(cells.values())
    assert set(rows[0]) == set(box.json("audit", "list", "--limit", 1))


def test_dates_are_read_as_people_type_them(box):
    def period(text):
        said = box.call("audit", "list", "--since", text, "--until", "9000-01-01").stderr.decode()
        return re.search(r"from (.*) UTC up to", said)[1]

    for text, expected in {
        "2026-12-01": "2026-12-01 00:00:00",
        "2026/12/1 9:05": "2026-12-01 09:05:00",
        "2026-12-01T14:30:05.25Z": "2026-12-01 14:30:05",
        "2026-12-01T00:30:00+01:00": "2026-11-30 23:30:00",
        "2026-12-01 14:30:05-05": "2026-12-01 19:30:05",
        "2026-12-01 +05:45": "2026-11-30 18:15:00",
        "December 1st, 2026 at 12am UTC-5": "2026-12-01 05:00:00",
        "1-Dec-2026 3:15 PM": "2026-12-01 15:15:00",
        "25/12/2026": "2026-12-25 00:00:00",
        "12/25/2026": "2026-12-25 00:00:00",
        "Sept 2026": "2026-09-01 00:00:00",
        "2026-02": "2026-02-01 00:00:00",
    }.items():
        assert (text, period(text)) == (text, expected)

    def midnight(now, days_back):
        return (now - timedelta(days_back)).replace(hour=0, minute=0, second=0)

    for text, rule in {
        "7d": lambda now: now - timedelta(7),
        "3 days ago": lambda now: now - timedelta(3),
        "an hour ago": lambda now: now - timedelta(hours=1),
        "Yesterday": lambda now: midnight(now, 1),
        "last week": lambda now: midnight(now, now.weekday() + 7),
        "monday": lambda now: midnight(now, now.weekday()),
        "last month": lambda now: midnight(now, now.day).replace(day=1),
    }.items():
        before = datetime.now(UTC).replace(microsecond=0)
        read = datetime.fromisoformat(period(text) + "Z")
        assert rule(before) <= read <= rule(datetime.now(UTC)), text

    assert b"up to 2024-03-01 00:00:00 UTC" in box.call("audit", "list", "--until", "2024-02-29").stderr


def test_a_filter_that_is_unclear_or_empty_is_refused(box):
    for filters, cause in {
        ("--since", "01/02/2026"): "either way round",
        ("--since", "5m"): "minutes or months",
        ("--since", "2026-12-01 10:00 IST"): "offset",
        ("--since", "2026-02-30"): "no such day",
        ("--since", "2026-12-01 25:00"): "no such time",
        ("--since", "999999 weeks"): "between the years",
        ("--until", ""): "write a date",
        ("--since", "today", "--until", "2020"): "must come before",
        ("--user", ""): "empty",
        ("--ids", "-"): "holds no id",
        ("--secret",): "empty",
        ("--secret", "--ids", "-"): "only one",
        ("--status", "fine"): "unfinished",
        ("--severity", "grave"): "critical",
        ("--label", "team"): "NAME=VALUE",
        ("--fingerprint", "hello"): "KEY:DIGEST",
        ("--csv", "--json"): "choose",
    }.items():
        assert cause in box.call("audit", "list", *filters, expect=2).stderr.decode(), filters


def test_values_too_long_for_an_index_are_recorded_and_found(box):
    rule = "a-marker-far-longer-than-the-text-it-replaces"
    box.configure(f"[[scrubber.rule]]\nid = '{rule}'\npattern = 'zq1'\nkeywords = ['zq1']\n")
    label = base64.b64encode(os.urandom(3000)).decode()
    assert box.run("print(1)", id="job-1", user_id="zq1 " * 64, labels={"blob": label})["status"] == "ok"

    user = box.json("audit", "show", "job-1")["request"]["user_id"]
    assert len(user) > 2704
    assert listed(box, "--user", user, "--label", f"blob={label}") == "1"
    box.call("audit", "verify")


def cookbook():
    return re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "audit-queries.md").read_text(), re.DOTALL)


def test_the_cookbook_gives_the_right_answers(history, tmp_path):
    abandon_a_job(history, tmp_path)

    agent, user, ran, secret, same, denied, unfinished, by_record, label, alerts = map(history.sql, cookbook())

    assert [row[:2] for row in agent] == [("job-2", "ok"), ("job-1", "ok")]
    assert user == [("job-3", "tester", "ok"), ("job-1", "analyst-7", "ok")]
    assert ran == [("code", SUM.encode()), ("stdout", b"42\n")]
    assert ("job-4", "tester", "stdout") in secret
    assert {row[0] for row in secret} == {"job-4"}
    assert same == [("job-3", "tester", "u-42"), ("job-1", "analyst-7", "u-42")]
    assert [(row[0], "memory_mb" in row[2]) for row in denied] == [("job-5", True)]
    assert [row[0] for row in unfinished] == ["job-8"]
    assert by_record == unfinished
    assert label == [("job-1", "analyst-7")]
    assert {("analyst-7", "secret-in-output", 1), ("tester", "secret-in-output", 1)} <= set(alerts)
    assert listed(history, "--status", "unfinished") == "8"
    assert listed(history, "--status", "unfinished", "--status", "failed") == "86"
