"""The HTTP API. Every answer is checked against docs/openapi.json."""

import contextlib
import gzip
import http.client
import json
import random
import re
import ssl
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import jsonschema
import pytest
from harness import ROOT, encode, make_token, request, sleeper
from secured import make_certificate

SPECIFICATION = json.loads((ROOT / "docs/openapi.json").read_text())


def resolved(part):
    if "$ref" not in part:
        return part
    _, _, kind, name = part["$ref"].split("/")
    return SPECIFICATION["components"][kind][name]


def check_against_specification(method, path, status, media_type, content):
    operations = (
        item[method.lower()]
        for template, item in SPECIFICATION["paths"].items()
        if method.lower() in item and re.fullmatch(re.sub(r"\{\w+\}", ".+", template), urlsplit(path).path)
    )
    responses = next(operations)["responses"]
    response = resolved(responses[str(status) if status < 400 else "default"])
    assert status < 400 or str(status) in response["description"]
    if schema := response["content"][media_type].get("schema"):
        jsonschema.Draft202012Validator(schema | {"components": SPECIFICATION["components"]}).validate(content)


class Caller:
    def __init__(self, url, key, tls=None):
        self.address, self.key, self.tls = urlsplit(url).netloc, key, tls

    def __call__(self, method, path, body=None, headers=None):
        connection = (
            http.client.HTTPSConnection(self.address, context=self.tls)
            if self.tls
            else http.client.HTTPConnection(self.address)
        )
        with contextlib.closing(connection):
            connection.request(method, path, encode(body), {"X-API-Key": self.key} if headers is None else headers)
            response = connection.getresponse()
            content, media_type = response.read(), response.getheader("Content-Type")
        content = json.loads(content) if media_type == "application/json" else content
        check_against_specification(method, path, response.status, media_type, content)
        return response.status, content


@pytest.fixture
def call(box):
    box.configure("[agents.tester]\nprofiles = ['default', 'strict']")
    box.serve(jobs=2)
    box.url = box.gateway("--max-upload-mb", 4)
    return Caller(box.url, box.issue("tester", "--api"))


def code_of(answer):
    return answer[0], answer[1]["error"]["code"]


def test_a_job_goes_through_kafka_signed_by_the_gateway(box, call):
    token, trace = make_token(), f"00-{'1' * 32}-{'2' * 16}-01"
    headers = {"Authorization": f"bearer {call.key}", "traceparent": trace}
    status, result = call("POST", "/v1/execute", {"code": f"print('{token}', '{call.key}')"}, headers)

    assert (status, result["agent_id"], result["traceparent"]) == (200, "tester", trace)
    assert result["stdout"] == "[REDACTED:github-token] [REDACTED:glovebox-key]\n"
    assert box.documents("results", 1) == [result]
    assert box.sql("SELECT auth, topic FROM audit.executions") == [("delegate", box.topic("requests"))]
    picky = {"X-API-Key": call.key, "Range": "bytes=5-9", "Accept-Encoding": "br"}
    assert call("GET", f"/v1/jobs/{result['id']}", None, picky) == (200, result)
    assert call.key.encode() not in box.everything_stored() + box.logs().encode()
    assert box.run_all([request()])[0]["accepted"] is False
    with ThreadPoolExecutor(60) as pool:
        answers = pool.map(lambda n: call("POST", "/v1/execute", {"code": f"print({n})"})[1]["stdout"], range(60))
        assert list(answers) == [f"{n}\n" for n in range(60)]
    assert box.scalar("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()") <= 12 + 12
    box.call("audit", "verify")


def test_jobs_can_be_left_asked_after_and_cancelled(box, call):
    job = sleeper(id="team/a:1")
    assert call("POST", "/v1/jobs", job) == (202, {"id": "team/a:1", "agent_id": "tester", "status": "pending"})
    assert call("GET", "/v1/jobs/team/a:1")[0] == call("POST", "/v1/execute?wait=1", job)[0] == 202
    assert code_of(call("POST", "/v1/jobs", job | {"code": "other"})) == (409, "conflict")
    status, result = call("POST", "/v1/jobs/team%2Fa:1/cancel?wait=90")
    assert (status, result["status"]) == (200, "cancelled")
    assert call("POST", "/v1/jobs", job) == (200, result)

    status, held = call("POST", "/v1/execute", request("open('/etc/shadow')", id="held", profile="strict"))
    assert (status, held["status"]) == (202, "held")
    assert call("DELETE", "/v1/jobs/held?wait=90")[1]["status"] == "cancelled"


