"""Proofs and exports, each judged twice: by `audit verify --bundle`, and by the Go program in tests/verifier."""

import base64
import copy
import json
import subprocess
import uuid

import pytest
from harness import ROOT, make_token, request
from psycopg.conninfo import make_conninfo

REASON = ("--reason", "case 42")
JOBS = [
    request("import sys; sys.stdout.buffer.write(bytes(range(256)))", id="a", user_id="u-marked"),
    request("print('caf\\u00e9 \\U0001f600', 'MARKED')", id="b"),
    request(id="b", agent_id="other"),
    request(id="denied", limits={"memory_mb": 10**6}),
]


@pytest.fixture(scope="session")
def go_verifier(scratch):
    program = scratch / "verifier"
    subprocess.run(["go", "build", "-buildvcs=false", "-o", program], cwd=ROOT / "tests" / "verifier", check=True)
    return program


class Outsider:
    """Has the public keys, and neither a database nor a key ring."""

    def __init__(self, home, go_verifier):
        self.home, self.go_verifier, self.keys = home, go_verifier, home.path / "audit.pub"

    def trust(self, box):
        self.keys.write_bytes(box.call("keys", "public").stdout)

    def judge(self, bundle, expect=0):
        path = self.home.path / "bundle.jsonl"
        path.write_bytes(bundle if isinstance(bundle, bytes) else spell(bundle))
        second = subprocess.run([self.go_verifier, self.keys, path], capture_output=True, text=True)
        assert second.returncode == expect, second.stdout + second.stderr
        return self.home.json("audit", "verify", "--bundle", path, "--public-keys", self.keys, expect=expect)

    def refusal(self, bundle):
        return self.judge(bundle, expect=1)["damage"]["detail"]


@pytest.fixture
def outsider(box, new_home, go_verifier):
    stranger = Outsider(new_home(), go_verifier)
    stranger.trust(box)
    return stranger


@pytest.fixture
def history(box):
    box.configure("[profiles.analysis]\n")
    box.run_all(JOBS, "--jobs", 1)
    return box


def spell(lines):
    return b"".join(json.dumps(line).encode() + b"\n" for line in lines)


def parse(bundle):
    return [json.loads(line) for line in bundle.splitlines()]


def export(home, *arguments, **options):
    return parse(home.call("audit", "export", *REASON, *arguments, **options).stdout)


def bodies(lines, *kinds):
    found = (json.loads(line["body"]) for line in lines if "body" in line)
    return [body for body in found if body["kind"] in kinds]


def place(lines, kind):
    return next(i for i, line in enumerate(lines) if bodies([line], kind))


def payload_place(lines, name):
    return next(i for i, line in enumerate(lines) if line.get("payload") == name)


def without_payloads(lines, kind):
    start = place(lines, kind) + 1
    end = next((i for i in range(start, len(lines)) if "body" in lines[i]), len(lines))
    assert end > start
    return lines[:start] + lines[end:]


def test_a_proof_holds_one_executions_records_and_no_text(history, outsider):
    proof = history.call("audit", "prove", "b", "--agent", "tester").stdout
    verdict = outsider.judge(proof)

    assert (verdict["type"], verdict["agent_id"], verdict["id"], verdict["records"]) == ("proof", "tester", "b", 2)
    assert b"MARKED" not in proof
    assert history.records("export") == []
    assert outsider.judge(history.call("audit", "prove", "denied").stdout)["records"] == 1
    assert b"--agent" in history.call("audit", "prove", "b", expect=2).stderr
    assert b"no such execution" in history.call("audit", "prove", "nobody", expect=1).stderr

    lines = parse(proof)
    assert "no record" in outsider.refusal(lines[:1])
    assert "out of order" in outsider.refusal([lines[0], lines[2], lines[1]])


