import json
import secrets
import signal

import pytest
from harness import cancellation, encode, make_token, request, wait_for
from test_backends import BACKENDS, bash, outputs
from test_known_values import MARKER, configure, make_value

LONG = {"wall_ms": 200_000}


def grant(box, settings="", more=""):
    box.configure(f"[profiles.default]\nworkspaces = {{ {settings} }}\n{more}")


def step(code, workspace="notes", **fields):
    return bash(code, workspace=workspace, **fields)


def run(box, code, **fields):
    (result,) = box.run_all([step(code, **fields)])
    return result


def submit(box, code, **fields):
    box.produce(job := step(code, **fields))
    return box.result_of(job["id"])


def test_a_file_written_on_one_worker_is_read_on_another_and_by_no_other_agent(box):
    grant(box)
    first = box.serve()
    written = submit(box, "head -c 16 /dev/urandom | od -An -tu1 > note; truncate -s 8 empty; cp note copy; rm copy")
    first.terminate()
    first.wait(60)
    box.serve()
    content = written["files"][1]["content"]

    assert written["workspace"] == {"name": "notes", "saved": True, "size": len(content) + 8, "reason": None}
    read = submit(box, "cat note")
    assert (read["stdout"], read["files"]) == (content, [])
    assert box.scalar("SELECT count(DISTINCT worker) FROM audit.executions") == 2
    for elsewhere in ({"agent_id": "other"}, {"workspace": "other"}, {"workspace": None}):
        assert submit(box, "ls", **elsewhere)["stdout"] == "main.sh\n"
    box.call("fetch", box.scalar("SELECT ref FROM glovebox.workspaces"), "--agent", "tester", expect=1)


@pytest.mark.parametrize("backend", BACKENDS)
def test_folders_links_modes_and_deletions_are_kept_and_nothing_else_is(box, backend):
    grant(box, more=f'backend = "{backend}"')
    (marker := box.path / "marker").write_text("the host's")
    make = f"""
mkdir -p a/b empty; echo 'echo ran' > a/b/tool; chmod 750 a/b/tool; touch -d @1000000000 a/b/tool
ln -s a/b/tool link; ln -s {marker} away; echo x > $'odd\\xff\\nname'
echo old > given; touch gone /tmp/scratch ~/scratch
echo 'WORD = 1' > json.py; echo mine > main.py; exit 3
"""
    look = """
./link; stat -c '%a %Y' a/b/tool; cat odd* given main.py away 2>&-
ls -d empty gone /tmp/scratch ~/scratch 2>&-; :
"""
    jobs = [
        step(make),
        request("import json, os; os.remove('gone'); print(json.WORD)", workspace="notes"),
        step(look, files=[{"path": "given", "content": "new\n"}]),
        step("echo x", files=[{"path": "away/x", "content": "x"}]),
    ]
    made, *later, colliding = box.run_all(jobs)

    assert (made["status"], made["workspace"]["saved"]) == ("failed", True)
    assert outputs(later) == ["1\n", "ran\n750 1000000000\nx\nnew\nmine\nempty\n"]
    assert (colliding["status"], colliding["workspace"]["saved"]) == ("invalid", False)
    assert marker.read_text() == "the host's"


def test_jobs_in_one_workspace_run_in_order_across_workers_and_hold_up_no_other(box):
    grant(box)
    box.serve()
    box.serve()
    box.produce(step("sleep 100", id="first", limits=LONG), step("echo never >> log", id="dropped"))
    box.produce(*(step(f"echo {n} >> log; cat log", id=f"job-{n}") for n in range(30)))
    box.wait_until_queued(32)
    box.wait_until_started(1)

    assert submit(box, "echo free", workspace="other")["stdout"] == "free\n"
    box.produce(cancellation("dropped"))
    assert box.result_of("dropped")["status"] == "cancelled"
    assert len(box.records("started")) == 2
    box.produce(cancellation("first"))
    assert box.result_of("job-29")["stdout"].split() == [str(n) for n in range(30)]


def test_run_keeps_the_order_too_and_clears_what_an_earlier_run_left(box):
    grant(box)
    box.settings["lease_ms"] = 1000
    (box.path / "slow.sh").write_text("sleep 100")
    killed = box.spawn("run", box.path / "slow.sh", "--agent=tester", "--workspace=notes", "--no-retry")
    box.wait_until_started(1)
    killed.kill()
    killed.wait()

    results = box.run_all([step(f"echo {n} >> log; cat log") for n in range(8)], "--jobs", 4)
    assert results[-1]["stdout"].split() == list("01234567")


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_worker_leaves_the_last_complete_state(box, fault):
    grant(box)
    lost = box.serve(lease_ms=1000)
    submit(box, "echo 1 > log")
    box.produce(step("echo half >> log; sleep 3", id="cut", retry=False))
    box.wait_until_started(2)
    lost.send_signal(fault)
    box.serve(lease_ms=1000)
    assert box.result_of("cut")["status"] == "interrupted"
    if fault == signal.SIGSTOP:
        lost.send_signal(signal.SIGCONT)
        wait_for(lambda: "passed to another worker" in box.logs(), "the frozen worker to give up")

    assert run(box, "cat log")["stdout"] == "1\n"


