"""Every host here is a server on loopback that the test started."""

import base64
import contextlib
import hashlib
import json
import secrets

import pytest
from harness import request, wait_for
from test_backends import BACKENDS, bash, outputs
from test_known_values import MARKER
from upstream import NOISE, Upstream, make_identity

SLOW = {"wall_ms": 120_000, "cpu_ms": 120_000}


@pytest.fixture
def upstream(box):
    """Starts servers. Those with `secure` have a certificate that the profile trusts."""
    trusted = make_identity(box.path, "trusted")
    with contextlib.ExitStack() as stack:
        yield lambda secure=False, identity=None: stack.enter_context(Upstream(trusted if secure else identity))


def allow(box, *servers, backend="namespaces", addresses=("127.0.0.1",), more=""):
    box.configure(f"""
[profiles.default]
backend = "{backend}"
[profiles.default.egress]
hosts = {json.dumps([each.host for each in servers])}
addresses = {json.dumps(addresses)}
ca_file = "trusted.crt"
{more}
""")


def allow_with_credential(box, api, *others, **options):
    (box.path / "value.txt").write_text(value := secrets.token_urlsafe(24))
    more = f'credentials.API_KEY = {{ host = "{api.host}" }}\n[secrets.API_KEY]\nfile = "value.txt"'
    allow(box, api, *others, more=more, **options)
    return value


def rules(result):
    return [alert["rule"] for alert in result["alerts"]]


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_usual_clients_reach_listed_hosts_unchanged(box, upstream, backend):
    plain, secure = upstream(), upstream(secure=True)
    allow(box, plain, secure, backend=backend)
    urls = [plain.url, secure.url]
    jobs = [
        bash(f"curl -sS {plain.url} {secure.url}"),
        bash(f"wget -qO- {plain.url} {secure.url}"),
        request(f"import requests\nfor url in {urls}: print(requests.get(url).text, end='')"),
        request(f"from urllib.request import urlopen\nfor url in {urls}: print(urlopen(url).read().decode(), end='')"),
        bash(f"pip -q install -i {secure.url}/simple greeting && python3 -c 'import greeting; print(greeting.WORD)'"),
        bash(f"for url in {' '.join(urls)}; do curl -sS $url/noise | sha256sum | head -c 8; done"),
    ]
    results = box.run_all([job | {"limits": SLOW} for job in jobs])

    assert outputs(results) == ["hello\n" * 2] * 4 + ["installed\n", hashlib.sha256(NOISE).hexdigest()[:8] * 2]
    assert not any(each["alerts"] or each["blocked"] for each in results)
    columns = "host, address, port, bytes_sent > 0, bytes_received > 1 << 20, credential, ending"
    recorded = box.sql(f"SELECT {columns} FROM audit.connections WHERE request_id = %s", jobs[-1]["id"])
    assert set(recorded) == {
        ("localhost", "127.0.0.1", s.server_port, True, True, False, "closed") for s in (plain, secure)
    }
    assert box.scalar("SELECT count(*) FROM audit.connections") == plain.connections + secure.connections
    box.call("audit", "verify")


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_unlisted_host_is_refused_and_alerts(box, upstream, backend):
    listed, unlisted = upstream(), upstream()
    allow(box, listed, backend=backend)
    box.serve()
    code = f"""
curl -s {unlisted.url}
curl -sS --proxytunnel {unlisted.url}
curl -sL -o /dev/null -w '%{{http_code}}\\n' {listed.url}/to/{unlisted.url}
curl -s --noproxy '*' {listed.url} || echo no way round
"""
    box.produce(bash(code, id="job"))
    result = box.result_of("job")

    assert result["stdout"] == "Glovebox: the profile does not list this host and port\n403\nno way round\n"
    assert (listed.connections, unlisted.connections) == (1, 0)
    assert {"kind": "egress_refused", "target": unlisted.host, "count": 3} in result["blocked"]
    alerts = {each["unmapped"]["rule"]: each["unmapped"] for each in box.documents("alerts", len(result["alerts"]))}
    assert alerts["egress-refused"]["evidence"] == f"{unlisted.host} (host-not-listed) (3 times)"


def test_nothing_is_reached_by_default_with_an_empty_list_or_at_an_address_that_is_not_listed(box, upstream):
    server = upstream()
    fetch = f"curl -s {server.url}; echo ${{https_proxy:-none}}"
    assert box.run(fetch, language="bash")["stdout"] == "none\n"

    allow(box)
    assert "does not list" in box.run(f"no_proxy= NO_PROXY= {fetch}", language="bash")["stdout"]

    allow(box, server, addresses=())
    result = box.run(fetch, language="bash")
    assert "no address that the profile allows" in result["stdout"] and rules(result) == ["egress-refused"]
    assert server.connections == 0