def test_an_export_holds_the_exact_text_and_is_itself_on_record(history, outsider):
    history.run_all([request("print(2)", id="a")])  # conflicts with the first `a`
    token = make_token()
    path = history.path / "case.jsonl"
    asked = ("--by", "Kim", "--reason", f"leak of {token}", "--user", "u-marked")
    written = history.json("audit", "export", *asked, "--payloads", "--out", path)
    lines = parse(path.read_bytes())

    assert outsider.judge(path.read_bytes()) == written
    assert (written["matched"], written["act"]["by"], written["payloads"]) == (1, "Kim", True)
    assert [body["kind"] for body in bodies(lines, "started", "finished", "rejected")] == [
        "started",
        "finished",
        "rejected",
    ]
    assert lines[payload_place(lines, "code")]["text"] == JOBS[0]["code"]
    assert base64.b64decode(lines[payload_place(lines, "stdout")]["base64"]) == bytes(range(256))
    assert bodies(lines, "export") == history.records("export")
    assert list(written["selector"]) == ["user_tags"]
    assert "u-marked" not in json.dumps(written)
    assert token.encode() not in path.read_bytes() + history.everything_stored()
    assert history.sql("SELECT asked_by FROM audit.events WHERE kind = 'export'") == [("Kim",)]
    assert path.stat().st_mode & 0o077 == 0
    history.call("audit", "verify")


def test_without_payloads_only_the_policy_and_the_export_have_text(history, outsider):
    lines = export(history, "--agent", "tester")
    applied = {body["facts"]["request"]["configuration"] for body in bodies(lines, "started")}

    assert outsider.judge(lines)["matched"] == 3
    assert b"MARKED" not in spell(lines)
    assert {body["seq"] for body in bodies(lines, "configuration")} == applied
    assert "[profiles.analysis]" in lines[payload_place(lines, "policy")]["text"]
    assert "no signed erasure" in outsider.refusal(without_payloads(lines, "configuration"))


def test_a_period_or_a_list_of_ids_selects(history, outsider):
    def matched(*arguments, **options):
        return outsider.judge(export(history, *arguments, **options))["matched"]

    assert matched("--since", "yesterday") == 4
    assert matched("--until", "2001-01-01") == 0
    assert matched("--ids", "-", stdin=b"b\r\ndenied\r\n") == 3


def test_a_large_export_spans_stored_nodes_and_a_rotation(box, outsider):
    def deny_many():
        box.run_all([request(limits={"memory_mb": 10**6}) for _ in range(300)])

    deny_many()
    before = export(box)
    box.call("keys", "rotate")
    deny_many()
    after = export(box, "--payloads")

    assert "none of the public keys" in outsider.refusal(after)
    outsider.trust(box)
    assert outsider.judge(before)["matched"] == 300
    assert outsider.judge(after)["matched"] == 600
    outsider.keys.write_text(outsider.keys.read_text().splitlines()[0])
    assert "needs a signature" in outsider.refusal(after)


def test_each_kind_of_damage_to_a_bundle_is_named(history, outsider):
    bare = export(history, "--agent", "tester")
    other = export(history, "--agent", "other", "--payloads")
    good = export(history, "--agent", "tester", "--payloads")
    started, own, code = place(good, "started"), place(good, "export"), payload_place(good, "code")
    finished = place(good, "finished")
    salt, text = base64.b64decode(good[code]["salt"]), good[code]["text"]
    size = good[0]["checkpoint"].splitlines()[1]

    def changed(index, lines=good, **members):
        damaged = copy.deepcopy(lines)
        damaged[index].update(members)
        return damaged

    def encoded(raw):
        return base64.b64encode(raw).decode()

    first, last = place(bare, "started"), place(bare, "export")
    record_lines = [line for line in bare[:last] if "payload" not in line]
    cases = [
        ("not proved", changed(finished, body=good[finished]["body"].replace('"ok"', '"failed"'))),
        ("not proved", changed(started, proof=good[started]["proof"][:-1])),
        ("not proved", changed(started, proof=[encoded(bytes(32)), *good[started]["proof"][1:]])),
        ("not proved", changed(own, seq=2**62)),
        ("not proved", changed(0, checkpoint=other[0]["checkpoint"])),
        ("signature does not match", changed(0, checkpoint=good[0]["checkpoint"].replace(f"\n{size}\n", "\n999\n"))),
        ("does not match its digest", changed(code, text=text + " ")),
        ("does not match its digest", changed(code, salt=encoded(salt + text[:1].encode()), text=text[1:])),
        ("payload code of record", good[:code] + good[code + 1 :]),
        ("repeated, or does not belong", good[: code + 1] + good[code:]),
        ("repeated, or does not belong", [*bare[: first + 1], good[code], *bare[first + 1 :]]),
        ("no signed erasure", without_payloads(good, "started")),
        ("no signed erasure", without_payloads(good, "export")),
        ("counts", good[:started] + good[finished:]),
        ("out of order", bare[: first + 1] + bare[first:]),
        ("out of order", [*bare[:first], bare[first + 1], bare[first], *bare[first + 2 :]]),
        ("after the export record", [*good, good[started]]),
        ("ends before its export record", good[:own]),
        ("is missing", good[:-1]),
        ("whether payloads", changed(0, bare, payloads=True)),
        ("not of an execution", changed(0, record_lines, type="proof")),
        ("another execution", changed(0, [bare[0], *bare[first:last]], type="proof")),
        ("version 2", changed(0, bundle=2)),
        ("bundle format", changed(started, remark="approved")),
        ("bundle format", changed(code, base64="")),
        ("bundle format", spell(good).replace(b'"text": ', b'"text": "harmless", "text": ', 1)),
        ("bundle format", spell(good)[:-20]),
        ("does not start as", good[1:]),
        ("does not start as", b"\x1f\x8b\x08\x00"),
        ("empty", b""),
    ]

    outsider.judge(spell(good).replace(b"\n", b"\r\n"))
    for cause, damaged in cases:
        assert cause in outsider.refusal(damaged)