def test_a_job_that_passes_the_quota_changes_nothing(box):
    grant(box, "quota_mb = 1")
    jobs = [step("echo 1 > a"), step("echo 2 > a; truncate -s 1T sparse"), step("cat a; ls")]
    _, over, after = box.run_all(jobs)

    assert (over["status"], over["workspace"]["saved"], over["workspace"]["size"]) == ("limit_exceeded", False, 2)
    assert "quota of 1 MB" in over["reason"]
    assert after["stdout"] == "1\na\nmain.sh\n"


def test_a_workspace_is_never_too_full_to_open_and_its_top_files_come_back_first(box):
    grant(box, more="limits = { inodes = 400, disk_mb = 2 }")
    jobs = [
        step("rm main.sh; touch {1..500} 2>&-; :"),
        step("rm main.sh; cat /dev/zero 2>&- | head -c 3M > full; :"),
        step("mkdir env; touch env/{1..300} result"),
    ]
    *full, fitting = box.run_all(jobs)

    assert [each["workspace"]["saved"] for each in (*full, fitting)] == [False, False, True]
    assert fitting["files"][-2]["path"] == "result"


def test_jobs_behind_a_held_one_wait_for_it_without_keeping_others_out(box):
    grant(box, more='actions = { high = "hold" }')
    box.settings["lease_ms"] = 2000
    risky = step(f"echo 0 > log # {make_token()}", id="held")
    lines = b"\n".join(map(encode, [risky, step("echo 1 >> log; cat log", id="next"), bash(":")]))
    done = box.call("run", "--requests", "-", stdin=lines, expect=1)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["held", "ok"]
    assert b"behind the held job held" in done.stderr

    box.serve(inbox_max=10)
    box.produce(*(step(":", id=f"job-{n}") for n in range(1000)))
    box.wait_until_queued(1001)
    box.produce(step(":", id="extra"))
    assert submit(box, "echo in", workspace="other")["stdout"] == "in\n"
    assert {each["cause"] for each in box.documents("dead-letters", 1)} == {"workspace_held"}

    box.sql("DELETE FROM glovebox.inbox WHERE request_id LIKE 'job-%'")
    box.call("approvals", "approve", "held", "--reason", "test")
    assert submit(box, "cat log", id="extra")["stdout"] == "0\n1\n"


def test_workspaces_are_granted_counted_and_bound_to_their_profile(box):
    assert "does not grant workspaces" in run(box, ":")["reason"]
    more = '[profiles.wider]\nworkspaces = {}\n[agents.tester]\nprofiles = ["default", "wider"]'
    grant(box, "max_count = 1", more)
    jobs = [
        step("touch a"),
        step("ls", profile="wider"),
        step("touch b", workspace="second"),
        step("rm a"),
        step("touch b", workspace="second"),
        step(":", workspace="a b"),
        step(":", workspace=(token := make_token())),
    ]
    results = box.run_all(jobs, "--jobs", 1)

    assert [each["status"] for each in results] == ["ok", "denied", "denied", "ok", "ok", "invalid", "invalid"]
    assert 'belongs to the profile "default"' in results[1]["reason"] and "max_count" in results[2]["reason"]
    assert token.encode() not in box.everything_stored()


@pytest.mark.parametrize("column", ["agent_id", "name", "profile"])
def test_contents_are_encrypted_and_cannot_be_moved(box, column):
    grant(box, more='[profiles.moved]\nworkspaces = {}\n[agents."*"]\nprofiles = ["default", "moved"]')
    run(box, "for i in {1..300}; do touch $i; done; echo $((111111 * 111111)) > z$((111111 * 111111))")
    assert b"12345654321" not in box.everything_stored()

    owner = {"agent_id": "tester", "name": "notes", "profile": "default"} | {column: "moved"}
    box.sql(f"UPDATE glovebox.workspaces SET {column} = 'moved'")
    box.sql("UPDATE glovebox.files SET agent_id = %s", " ".join(["workspace", *owner.values()]))
    result = run(box, "ls", agent_id=owner["agent_id"], workspace=owner["name"], profile=owner["profile"])
    assert (result["status"], result["stdout"]) == ("error", "")


