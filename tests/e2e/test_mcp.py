"""The MCP server, through the official client and by hand."""

import asyncio
import base64
import json
import subprocess

from harness import PROGRAM, encode, make_token
from mcp import Client, StdioServerParameters


def test_the_official_client_gets_text_images_and_errors(box):
    box.serve()
    calls = [
        {"code": "import matplotlib.pyplot as p; p.plot([1, 2]); p.show(); print('drawn')"},
        {"code": "cat in; cp in out; exit 3", "language": "bash", "files": [{"path": "in", "content": make_token()}]},
        {"code": "1", "profile": "strict"},
        {"language": "python"},
    ]

    async def main():
        server = StdioServerParameters(
            command=str(PROGRAM), args=["mcp", "--agent", "assistant"], env=box.environment()
        )
        async with Client(server) as client:
            return (await client.list_tools()).tools, await asyncio.gather(
                *(client.call_tool("execute_code", each) for each in calls)
            )

    tools, (plot, failed, grasping, empty) = asyncio.run(main())
    assert [tool.name for tool in tools] == ["execute_code"]
    assert (plot.is_error, plot.content[0].text) == (False, "drawn\n")
    assert base64.b64decode(plot.content[-1].data).startswith(b"\x89PNG")
    assert failed.is_error
    assert failed.content[0].text == "[REDACTED:github-token]\n[failed] The job exited with code 3."
    assert failed.content[1].text.endswith("bytes):\n[REDACTED:github-token]")
    assert (grasping.is_error, grasping.content[0].text) == (True, "There is no argument profile")
    assert '"code" is required' in empty.content[0].text
    assert box.sql("SELECT DISTINCT agent_id, topic FROM audit.executions") == [("assistant", box.topic("requests"))]


def test_junk_is_answered_and_a_cancelled_call_stops_its_job(box):
    box.serve()
    server = box.spawn("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    slow = {
        "name": "execute_code",
        "arguments": {"code": "import time; time.sleep(100)", "limits": {"wall_ms": 200_000}},
    }
    lines = [
        b"{",
        b"[]",
        b"[" * 100_000 + b"]" * 100_000,
        {"id": 1, "method": "other"},
        {"id": 2, "method": "tools/call", "params": slow},
    ]
    server.stdin.write(b"".join(encode(line) + b"\n" for line in lines))
    server.stdin.flush()
    box.wait_until_started(1)
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 2}}
    answers = server.communicate(encode(cancel) + b"\n" + encode({"id": "p", "method": "ping", "params": None}), 60)[0]

    codes = [each.get("error", {}).get("code") for each in map(json.loads, answers.splitlines())]
    assert (codes, server.returncode) == ([-32700, -32600, -32600, -32601, None], 0)
    assert box.documents("results", 1)[0]["status"] == "cancelled"


def test_files_last_between_calls_in_a_workspace(box):
    box.configure("[profiles.default.workspaces]")
    box.serve()

    async def main():
        server = StdioServerParameters(command=str(PROGRAM), args=["mcp", "--workspace", "chat"], env=box.environment())
        async with Client(server) as client:
            await client.call_tool("execute_code", {"code": "open('note', 'w').write('kept')"})
            return await client.list_tools(), await client.call_tool(
                "execute_code", {"code": "print(open('note').read())"}
            )

    listed, read = asyncio.run(main())
    assert "are kept between calls" in listed.tools[0].description
    assert read.content[0].text == "kept\n"