def test_a_record_cannot_be_swapped_for_another_of_the_same_log(history, outsider):
    lines = export(history, "--agent", "other")
    substitute = parse(history.call("audit", "prove", "b", "--agent", "tester").stdout)
    assert substitute[0]["checkpoint"] == lines[0]["checkpoint"]

    lines[place(lines, "started")] = substitute[1]
    assert "not those that the export record lists" in outsider.refusal(lines)


def test_a_refused_export_records_nothing_and_leaves_no_file(history, new_home):
    taken = history.path / "taken"
    taken.write_text("evidence")
    stranger = new_home(**history.settings)

    assert b"--reason" in history.call("audit", "export", expect=2).stderr
    assert b"exists" in history.call("audit", "export", *REASON, "--out", taken, expect=2).stderr
    assert b"cannot write" in history.call("audit", "export", *REASON, "--out", taken / "x", expect=2).stderr
    assert b"--public-keys" in stranger.call("audit", "export", *REASON, expect=2).stderr
    assert b"--public-keys" in stranger.call("audit", "verify", "--bundle", taken, expect=2).stderr
    stranger.call("keys", "init")
    assert b"differs" in stranger.call("audit", "export", *REASON, "--out", stranger.path / "out", expect=2).stderr

    assert history.records("export") == []
    assert taken.read_text() == "evidence"
    assert list(stranger.path.glob("out*")) == []


def test_a_damaged_log_gives_no_bundle(history):
    history.sql("ALTER TABLE audit.payloads DISABLE TRIGGER ALL")
    history.sql("UPDATE audit.payloads SET content = 'print(0)' WHERE name = 'code'")
    failed = history.call("audit", "export", *REASON, "--payloads", "--out", history.path / "out", expect=1)

    assert b"does not match its digest" in failed.stderr
    assert list(history.path.glob("out*")) == []


def test_the_compliance_role_alone_waits_for_a_workers_checkpoint(history, outsider, new_home):
    role = f"officer_{uuid.uuid4().hex}"
    history.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
    url = make_conninfo(history.settings["database_url"], user=role, password=role)
    history.call("migrate", compliance_database_url=url)
    officer = new_home(compliance_database_url=url, public_keys=outsider.keys)

    assert b"start a worker" in officer.call("audit", "export", *REASON, "--timeout", 0, expect=2).stderr
    history.serve(checkpoint_interval_s=1)
    verdict = outsider.judge(export(officer, "--user", "u-marked", "--payloads"))

    assert (verdict["matched"], verdict["selector"]) == (1, {"withheld": {"users": 1}})
    assert outsider.judge(officer.call("audit", "prove", "a").stdout)["records"] == 2


def test_erased_records_come_with_the_erasure_that_lists_them(history, outsider):
    history.call("audit", "erase", "--id", "a", *REASON)
    lines = export(history, "--agent", "tester", "--payloads")
    (erasure,) = bodies(lines, "erasure")

    assert outsider.judge(lines)["erased"] == 2
    assert erasure["facts"]["records"][0][0] == bodies(lines, "started")[0]["seq"]
    assert b"u-marked" not in spell(lines)
    assert bodies(export(history, "--id", "a"), "erasure") == [erasure]
    assert bodies(export(history, "--id", "b"), "erasure") == []
