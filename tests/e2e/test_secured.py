"""Existing, secured services, set up with nothing but what `provision` prints."""

import uuid

import pytest
from harness import make_token, metrics, wait_for
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from secured import SecuredKafka, make_certificate, require_tls

POLICY = "[agents.private]\nresults_topic = 'results.private'\n[agents.astray]\nresults_topic = 'results.astray'\n"


@pytest.fixture
def kafka(stack, tmp_path):
    broker = SecuredKafka(tmp_path, stack.path / "kafka")
    yield broker
    broker.stop()


def provision_database(server, statements):
    """Gives the URL of each login, none of which has any special right."""
    certificate = require_tls(server)
    for statement in statements:
        server.sql(statement)
    urls = {}
    for setting, role in (
        ("database_url", "worker"),
        ("admin_database_url", "owner"),
        ("compliance_database_url", "officer"),
    ):
        password = uuid.uuid4().hex
        server.sql(f"ALTER ROLE {role} PASSWORD '{password}'")
        login = {"user": role, "password": password, "dbname": 'odd "name"', "sslmode": "verify-full"}
        urls[setting] = make_conninfo(server.settings["database_url"], sslrootcert=str(certificate), **login)
    return urls


def test_the_least_rights_suffice_over_tls_and_sasl(kafka, new_home, tmp_path):
    server, box = new_home(), new_home(**kafka.login("glovebox-worker"))
    server.run("pass")
    server.adopt_local_stack()
    box.configure(POLICY)
    names = {"admin_database_url": "user=owner", "compliance_database_url": "user=officer"}
    plan = box.json("provision", database_url="user=worker dbname='odd \"name\"'", **names)
    kafka.provision(plan | {"topics": [topic for topic in plan["topics"] if topic["name"] != "results.astray"]})
    box.settings |= provision_database(server, plan["sql"])
    box.call("keys", "init")
    box.call("migrate")
    box.call("doctor")
    worker = box.serve()

    agent, private, security = (
        new_home(**kafka.login(user)) for user in ("glovebox-agent", "private", "glovebox-security")
    )
    agent.call("submit", "-", "--agent", "astray", stdin=b"print('waits for its topic')")
    assert agent.json("submit", "-", "--wait", stdin=f"print('{make_token()}')".encode())["status"] == "ok"
    key = box.json("keys", "issue", "private", "--out", tmp_path / "private.pem")
    own = {"results_topic": "results.private", "agent_key": tmp_path / "private.pem"}
    assert private.call("submit", "-", "--wait", "--agent", "private", stdin=b"print(2)", **own).stdout == b"2\n"
    assert wait_for(lambda: security.json_lines("alerts"), "the alert")
    wait_for(lambda: metrics(worker)["glovebox_outbox_messages"] == 1, "the one result that has no topic")
    assert metrics(worker)["glovebox_broker_up"] == 1
    box.call("keys", "revoke", key["key_id"])
    box.call("audit", "verify")

    assert b"may not see it" in agent.call("submit", "-", "--wait", results_topic="results.private", expect=2).stderr
    assert b"may not see it" in agent.call("alerts", expect=2).stderr
    assert b"Authentication failed" in agent.call("submit", "-", kafka_sasl_password="wrong", expect=2).stderr
    _, stranger = make_certificate(tmp_path, "stranger")
    assert b"certificate" in agent.call("submit", "-", kafka_ssl_ca_location=stranger, expect=2).stderr
    distrusting = make_conninfo(box.settings["database_url"], sslrootcert=str(stranger))
    assert b"certificate" in box.call("audit", "list", database_url=distrusting, expect=2).stderr

    passwords = [kafka.passwords["glovebox-worker"], conninfo_to_dict(box.settings["database_url"])["password"]]
    assert box.run(f"print({passwords})")["stdout"].count("REDACTED") == 2
    assert not any(password in box.logs() for password in passwords)
    box.stop_workers()


def test_provision_needs_no_service_and_keeps_names_as_text(new_home):
    home = new_home(group="a b; echo $HOME")
    text = home.call("provision").stdout.decode()

    assert "--group 'a b; echo $HOME'" in text
    assert "--topic glovebox.requests --partitions 8 --config max.message.bytes=1048588 --config retention.ms" in text
    assert all(
        line.startswith("--") or line.endswith(";")
        for line in home.call("provision", "sql").stdout.decode().splitlines()
    )
