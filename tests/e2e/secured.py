"""A Kafka that wants TLS, SASL and ACLs, and a PostgreSQL that wants TLS, both on loopback."""

import shutil
import socket
import subprocess
import uuid

import psycopg
from confluent_kafka import KafkaException
from confluent_kafka.admin import AclBinding, AdminClient, NewTopic
from harness import wait_for
from psycopg.conninfo import make_conninfo

USERS = ["glovebox-worker", "glovebox-agent", "glovebox-security", "private"]
BROKER = """
process.roles=broker,controller
node.id=1
log.dirs=data
listeners=OUTSIDE://127.0.0.1:{0},INSIDE://127.0.0.1:{1},CONTROLLER://127.0.0.1:{2}
advertised.listeners=OUTSIDE://127.0.0.1:{0},INSIDE://127.0.0.1:{1}
listener.security.protocol.map=OUTSIDE:SASL_SSL,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=INSIDE
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{2}
ssl.keystore.type=PEM
ssl.keystore.location=server.pem
sasl.enabled.mechanisms=PLAIN
listener.name.outside.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required {3};
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
"""


def make_certificate(folder, name):
    """Self-signed, for 127.0.0.1."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *options.split(), "-keyout", key, "-out", certificate], capture_output=True, check=True)
    return key, certificate


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


class SecuredKafka:
    def __init__(self, folder, local_kafka):
        """It borrows the jars of a local stack."""
        key, self.certificate = make_certificate(folder, "kafka")
        (folder / "server.pem").write_text(key.read_text() + self.certificate.read_text())
        self.passwords = {user: uuid.uuid4().hex for user in USERS}
        ports = free_ports(3)
        logins = " ".join(f'user_{user}="{password}"' for user, password in self.passwords.items())
        (folder / "server.properties").write_text(BROKER.format(*ports, logins))
        java = [
            "java",
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-Djava.net.preferIPv4Stack=true",
            "-cp",
            f"{local_kafka}/jars/*",
        ]
        formatting = ["kafka.tools.StorageTool", "format", "-c", "server.properties", "-t", uuid.uuid4().hex[:21] + "A"]
        subprocess.run(java + formatting, cwd=folder, capture_output=True, check=True)
        self.process = subprocess.Popen([*java, "kafka.Kafka", "server.properties"], cwd=folder)
        self.brokers = f"127.0.0.1:{ports[0]}"
        self.admin = AdminClient({"bootstrap.servers": f"127.0.0.1:{ports[1]}", "log_level": 0})

    def answers(self):
        assert self.process.poll() is None
        try:
            return self.admin.list_topics(timeout=1).brokers
        except KafkaException:
            return False

    def provision(self, plan):
        wait_for(self.answers, "the secured broker")
        topics = [NewTopic(topic["name"], topic["partitions"], config=topic["config"]) for topic in plan["topics"]]
        acls = [
            AclBinding(
                acl["type"].upper(), acl["name"], "LITERAL", acl["principal"], "*", acl["operation"].upper(), "ALLOW"
            )
            for acl in plan["acls"]
        ]
        for answer in [*self.admin.create_acls(acls).values(), *self.admin.create_topics(topics).values()]:
            answer.result(60)

    def login(self, user):
        return {
            "brokers": self.brokers,
            "kafka_security_protocol": "SASL_SSL",
            "kafka_ssl_ca_location": self.certificate,
            "kafka_sasl_mechanism": "PLAIN",
            "kafka_sasl_username": user,
            "kafka_sasl_password": self.passwords[user],
        }

    def stop(self):
        self.process.kill()
        self.process.wait()


def require_tls(home):
    """Makes a home's private PostgreSQL refuse connections without TLS. Gives its certificate."""
    data = home.path / "postgres"
    key, certificate = make_certificate(data, "server")
    key.chmod(0o600)
    shutil.chown(key, data.stat().st_uid)
    (data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 scram-sha-256\n")
    home.sql("ALTER SYSTEM SET ssl = on")
    home.sql("SELECT pg_reload_conf()")

    def refuses_plain_text():
        try:
            psycopg.connect(make_conninfo(home.settings["admin_database_url"], sslmode="disable")).close()
        except psycopg.OperationalError:
            return True
        return False

    wait_for(refuses_plain_text, "PostgreSQL to reload")
    return certificate
