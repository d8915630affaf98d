"""The Python client, over Kafka and over HTTP."""

import asyncio
import http.server
import json
import os
import random
import subprocess
import sys
import threading

import pytest
from glovebox import AsyncClient, Client, CodeBlock, GloveboxError, Request, Result, ResultTimeout, code_blocks
from harness import PROGRAM, ROOT, make_token, wait_for

SLEEP = {"code": "import time; time.sleep(100)", "limits": {"wall_ms": 200_000}}


@pytest.fixture
def served(box, monkeypatch):
    box.configure("[agents.tester]\nprofiles = ['default', 'strict']\n[profiles.default.workspaces]")
    box.serve()
    for name, value in box.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}:{os.environ['PATH']}")
    return box


@pytest.fixture(params=["kafka", "http"])
def settings(request, served):
    if request.param == "http":
        return {"url": served.gateway(), "api_key": served.issue("tester", "--api")}
    served.call("keys", "issue", "tester", "--out", served.path / "key.pem")
    return {"agent_id": "tester", "agent_key": served.path / "key.pem"}


def test_results_batches_repeats_and_files_of_any_size(served, settings, tmp_path):
    large = random.Random(1).randbytes(3 << 20)
    (tmp_path / "in.csv").write_text("é\n")
    with Client(**settings) as client:
        early = client.submit("print('early')")
        wait_for(early.done, "a result that nobody waits for")
        assert early.result(0).stdout == "early\n"
        assert [each.stdout for each in client.run_many(f"print({n})" for n in range(80))] == [
            f"{n}\n" for n in range(80)
        ]

        code = "open('large.out', 'wb').write(open('large', 'rb').read()); open('t', 'w').write(open('a/in').read())"
        request = Request(code, files={"large": large, "a/in": tmp_path / "in.csv", "text": "x"})
        result = client.run(request)
        assert (result.files["large.out"].read(), result.files["t"].read()) == (large, "é\n".encode())
        assert sorted(path.name for path in result.save(tmp_path / "out")) == ["large.out", "t"]
        assert client.run(request).raw == result.raw
        assert "different request" in client.run("other", id=request.id).reason
        assert "must be one of" in client.run("1", language="cobol").reason
        assert client.run("print(1); exit(3)").for_model() == "1\n[failed] The job exited with code 3."
    assert len(served.records("started")) == 83


def test_a_batch_in_a_workspace_runs_in_order(settings):
    with Client(**settings) as client:
        steps = [Request(f"echo {n} >> log; cat log", language="bash", workspace="w") for n in range(20)]
        assert client.run_many(steps)[-1].stdout.split() == [str(n) for n in range(20)]


def test_time_outs_cancelling_and_held_jobs(served, settings):
    with Client(**settings) as client:
        job = client.submit(**SLEEP)
        with pytest.raises(ResultTimeout) as caught:
            job.result(0.2)
        client.cancel(caught.value.id)
        assert job.result().status == "cancelled"

        held = client.submit("if 0 > len(input()): open('/etc/shadow').read()", stdin="x", profile="strict")
        assert (held.result().status, held.done()) == ("held", False)
        served.call("approvals", "approve", held.id, "--reason", "fine")
        assert held.result(wait_if_held=True).ok
        assert held.result().ok
        left = client.submit(**SLEEP)
    with pytest.raises(GloveboxError, match="closed"):
        left.result()
    with Client(**settings) as client:
        client.cancel(left.id)
    assert served.result_of(left.id)["status"] == "cancelled"


def test_asyncio_and_alerts(served, settings):
    async def main():
        async with AsyncClient(**settings) as client:
            slow = await client.submit(**SLEEP)
            with pytest.raises(ResultTimeout):
                await slow.result(0.1)
            results = await client.run_many(["print(1)", f"print('{make_token()}')"])
            await slow.cancel()
            alert = await anext(client.alerts(from_start=True))
            return results, await slow.result(), alert

    results, slow, alert = asyncio.run(main())
    assert ([each.stdout for each in results], slow.status) == (["1\n", "[REDACTED:github-token]\n"], "cancelled")
    assert alert.id in [each["id"] for each in results[1].alerts]


def test_a_group_goes_on_where_it_left_off_and_errors_name_their_cause(served):
    with Client() as client:
        expected = [each["id"] for each in client.run(f"print('{make_token()}')").alerts]
        for wanted in (expected, expected[1:]):
            alerts = client.alerts(group=served.settings["group"] + "-siem")
            assert [next(alerts).id for _ in wanted] == wanted
            del alerts
        with pytest.raises(ValueError, match="id must be"):
            client.run("1", id="no spaces")
    with pytest.raises(GloveboxError, match="cannot read absent"):
        Client(results_topic="absent")
    with Client(url=served.gateway(), api_key="wrong") as client, pytest.raises(GloveboxError, match="not an API key"):
        client.run("1")


def test_a_call_outlasts_a_restart_of_the_gateway(served):
    url = served.gateway()
    with Client(url=url, api_key=served.issue("tester", "--api")) as client:
        served.workers[-1].kill()
        served.workers[-1].wait()
        job = client.submit("print('once')")
        command = ["gateway", "--listen", url.removeprefix("http://")]
        served.workers.append(served.spawn(*command))
        assert job.result().stdout == "once\n"


def test_a_file_is_never_saved_outside_its_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/link").symlink_to(tmp_path)
    for path in ("../escaped", "link/escaped", str(tmp_path / "escaped")):
        file = {"path": path, "media_type": "text/plain", "size": 0}
        with pytest.raises(GloveboxError, match="leads out"):
            Result.of({"id": "a", "status": "ok", "files": [file]}, bytes).save(tmp_path / "out")


@pytest.mark.parametrize(
    ("reply", "blocks"),
    [
        (
            "Run:\r\n```Python3\r\nprint(1)\r\n```\r\nthen\r\n~~~sh\r\nls\r\n~~~",
            [("python", "print(1)\n"), ("bash", "ls\n")],
        ),
        ("1. First\n   ```js title=a.js\n   if (a)\n     b()\n   ```", [("javascript", "if (a)\n  b()\n")]),
        ("````\nA\n```\nB\n````", [("python", "A\n```\nB\n")]),
        ("```json\n{}\n```\nand ```inline``` and\n```py\n\n```", []),
        ("```python\nshutil.rmtree('/tmp/a", []),
    ],
)
def test_code_blocks(reply, blocks):
    assert code_blocks(reply) == [CodeBlock(*each) for each in blocks]


def test_the_example_loop_runs_tool_calls_and_code_blocks(served):
    call = {"id": "1", "function": {"arguments": json.dumps({"code": "print(6 * 7)"})}}
    turns = iter(
        [
            lambda _: {"tool_calls": [call]},
            lambda seen: {"content": f"```sh\necho $(({seen} + 1))\n```"},
            lambda seen: {"content": f"It is {seen}."},
        ]
    )

    class Model(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            last = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": next(turns)(last)}]}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = {"MODEL": "scripted", "MODEL_URL": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        environment = os.environ | model | {"PYTHONPATH": str(ROOT / "clients/python/src")}
        done = subprocess.run(
            [sys.executable, ROOT / "examples/tool_loop.py", "Why?"], env=environment, capture_output=True, timeout=120
        )
        server.shutdown()
    assert done.stdout == b"It is 43.\n", done.stderr
