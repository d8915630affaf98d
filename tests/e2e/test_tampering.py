"""What the database's superuser can do to history, and what `audit verify` then says."""

import hashlib
import json

import psycopg
import pytest
from harness import request, wait_for

BEHIND_VIEWS = ["admission_rows", "outcome_rows", "alert_rows", "redaction_rows", "event_rows"]
EDIT = "convert_to(replace(convert_from(body, 'UTF8'), '\"ok\"', '\"failed\"'), 'UTF8')"
REHASH = "UPDATE audit.records SET body = body || ' ', hash = sha256('\\x00' || body || ' ') WHERE seq = "
DAMAGE = {
    "edit": (f"UPDATE audit.records SET body = {EDIT} WHERE seq = 4", 4, "edited"),
    "edit and rehash": (REHASH + "3", 3, "unlinked"),
    "edit and rehash a signed record": (REHASH + "8", 8, "signature"),
    "garbage": ("UPDATE audit.records SET body = 'x', hash = sha256('\\x0078') WHERE seq = 5", 5, "unreadable"),
    "delete": ("DELETE FROM audit.records WHERE seq = 5", 5, "missing"),
    "delete the newest": ("DELETE FROM audit.records WHERE seq >= 6", 6, "missing"),
    "truncate": ("TRUNCATE audit.records", 0, "missing"),
    "insert": (
        "UPDATE audit.records SET seq = -seq WHERE seq > 4; UPDATE audit.records SET seq = 1 - seq WHERE seq < 0;"
        "INSERT INTO audit.records SELECT 5, hash, body FROM audit.records WHERE seq = 4",
        5,
        "misplaced",
    ),
    "reorder": (
        "UPDATE audit.records r SET body = o.body, hash = o.hash FROM audit.records o"
        " WHERE r.seq IN (4, 5) AND o.seq = 9 - r.seq",
        4,
        "misplaced",
    ),
    "change a payload": ("UPDATE audit.payloads SET content = 'two' WHERE seq = 4 AND name = 'stdout'", 4, "payload"),
    "move content into the salt": (
        "UPDATE audit.payloads SET salt = salt || 'o', content = substr(content, 2) WHERE seq = 4 AND name = 'stdout'",
        4,
        "payload",
    ),
    "drop a payload": ("DELETE FROM audit.payloads WHERE seq = 3 AND name = 'code'", 3, "payload"),
    "add a payload": ("INSERT INTO audit.payloads VALUES (4, 'stderr', '', 'x')", 4, "payload"),
    "change a column": ("UPDATE audit.outcome_rows SET status = 'ok' WHERE seq = 7", 7, "column"),
    "change a label": ("UPDATE audit.admission_rows SET labels = '{}' WHERE seq = 3", 3, "column"),
    "change a time": ("UPDATE audit.admission_rows SET recorded_at = now() WHERE seq = 5", 5, "column"),
    "hide an alert": ("DELETE FROM audit.alert_rows WHERE item = 1", 6, "column"),
    "invent a row": ("INSERT INTO audit.event_rows VALUES (99, now(), 'rejected')", 99, "column"),
    "erase with no record": ("SELECT audit.erase(99, '{3,4}')", 3, "erasure"),
    "erase under another signed record": ("SELECT audit.erase(8, '{3,4}')", 3, "erasure"),
    "change a checkpoint": ("UPDATE audit.checkpoints SET note = 'x' || note WHERE size = 9", 8, "checkpoint"),
    "invent a node": ("INSERT INTO audit.tree VALUES (255, 8, 'x')", 9, "tree"),
}


def verdict(box, *arguments, **settings):
    damage = box.json("audit", "verify", *arguments, expect=1, **settings)["damage"]
    return damage["seq"], damage["kind"]