def test_a_workspace_expires_after_its_last_use(box):
    grant(box, "expiry_s = 3")
    assert outputs(box.run_all([step("touch a"), step("sleep 4; ls"), step("ls")])) == ["", *["a\nmain.sh\n"] * 2]
    wait_for(lambda: not box.scalar("SELECT count(*) FROM glovebox.files WHERE expires_at > now()"), "the expiry")

    assert run(box, "ls")["stdout"] == "main.sh\n"
    box.serve()
    wait_for(lambda: not box.scalar("SELECT count(*) FROM glovebox.file_chunks"), "the sweep")


def test_a_secret_once_granted_stays_known_after_it_is_changed_or_withdrawn(box, monkeypatch):
    value = configure(box, monkeypatch)["FROM_FILE"]
    box.configure((box.path / "glovebox.toml").read_text() + "workspaces = {}")
    run(box, 'echo "$FROM_FILE" > kept', secrets=["FROM_FILE"])
    show = "cat kept; rev kept; tail -c 25 kept"
    assert run(box, show)["stdout"] == f"{MARKER}\n" * 3

    (box.path / "value.txt").write_text(secrets.token_hex(16))
    rotated = run(box, show, secrets=["FROM_FILE"])
    grant(box)
    for result in (rotated, run(box, show)):
        assert result["stdout"] == f"{MARKER}\n" * 3
        assert [each["name"] for each in result["redactions"]] == ["FROM_FILE (former)"]
    assert value.encode() not in box.everything_stored()


def test_former_values_of_one_secret_share_a_name_and_differ_in_fingerprint(box):
    for _ in range(2):
        (box.path / "value.txt").write_text(make_value())
        grant(box, more='secrets = ["KEY"]\n[secrets.KEY]\nfile = "value.txt"')
        run(box, 'echo "was: $KEY" >> kept', secrets=["KEY"])
    grant(box)

    redactions = run(box, "cat kept")["redactions"]
    assert [(each["name"], each["count"]) for each in redactions] == [("KEY (former)", 2)]
    assert (
        box.scalar("SELECT count(DISTINCT fingerprint) FROM audit.redactions WHERE secret_name = 'KEY (former)'") == 2
    )


def test_erasure_takes_the_workspace_unless_a_hold_keeps_it(box):
    grant(box)
    jobs = [
        step("date +%N >> a", workspace=name, user_id=user) for name in ("mixed", "held") for user in ("gone", name)
    ]
    box.run_all([*jobs, step("touch a", workspace="apart")])
    box.call("audit", "hold", "add", "--user", "held", "--reason", "test")

    assert len(box.json_lines("audit", "list", "--workspace", "mixed")) == 2
    assert box.json("audit", "erase", "--user", "gone", "--dry-run")["workspaces"] == 1
    receipt = box.json("audit", "erase", "--user", "gone", "--reason", "test")
    assert (receipt["workspaces"], len(receipt["holds"])) == (1, 1)
    assert box.scalar("SELECT count(*) FROM glovebox.files WHERE agent_id LIKE '% mixed %'") == 0
    after = box.run_all([step("ls; touch new", workspace=name) for name in ("mixed", "held", "apart")])
    assert outputs(after) == ["main.sh\n", "a\nmain.sh\n", "a\nmain.sh\n"]

    assert box.json("audit", "erase", "--user", "mixed", "--reason", "it never saw the new one")["workspaces"] == 0
    box.call("audit", "erase", "--workspace", "apart", "--reason", "test")
    assert not box.sql("SELECT FROM audit.payloads WHERE name <> 'code-rules' AND position('\"apart\"' IN content) > 0")
    box.call("audit", "verify")


def test_a_job_that_is_running_does_not_bring_an_erased_workspace_back(box):
    grant(box)
    worker = box.serve()
    submit(box, "touch private", id="old")
    box.produce(step("sleep 3; touch more", id="running"))
    box.wait_until_started(2)
    worker.send_signal(signal.SIGSTOP)
    assert box.json("audit", "erase", "--id", "old", "--reason", "test")["workspaces"] == 1
    worker.send_signal(signal.SIGCONT)

    assert box.result_of("running")["workspace"]["saved"] is False
    assert submit(box, "ls")["stdout"] == "main.sh\n"


def test_the_workspace_is_part_of_a_requests_content(box):
    grant(box)
    jobs = [step("echo x >> a", id="once"), step("echo x >> a", id="once"), step("echo x >> a", "other", id="once")]
    first, repeat, conflict, after = box.run_all([*jobs, step("cat a")])

    assert first == repeat and not conflict["accepted"]
    assert after["stdout"] == "x\n"
