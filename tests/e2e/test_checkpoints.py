"""Checkpoints, keys, and the records that workers make of themselves."""

import shutil

from harness import make_token, request, wait_for
from psycopg.conninfo import make_conninfo
from test_tampering import cut_cleanly, verdict


def notes(box, at_least=0):
    return [message.value().decode() for message in box.read("checkpoints", at_least)]


def test_a_worker_signs_periodically_into_the_file_the_table_and_the_topic(box):
    worker = box.serve(checkpoint_interval_s=1)
    notes(box, 3)
    worker.terminate()
    worker.wait()

    last = (box.path / "checkpoint").read_text()
    assert notes(box)[-1] == last == box.scalar("SELECT note FROM audit.checkpoints ORDER BY size DESC LIMIT 1")
    assert int(last.splitlines()[1]) == box.scalar("SELECT count(*) FROM audit.records")
    assert box.records("heartbeat")
    assert box.records("worker_started")[0]["facts"]["worker"] == box.records("worker_stopped")[0]["facts"]["worker"]


def test_a_reader_with_public_keys_alone_finds_a_cut_by_the_topic(history, new_home, tmp_path):
    history.serve()
    history.stop_workers()
    (tmp_path / "audit.pub").write_bytes(history.call("keys", "public").stdout)
    reader = make_conninfo(history.settings["admin_database_url"], options="-c role=glovebox_reader")
    outsider = new_home(**history.settings | {"database_url": reader, "public_keys": tmp_path / "audit.pub"})
    assert outsider.json("audit", "verify")["checkpoint_size"] == 11

    cut_cleanly(history, 9)
    assert verdict(outsider) == (9, "rolled_back")


def test_a_new_worker_does_not_sign_what_conflicts_with_the_topic(history, new_home):
    history.serve()
    history.stop_workers()
    published = notes(history)
    cut_cleanly(history, 9)

    fresh = new_home(**history.settings)
    shutil.copy(history.path / "keyring.json", fresh.path)
    fresh.serve()
    fresh.produce(request())
    fresh.documents("results", 1)
    fresh.stop_workers()

    assert notes(history) == published
    assert history.scalar("SELECT severity FROM audit.alerts WHERE rule = 'audit-damaged'") == "critical"


def test_rotation_voids_neither_history_nor_stored_results(history, new_home, tmp_path):
    (tmp_path / "old.pub").write_bytes(history.call("keys", "public").stdout)
    (tmp_path / "old.note").write_bytes(history.call("audit", "checkpoint").stdout)
    stale = new_home(**history.settings)
    shutil.copy(history.path / "keyring.json", stale.path)
    job = request("import os; print(os.urandom(8).hex())")
    before = history.run_all([job])

    history.call("keys", "rotate", "sign", "seal", "digest", "fingerprint")

    assert history.run_all([job]) == before
    assert history.json("audit", "verify", "--checkpoint", tmp_path / "old.note")["ok"]
    assert len(history.call("keys", "public").stdout.splitlines()) == len(history.records("key_ring")) == 2
    assert verdict(history, "--checkpoint", tmp_path / "old.note", public_keys=tmp_path / "old.pub")[1] == "signature"
    assert b"differs" in stale.call("run", "-", stdin=b"pass", expect=2).stderr


def test_a_checkpoint_is_taken_as_people_save_it_and_refused_if_altered(history, tmp_path):
    note = history.call("audit", "checkpoint").stdout.decode()
    path = tmp_path / "note"
    for saved in (note.rstrip().encode(), note.replace("\n", "\r\n").encode("utf-8-sig"), note.encode("utf-16")):
        path.write_bytes(saved)
        assert history.json("audit", "verify", "--checkpoint", path)["checkpoint_size"] == 9

    path.write_text(note.replace("\n9\n", "\n8\n"))
    assert verdict(history, "--checkpoint", path)[1] == "checkpoint"
    history.call("audit", "verify", "--checkpoint", tmp_path / "absent", expect=2)


def test_each_execution_names_the_policy_that_was_in_force(box):
    token = make_token()
    box.run("pass")
    box.run("pass")
    box.configure(f"[profiles.default.limits]\nmemory_mb = 777\n[runtimes.python.environment]\nA = '{token}'\n")
    box.run("pass")

    first, same, changed = (body["facts"]["request"]["configuration"] for body in box.records("started"))
    assert [first, changed] == [body["seq"] for body in box.records("configuration")]
    assert same == first
    payloads = box.json("audit", "show", "--seq", changed)["payloads"]
    assert "memory_mb = 777" in payloads["policy"]["content"]
    assert "github-token" in payloads["scrubber-rules"]["content"]
    assert token.encode() not in box.everything_stored()


def test_verify_passes_while_workers_write(box):
    box.serve(checkpoint_interval_s=1)
    box.produce(*(request("echo", language="bash") for _ in range(200)))
    sizes = set()

    def verified_all():
        sizes.add(box.json("audit", "verify")["records"])
        return box.scalar("SELECT count(*) FROM audit.outcome_rows") == 200

    wait_for(verified_all, "the jobs")
    assert len(sizes) > 1