def cut_cleanly(box, size):
    """Leaves the database as it would be had nothing after `size` records ever been written."""
    box.tamper(
        *(f"DELETE FROM audit.{table} WHERE seq >= {size}" for table in ["records", "payloads", *BEHIND_VIEWS]),
        f"DELETE FROM audit.checkpoints WHERE size > {size}",
        f"DELETE FROM audit.tree WHERE last_seq >= {size}",
        "DELETE FROM glovebox.outbox",
        f"UPDATE audit.head SET next_seq = {size},"
        f" hash = coalesce((SELECT hash FROM audit.records WHERE seq = {size - 1}), decode(repeat('00', 32), 'hex'))",
    )


def write_chain(box, bodies, first):
    """Puts these bodies in the log from record `first` on, rightly linked and hashed."""
    previous = box.scalar("SELECT hash FROM audit.records WHERE seq = %s", first - 1)
    statements = [f"DELETE FROM audit.records WHERE seq >= {first}"]
    for seq, body in enumerate(bodies, first):
        raw = json.dumps(body | {"seq": seq, "prev": previous.hex()}, separators=(",", ":")).encode()
        previous = hashlib.sha256(b"\0" + raw).digest()
        statements.append(f"INSERT INTO audit.records VALUES ({seq}, '\\x{previous.hex()}', '\\x{raw.hex()}')")
    box.tamper(*statements, f"UPDATE audit.head SET next_seq = {first + len(bodies)}, hash = '\\x{previous.hex()}'")


@pytest.mark.parametrize("name", DAMAGE)
def test_verify_names_the_damaged_record(history, name):
    statement, seq, kind = DAMAGE[name]
    history.tamper(statement)

    assert verdict(history) == (seq, kind)
    assert f"record {seq} ".encode() in history.call("audit", "verify", expect=1).stdout


@pytest.mark.parametrize("size", [0, 5])
def test_a_log_that_is_cut_or_emptied_cleanly_fails_against_the_kept_checkpoint(history, new_home, size):
    cut_cleanly(history, size)

    assert verdict(history) == (size, "rolled_back")
    assert b"restored from an old backup" in history.call("audit", "checkpoint", expect=1).stderr
    stranger = new_home(database_url=history.settings["database_url"]).json("audit", "verify")
    assert stranger["checkpoint_size"] is None
    assert any("no checkpoint from outside" in warning for warning in stranger["warnings"])


def test_a_recomputed_chain_fails_against_the_kept_checkpoint(history):
    # Signed records cannot be chained anew, so the forger ends the log with one that needs no signature.
    bodies = history.records("started") + history.records("finished")
    bodies.sort(key=lambda body: body["seq"])
    bodies[1]["facts"]["status"] = "failed"
    filler = {"version": 1, "seq": 0, "prev": "", "time_us": 0, "kind": "export", "facts": {}, "payloads": {}}
    cut_cleanly(history, 8)
    write_chain(history, [*bodies, filler], 3)
    history.tamper(
        "UPDATE audit.outcome_rows SET status = 'failed' WHERE seq = 4",
        "UPDATE audit.alert_rows a SET alert_id = left(encode(sha256(hash || item::text::bytea), 'hex'), 32)"
        " FROM audit.records r WHERE r.seq = a.seq",
        "INSERT INTO audit.event_rows (seq, recorded_at, kind) VALUES (8, 'epoch', 'export')",
    )

    assert history.json("audit", "verify", checkpoint_file=history.path / "none")["ok"]
    assert verdict(history)[1] == "rewritten"
    history.call("audit", "checkpoint", expect=1)


@pytest.mark.parametrize("borrow_signature", [False, True])
def test_a_forged_erasure_fails_even_under_an_honest_checkpoint(history, borrow_signature):
    (stop,) = history.records("worker_stopped")
    forged = stop | {"kind": "erasure", "time_us": 0, "facts": {"records": [[3, 4]]}}
    if not borrow_signature:
        del forged["signature"]
    write_chain(history, [forged], 9)
    history.sql("INSERT INTO audit.event_rows (seq, recorded_at, kind) VALUES (9, 'epoch', 'erasure')")
    assert verdict(history) == (9, "signature")

    history.sql("SELECT audit.erase(9, '{3,4}')")
    history.call("audit", "checkpoint")
    assert verdict(history) == (3, "erasure")