def test_an_agent_sees_only_its_own(box, call):
    other = Caller(box.url, box.issue("other", "--api"))
    content = random.Random(1).randbytes(3 << 20)
    status, stored = call("POST", "/v1/files", content)
    job = {"id": "job", "code": "open('out', 'wb').write(open('in', 'rb').read()[::-1])"}
    job["files"] = [{"path": "in", "ref": stored["ref"]}]
    ref = call("POST", "/v1/execute", job)[1]["files"][0]["ref"]
    assert (status, call("GET", f"/v1/files/{ref}")) == (201, (200, content[::-1]))

    for method, path in (("GET", "/v1/jobs/job"), ("POST", "/v1/jobs/job/cancel"), ("GET", f"/v1/files/{ref}")):
        assert code_of(other(method, path)) == (404, "not_found")
    assert code_of(other("POST", "/v1/execute", request())) == (403, "forbidden")
    assert "another agent's" in other("POST", "/v1/execute", job)[1]["error"]["message"]


def test_only_a_live_api_key_gets_in_and_revoking_it_denies_its_jobs(box, call):
    for key in ("", "wrong", call.key[:-1], box.issue("person", "--console", "approver")):
        assert code_of(call("POST", "/v1/execute", request(), {"X-API-Key": key})) == (401, "unauthorized")
    for job in (sleeper(id="a"), sleeper(id="b"), request(id="waiting")):
        call("POST", "/v1/jobs", job)
    box.wait_until_queued(3)
    box.wait_until_started(2)
    (key,) = (each for each in box.json_lines("keys", "list") if each["kind"] == "api")
    box.call("keys", "revoke", key["key_id"])

    assert code_of(call("GET", "/v1/jobs/a")) == (401, "unauthorized")
    assert box.result_of("waiting")["status"] == "denied"
    again = Caller(box.url, box.issue("tester", "--api"))
    assert [again("DELETE", f"/v1/jobs/{job}?wait=90")[1]["status"] for job in "ab"] == ["cancelled"] * 2


def test_bad_calls_are_refused_with_their_cause(call):
    token = make_token()
    bodies = {
        b"": "not valid JSON",
        b"[1]": "JSON object",
        b'{"code": "1", "code": "2"}': "repeated",
        b"[" * 100_000: "nested",
        b"{}": '"code" is required',
        b'{"code": "1", "language": "cobol"}': "must be one of",
        b'{"code": "\xff"}': "UTF-8",
        encode({"code": "1", token: 1}): "REDACTED",
        encode({"code": "1", "id": token}): "holds a secret",
        b'{"id": "a", "cancel": true}': "/cancel",
    }
    for body, words in bodies.items():
        status, answer = call("POST", "/v1/execute", body)
        assert (status, words in answer["error"]["message"]) == (400, True), answer
    assert code_of(call("POST", "/v1/execute", {"code": "#" * 1_000_001})) == (413, "too_large")
    assert code_of(call("POST", "/v1/files", b"x" * (5 << 20))) == (413, "too_large")
    packed = {"X-API-Key": call.key, "Content-Encoding": "gzip"}
    assert code_of(call("POST", "/v1/files", gzip.compress(bytes(64 << 20)), packed)) == (413, "too_large")
    assert code_of(call("GET", "/v1/jobs/a?wait=soon")) == (400, "invalid")
    assert code_of(call("GET", "/v1/jobs/a%00b")) == (404, "not_found")


def test_tls_and_the_rate_limit(box, tmp_path):
    box.serve()
    key, certificate = make_certificate(tmp_path, "gateway")
    url = box.gateway("--tls-cert", certificate, "--tls-key", key, "--calls-per-minute", 1)
    call = Caller(url, box.issue("tester", "--api"), ssl.create_default_context(cafile=certificate))

    assert call("POST", "/v1/execute", request())[1]["stdout"] == "1\n"
    assert code_of(call("POST", "/v1/execute", request())) == (429, "rate_limited")
    assert b"in the clear" in box.call("gateway", "--listen", "0.0.0.0:0", expect=2).stderr
    assert b"--tls-cert and" in box.call("gateway", "--listen", 0, "--tls-cert", key, "--tls-key", key, expect=2).stderr
    box.call("keys", "revoke", box.json("keys", "list", "--agent", "gateway")["key_id"])
    assert b"or is revoked" in box.call("gateway", "--listen", 0, expect=2).stderr


@pytest.mark.parametrize("name", ["Request", "Result"])
def test_the_specification_has_the_messages_own_fields(name):
    schema = json.loads((ROOT / f"docs/schemas/{name.lower()}.json").read_text())
    assert SPECIFICATION["components"]["schemas"][name]["properties"] == schema["properties"]