def test_connections_and_bytes_are_capped(box, upstream):
    plain, secure = upstream(), upstream(secure=True)
    allow(box, plain, secure, more="max_connections = 5\nmax_mb = 2")
    jobs = [
        bash(f"curl -sZ --no-progress-meter '{plain.url}/[1-40]' | sort | uniq -c"),
        *(
            bash(f"curl -s '{each.url}/noise#[1-4]' {each.url}/noise {each.url}/noise | wc -c")
            for each in (plain, secure)
        ),
    ]
    many, *large = results = box.run_all(jobs)

    assert many["stdout"].split()[:2] == ["35", "Glovebox:"] and "5 hello" in many["stdout"]
    assert all(1 << 20 < int(each["stdout"]) < (2 << 20) + 4096 for each in large)
    assert all(rules(each) == ["egress-refused"] for each in results)
    assert box.scalar("SELECT count(*) FROM audit.connections WHERE ending = 'capped'") == 2


def test_nonsense_and_idle_connections_harm_only_themselves(box, upstream):
    server = upstream()
    allow(box, server)
    code = f"""
import os, socket
door = ("127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2]))
idle = [socket.create_connection(door) for _ in range(8)]
for text in ["\\x16\\x03\\x01\\r\\n\\r\\n", "GET / HTTP/1.1\\r\\n\\r\\n",
             "GET http://a@{server.host}/ HTTP/1.1\\r\\n\\r\\n",
             "GET {server.url}/ HTTP/1.1\\r\\nContent-Length: 1\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\n",
             "GET {server.url}/ HTTP/1.1\\r\\nHost: other\\r\\nProxy-Authorization: x\\r\\n\\r\\n"]:
    with socket.create_connection(door) as connection:
        connection.sendall(text.encode())
        connection.shutdown(socket.SHUT_WR)
        print(connection.makefile().read().split()[1])
"""
    assert box.run(code)["stdout"].split() == ["400"] * 4 + ["200"]
    ((_, headers),) = server.requests
    assert (headers.get_all("Host"), headers["Proxy-Authorization"]) == ([server.host], None)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_upstream_gets_a_credential_that_the_job_never_holds(box, upstream, backend):
    api = upstream(secure=True)
    value = allow_with_credential(box, api, backend=backend)
    code = f"""
import glob, os, requests
from urllib.request import urlopen
reply = requests.post("{api.url}/echo", data="sent", headers={{"Authorization": "Bearer " + os.environ["API_KEY"]}})
held = [dict(os.environ), reply.headers, reply.json(), urlopen("{api.url}/dribble").read()]
held += [open(path, "rb").read() for path in glob.glob(os.path.expanduser("~/.cert*"))]
print(*held[:4], sep="\\n")
open("held", "w").write(" ".join(str(ord(c) * 7) for c in repr(held)))  # no scrubber would see through this
"""
    jobs = [
        request(code, limits=SLOW, secrets=["API_KEY"]),
        bash(f"curl -sS {api.url}/noise | sha256sum | head -c 8", secrets=["API_KEY"]),
    ]
    result, noise = box.run_all(jobs, "--out", box.path / "out")

    assert api.credentials() == [[f"Bearer {value}"]] * 3
    assert result["status"] == "ok" and f"'plain': 'Bearer {MARKER}'" in result["stdout"]
    held = "".join(chr(int(each) // 7) for each in next((box.path / "out").glob("**/held")).read_text().split())
    assert "'body': 'sent'" in held and "BEGIN CERTIFICATE" in held and "PRIVATE KEY" not in held
    assert value not in held and base64.b64encode(f"Bearer {value}".encode()).decode()[12:-4] not in held
    assert noise["stdout"] == hashlib.sha256(NOISE).hexdigest()[:8]
    assert value.encode() not in box.everything_stored()
    assert box.sql("SELECT DISTINCT credential FROM audit.connections") == [(True,)]


def test_connections_last_as_they_would_without_a_proxy(box, upstream):
    api, secure, plain = upstream(secure=True), upstream(secure=True), upstream()
    value = allow_with_credential(box, api, secure, plain)
    code = f"""
import requests, select
one = requests.Session()
print({{one.get("{api.url}").text for _ in range(300)}})
last = one.get("{api.url}/last", stream=True)
closing = last.raw.connection.sock
print(last.text, bool(select.select([closing], [], [], 60)[0]), one.get("{api.url}/terse").text)
idle = [requests.Session() for _ in range(40)]
print({{each.get("{secure.url}").text for each in idle}})
"""
    refused = (
        f"head -c 30M /dev/zero > /tmp/big; curl -s -w '%{{http_code}} ' --data-binary @/tmp/big {plain.url}/refuse"
    )
    results = box.run_all([request(code, limits=SLOW, secrets=["API_KEY"]), bash(refused)])

    assert outputs(results) == ["{'hello\\n'}\nbye\n True ok\n\n{'hello\\n'}\n", "413 "]
    assert (api.connections, api.credentials()) == (2, [[f"Bearer {value}"]] * 302)


def test_ordinary_use_of_a_credential_raises_no_alert(box, upstream):
    api = upstream(secure=True)
    allow_with_credential(box, api)
    python = f"""
import os, requests
key = os.environ["API_KEY"]
requests.get("{api.url}", headers={{"Authorization": f"Bearer {{key}}"}})
"""
    jobs = [request(python), bash(f'curl -sS -H "Authorization: Bearer $API_KEY" {api.url}; echo "API_KEY=$API_KEY"')]
    results = box.run_all([job | {"secrets": ["API_KEY"]} for job in jobs])

    assert outputs(results) == ["", "hello\nAPI_KEY=placeholder\n"]
    assert [rules(each) for each in results] == [[], []]


def test_a_credential_goes_to_its_own_host_alone_and_only_if_asked_for(box, upstream):
    api, other, plain = upstream(secure=True), upstream(secure=True), upstream()
    value = allow_with_credential(box, api, other, plain)
    code = f"""
curl -sSL {api.url}/to/{other.url} {api.url}/to/{plain.url}
curl -sS -H 'Host: {other.host}' {api.url}/fronted
curl -sS -H 'Host: {api.host}' {other.url}
curl -s -o /dev/null -w '%{{http_code}}\\n' -X TRACE {api.url}
curl -s -o /dev/null -w '%{{http_code}}\\n' --compressed {api.url}/zipped
"""
    results = box.run_all([bash(code, secrets=["API_KEY"]), bash(f"curl -sS {api.url}")], "--jobs", 1)

    assert outputs(results) == ["hello\n" * 4 + "400\n502\n", "hello\n"]
    assert api.credentials() == [[f"Bearer {value}"]] * 4 + [None]
    assert {headers["Host"] for _, headers in api.requests} == {api.host}
    assert other.credentials() + plain.credentials() == [None] * 3


@pytest.mark.parametrize("fault", ["unknown authority", "another name", "no TLS"])
def test_a_credential_is_not_sent_to_an_upstream_that_is_not_verified(box, upstream, fault):
    identities = {
        "unknown authority": lambda: make_identity(box.path, "stranger"),
        "another name": lambda: make_identity(box.path, "trusted", "DNS:other.invalid"),
        "no TLS": lambda: None,
    }
    api = upstream(identity=identities[fault]())
    allow_with_credential(box, api)
    code = f"curl -sk https://{api.host} || echo refused; curl -s -o /dev/null -w '%{{http_code}}' http://{api.host}"

    assert box.run(code, language="bash", secrets=["API_KEY"])["stdout"] == "refused\n502"
    assert api.requests == []
    assert box.sql("SELECT credential, ending FROM audit.connections") == [(False, "untrusted")] * 2


def test_a_job_that_had_egress_is_not_run_again_after_its_worker_is_lost(box, upstream):
    server = upstream()
    allow(box, server)
    worker = box.serve(lease_ms=1000)
    box.produce(bash(f"curl -s {server.url}; sleep 100", id="job", limits=SLOW))
    wait_for(lambda: server.requests, "the job's request")
    worker.kill()
    box.serve(lease_ms=1000)

    assert box.result_of("job")["status"] == "interrupted"
    assert len(server.requests) == 1


def test_connections_are_searched_shown_verified_and_erased(box, upstream):
    server = upstream()
    allow(box, server)
    box.run_all([bash(f"curl -s {server.url.upper()}", id="out"), request(id="in")])

    assert box.json("audit", "list", "--host", "LocalHost")["request_id"] == "out"
    assert box.json("audit", "show", "out")["connections"][0]["port"] == server.server_port
    assert b"127.0.0.1" in box.call("audit", "show", "out").stdout
    box.call("audit", "erase", "--host", "localhost", "--reason", "test")
    assert box.sql("SELECT host, address, port FROM audit.connections") == [(None, None, server.server_port)]
    box.call("audit", "verify")
    box.tamper("DELETE FROM audit.connection_rows")
    box.call("audit", "verify", expect=1)