def test_a_changed_tree_node_is_found_and_verification_can_resume_past_old_records(box, tmp_path):
    box.run_all([request(oops=1)] * 300)
    (tmp_path / "note").write_bytes(box.call("audit", "checkpoint").stdout)
    box.run("pass", id="late")
    assert box.json("audit", "verify")["ok"]

    box.tamper("UPDATE audit.payloads SET content = '' WHERE seq = 7")
    assert verdict(box) == (7, "payload")
    assert box.json("audit", "verify", "--resume-from", tmp_path / "note")["records"] == 308
    box.tamper("UPDATE audit.outcome_rows SET status = 'failed'")
    assert verdict(box, "--resume-from", tmp_path / "note") == (306, "column")
    box.tamper("UPDATE audit.tree SET hash = sha256(hash)")
    assert verdict(box, "--resume-from", tmp_path / "note")[1] == "rewritten"


@pytest.mark.parametrize(
    "statement", ["UPDATE audit.payloads SET content = '' WHERE seq = 4", "DELETE FROM audit.head"]
)
def test_a_worker_verifies_on_a_schedule_and_raises_a_critical_alert(history, statement):
    history.serve(verify_interval_s=1)
    wait_for(lambda: history.records("verification"), "a sound verification")
    history.tamper(statement)

    def critical():
        return [alert for alert in history.documents("alerts") if alert["severity"] == "Critical"]

    assert wait_for(critical, "the alert")[0]["unmapped"]["rule"] == "audit-damaged"


def test_after_a_restore_the_loss_is_reported_and_can_be_accepted(history, tmp_path):
    (tmp_path / "old").write_bytes(history.call("audit", "checkpoint").stdout)
    history.run("pass")
    (tmp_path / "lost").write_bytes(history.call("audit", "checkpoint").stdout)
    history.call("audit", "accept-restore", "--reason", "nothing is lost", expect=2)
    cut_cleanly(history, 9)

    history.run_all([request() for _ in range(3)])
    assert verdict(history) == (9, "rolled_back")
    assert history.scalar("SELECT max(size) FROM audit.checkpoints") == 9

    accepted = history.json("audit", "accept-restore", "--reason", "disk lost", "--by", "operations")
    history.run("pass")
    found = history.json("audit", "verify", "--checkpoint", tmp_path / "old", "--checkpoint", tmp_path / "lost")
    assert found["checkpoint_size"] == 9
    assert f"see record {accepted['seq']}" in found["warnings"][0]
    assert (
        history.json("audit", "checkpoint")["origin"] == accepted["origin"] != (tmp_path / "old").read_text().split()[0]
    )
    assert history.sql("SELECT asked_by, reason FROM audit.events WHERE kind = 'restore'") == [
        ("operations", "disk lost")
    ]


def as_role(box, role, statement):
    return box.sql(f"SET ROLE {role}; {statement}")


def test_history_is_append_only_by_privilege_and_by_trigger(history):
    changes = [
        "UPDATE audit.records SET body = ''",
        "DELETE FROM audit.payloads",
        "TRUNCATE audit.outcome_rows",
        "UPDATE audit.admission_rows SET user_id = NULL",
        "UPDATE audit.head SET next_seq = 0",
        "DELETE FROM audit.checkpoints",
    ]
    for statement in changes:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            history.sql(statement, role="database_url")
        for role in ("glovebox_reader", "glovebox_compliance"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                as_role(history, role, statement)
        for lead in ("SET ROLE glovebox_owner", "SET session_replication_role = replica"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match="append-only"):
                history.sql(f"{lead}; {statement}")

    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        history.sql("SELECT audit.erase(8, '{3}')", role="database_url")
    for statement in ("INSERT INTO audit.records VALUES (99, '', '')", "TABLE glovebox.inbox"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            as_role(history, "glovebox_reader", statement)
    assert history.sql("SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'audit'") == [("glovebox_owner",)]
