"""The contract that every backend keeps. Each program ends by itself even if the limit under test does nothing."""

import base64
import os
import select
import socket
import uuid
from pathlib import Path

import pytest
from harness import cancellation, has_ended, make_token, request, wait_for
from test_known_values import CONFIG, MARKER, configure

BACKENDS = ["namespaces", "gvisor", "runc"]


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def home(box, backend):
    box.configure(f'[profiles.default]\nbackend = "{backend}"\n[profiles.default.limits]\noutput_cap_mb = 2\n')
    return box


def bash(code, **fields):
    return request(code, language="bash", **fields)


def outputs(results):
    assert [(each["status"], each["stderr"]) for each in results] == [("ok", "")] * len(results)
    return [each["stdout"] for each in results]


def test_statuses_come_from_how_the_program_ended(home, backend):
    jobs = [
        request("import sys; print(sys.stdin.read().upper()); print('e', file=sys.stderr)", stdin="in"),
        request("def f(): 1 / 0\nf()"),
        bash("exit 137"),
        bash("kill -SEGV $$"),
        request("console.log([1, 2].map(x => x * 2).join())", language="javascript"),
        bash("sleep 30 & echo left"),
    ]
    results = home.run_all(jobs)

    assert [(each["status"], each["exit_code"], each["signal"], each["stdout"]) for each in results] == [
        ("ok", 0, None, "IN\n"),
        ("failed", 1, None, ""),
        ("failed", 137, None, ""),
        ("failed", None, 11, ""),
        ("ok", 0, None, "2,4\n"),
        ("ok", 0, None, "left\n"),
    ]
    assert results[0]["stderr"] == "e\n"
    assert 'main.py", line 1, in f' in results[1]["stderr"]
    assert not any(each["alerts"] or each["blocked"] for each in results)
    ((recorded, controls),) = home.sql("SELECT DISTINCT backend, controls FROM audit.executions")
    assert recorded == backend
    assert ("own-kernel" in controls) == (backend == "gvisor") == ("observation" not in controls)
    assert len(home.json_lines("audit", "list", "--backend", backend)) == len(jobs)
    home.call("audit", "verify")


def test_each_limit_covers_the_whole_tree_and_is_named(home):
    spin = "for i in 1 2 3; do (while ((SECONDS < 20)); do :; done &); done; sleep 20"
    grow = "for i in 1 2 3 4; do python3 -c 'import time; x = b\"x\" * (60 << 20); time.sleep(8)' & done; wait"
    fork = "import os, time\nfor _ in range(40):\n    if os.fork() == 0:\n        time.sleep(20)\n        os._exit(0)"
    fill = "set -e; for d in /tmp /dev/shm ~ .; do head -c 1200K /dev/zero > $d/f; echo -n +; done"
    jobs = [
        bash("echo before; echo x > part; sleep 30", limits={"wall_ms": 1500}),
        bash(spin, limits={"wall_ms": 30_000, "cpu_ms": 500}),
        bash(grow, limits={"memory_mb": 128}),
        request(fork, limits={"processes": 8}),
        bash(fill, limits={"disk_mb": 4}),
        bash("yes | head -c 50M"),
        bash("seq 10000", limits={"output_kb": 1}),
    ]
    results = home.run_all(jobs, "--jobs", 2)

    assert [(each["status"], each["limit_hit"]) for each in results] == [
        ("timeout", "wall_ms"),
        ("timeout", "cpu_ms"),
        ("out_of_memory", "memory_mb"),
        ("limit_exceeded", "processes"),
        ("limit_exceeded", "disk_mb"),
        ("limit_exceeded", "output_cap_mb"),
        ("ok", None),
    ]
    assert (results[0]["stdout"], results[0]["files"][0]["content"]) == ("before\n", "x\n")
    assert results[4]["stdout"] == "+++"
    assert results[6]["truncated"]["stdout"] and results[6]["stdout"].endswith("10000\n")


def test_files_go_in_and_what_changed_comes_back(home):
    analysis = """
import matplotlib.pyplot as plt, os, pandas as pd
table = pd.read_csv("data/in.csv")
table.sum().to_csv("out.csv", header=False)
open("notes.txt", "a").write("more")
os.symlink("/etc/passwd", "link")
table.plot()
plt.show()
"""
    parallel = """
import multiprocessing, sqlite3, subprocess, tempfile
with multiprocessing.Pool(2) as pool, tempfile.NamedTemporaryFile() as file:
    print(pool.map(abs, [-1, -2]), sqlite3.connect(file.name).execute("SELECT 3").fetchone(), flush=True)
subprocess.run(["ls", "-R"], check=True)
"""
    files = [{"path": "data/in.csv", "content": "a,b\n1,2\n3,4\n"}, {"path": "notes.txt", "content": "some "}]
    limits = {"wall_ms": 120_000, "cpu_ms": 120_000}
    results = home.run_all([request(analysis, files=files, limits=limits), request(parallel, limits=limits)])

    assert outputs(results) == ["", "[1, 2] (3,)\n.:\nmain.py\n"]
    figure, link, notes, table = results[0]["files"]
    assert (figure["media_type"], link["withheld"]) == ("image/png", "It is a symbolic link.")
    assert (notes["content"], table["content"]) == ("some more", "a,4\nb,6\n")


