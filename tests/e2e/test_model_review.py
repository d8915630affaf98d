"""The model review, against a loopback server that answers as the two APIs do."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import make_token

RISKY = "if False: open('/etc/shadow').read()"


class Model(ThreadingHTTPServer):
    """Gives its `replies` in turn, and then the last one again. Each is a status, headers and a body."""

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), Handler)
        self.api, self.key = api, uuid.uuid4().hex
        self.replies, self.calls = [], []

    def says(self, text, finished=True):
        if self.api == "anthropic":
            content = [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text}]
            return (
                200,
                {},
                {"type": "message", "content": content, "stop_reason": "end_turn" if finished else "max_tokens"},
            )
        message = {"role": "assistant", "content": text}
        return (
            200,
            {},
            {"choices": [{"index": 0, "message": message, "finish_reason": "stop" if finished else "length"}]},
        )

    def rates(self, severity, reason="It does."):
        return self.says(json.dumps({"severity": severity, "reason": reason}))

    def fails(self, status, kind, **headers):
        return status, headers, {"type": "error", "error": {"type": kind, "message": f"about {self.key}"}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.calls.append({"path": self.path, "headers": self.headers, "body": body, "at": time.monotonic()})
        status, headers, reply = model.replies.pop(0) if len(model.replies) > 1 else model.replies[0]
        content = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(params=["anthropic", "openai"])
def model(request, box):
    with Model(request.param) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (box.path / "key").write_text(server.key)
        box.configure(f"""
[secrets.REVIEW_KEY]
file = "key"
[model_review]
api = "{server.api}"
url = "http://127.0.0.1:{server.server_port}"
model = "reviewer"
secret = "REVIEW_KEY"
[agents.tester]
profiles = ["default", "strict"]
""")
        yield server
        server.shutdown()


def rules(result):
    return {alert["rule"]: alert["severity"] for alert in result["alerts"]}


def test_the_model_gets_the_scrubbed_code_and_task_and_can_only_raise(box, model):
    token = make_token()
    model.replies = [model.rates("none")]
    result = box.run(f"{RISKY}  # {token}", task=f"use {token}")

    (call,) = model.calls
    if model.api == "anthropic":
        assert (call["path"], call["headers"]["x-api-key"]) == ("/v1/messages", model.key)
        assert call["headers"]["anthropic-version"] and call["body"]["max_tokens"]
    else:
        assert (call["path"], call["headers"]["Authorization"]) == ("/v1/chat/completions", f"Bearer {model.key}")
    question = json.loads(call["body"]["messages"][-1]["content"])
    assert question == {
        "code": f"{RISKY}  # [REDACTED:github-token]",
        "task": "use [REDACTED:github-token]",
        "language": "python",
    }
    assert result["status"] == "ok"
    assert "high" in rules(result).values()

    model.replies = [model.says(f'Here:\n```json\n{{"severity": "High", "reason": "Saw {token}."}}\n```')]
    assert rules(box.run("pass")) == {"model-review": "high"}
    assert box.run("pass", profile="strict")["status"] == "held"
    model.replies = [model.rates("critical")]
    assert box.run("pass", profile="strict")["status"] == "denied"
    assert token.encode() not in box.everything_stored()


def test_a_rate_limit_is_waited_out(box, model):
    model.replies = [
        model.fails(429, "rate_limit_error", Retry_After=1),
        model.fails(529, "overloaded_error"),
        model.rates("none"),
    ]

    assert box.run("pass")["status"] == "ok"
    assert model.calls[1]["at"] - model.calls[0]["at"] >= 1


def test_an_error_or_an_unreadable_answer_holds_the_job(box, model):
    for reply in (
        model.fails(401, "authentication_error"),
        model.fails(429, "rate_limit_error", Retry_After=3000),
        (302, {"Location": "/elsewhere"}, {}),
        (200, {}, {"unexpected": True}),
        model.says("It looks fine."),
        model.says('{"severity": "none"} or {"severity": "high"}'),
        model.says('{"severity": "none"}', finished=False),
        model.rates("harmless"),
    ):
        model.replies, model.calls = [reply], []
        result = box.run("pass")
        assert (result["status"], rules(result), len(model.calls)) == ("held", {"model-review-failed": "medium"}, 1)
    assert not box.records("started")
    assert model.key.encode() not in box.everything_stored()


def test_a_bad_table_is_refused_by_name(box):
    box.configure("[model_review]\napi = 'anthropic'\nmodel = 'm'\nurl = 'ftp://x'\n")

    assert b"glovebox.toml:4: model_review.url" in box.call("run", "-", stdin=b"pass", expect=2).stderr