def test_a_job_sees_nothing_of_the_host_or_of_another_job(home, monkeypatch):
    monkeypatch.setenv("WORKER_ONLY", word := uuid.uuid4().hex)
    (marker := home.path / "marker").write_text(word)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        jobs = [
            bash(f"cat {marker} /..{marker} /proc/*/root{marker} /proc/*/environ /proc/*/cmdline 2>&1 | tr -d '\\0'"),
            bash(f"(echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}) 2>/dev/null || echo closed"),
            bash(
                "touch /tmp/a /dev/shm/a ~/a a; for d in / /usr/bin /etc; do touch $d/a 2>/dev/null && echo $d; done; :"
            ),
            bash("find /tmp /dev/shm ~ . -name a"),
            bash("id -un; grep -E '^Cap(Prm|Eff|Bnd)' /proc/self/status | cut -f2 | sort -u; hostname"),
            request("import os; print(*sorted(os.listdir('/proc/self/fd')))"),
            bash("unshare -U true 2>/dev/null || mount -t tmpfs none /tmp 2>/dev/null || echo denied"),
            bash("kill -TERM 1 2>&-; sleep 0.2; echo alive"),
        ]
        seen, *rest = outputs(home.run_all(jobs, "--jobs", 1))
        assert not select.select([listener], [], [], 0)[0]

    assert word not in seen and "--requests" not in seen and "PATH=" in seen
    assert rest == ["closed\n", "", "", f"sandbox\n{0:016}\nsandbox\n", "0 1 2 3\n", "denied\n", "alive\n"]


def test_secrets_are_given_and_scrubbed(box, backend, monkeypatch):
    value, token = configure(box, monkeypatch)["FROM_FILE"], make_token()
    box.configure(CONFIG + f'backend = "{backend}"')
    code = 'read -r token; echo "$token ${#FROM_FILE}"; echo "$FROM_FILE" >&2; echo -n "$FROM_FILE" | base64 -w0 > kept'
    result = box.run(code, language="bash", stdin=token + "\n", secrets=["FROM_FILE"])

    assert (result["stdout"], result["stderr"]) == (f"[REDACTED:github-token] {len(value)}\n", MARKER + "\n")
    assert result["files"][0]["content"] == MARKER
    stored = box.everything_stored()
    assert value.encode() not in stored and token.encode() not in stored


def test_nothing_outlives_a_cancelled_job_or_a_killed_worker(home):
    def own_cgroups():
        return list(Path("/sys/fs/cgroup").glob(f"**/glovebox-jobs-{worker.pid}-*"))

    def members():
        return [
            pid
            for folder in own_cgroups()
            for file in folder.glob("**/cgroup.procs")
            for pid in file.read_text().split()
        ]

    worker = home.serve()
    jobs = [bash("setsid sleep 100 & sleep 100", id=name, limits={"wall_ms": 200_000}) for name in ("one", "two")]
    home.produce(*jobs)
    home.wait_until_started(2)
    home.produce(cancellation("one"))
    assert home.result_of("one")["status"] == "cancelled"

    pids = wait_for(lambda: len(found := members()) >= 3 and found, "the other job's processes")
    worker.kill()
    wait_for(lambda: all(map(has_ended, pids)), "its processes to end")
    wait_for(lambda: not own_cgroups(), "its cgroups to go")


def test_riskier_code_goes_to_the_stronger_backend(box):
    box.configure("""
[profiles.default]
escalate = { from = "medium", backend = "gvisor" }
[agents.tester]
profiles = ["default", "gvisor"]
""")
    kernel = "import os; print(os.uname().release)"
    hidden = f"import base64; exec(base64.b64decode({base64.b64encode(kernel.encode())}))"
    plain, risky, stock = outputs(
        box.run_all([request(kernel), request(hidden), request(kernel, profile="gvisor")], "--jobs", 1)
    )

    assert plain == os.uname().release + "\n" != risky == stock
    assert box.sql("SELECT backend FROM audit.executions ORDER BY seq") == [("namespaces",), ("gvisor",), ("gvisor",)]


def test_a_backend_that_cannot_be_used_stops_the_worker_and_a_reload(box):
    broken = '[backends.gvisor]\ncommand = ["no-such-runtime"]\n'
    box.configure(broken + '[profiles.default]\nbackend = "gvisor"')
    assert b"no-such-runtime is not installed" in box.call("serve", expect=2).stderr
    checks = {each["name"]: each["ok"] for each in box.json("doctor", expect=1)["checks"]}
    assert checks["backend gvisor"] is False

    box.configure(broken)
    box.serve()
    box.configure(broken + '[profiles.default]\nbackend = "gvisr"')
    wait_for(lambda: "no backend is named" in box.logs(), "the reload to be refused")
    box.produce(request(id="job"))
    assert box.result_of("job")["status"] == "ok"
