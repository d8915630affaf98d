import shutil
import tempfile
import uuid
from concurrent.futures import wait
from pathlib import Path

import pytest
from confluent_kafka.admin import AdminClient
from harness import TOPICS, Home, make_token, request
from psycopg.conninfo import make_conninfo


@pytest.fixture(scope="session")
def scratch():
    path = Path(tempfile.mkdtemp(prefix="glovebox-tests-"))
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def stack(scratch):
    """A real PostgreSQL and a real Kafka, which stand for the services that a user already has."""
    home = Home(scratch / "stack")
    try:
        home.call("local", "up", "--no-worker")
        home.adopt_local_stack()
        yield home
    finally:
        home.call("local", "down")


@pytest.fixture
def new_home(scratch):
    """Makes empty homes, and afterwards stops whatever was started in them."""
    homes = []

    def make(**settings):
        homes.append(Home(scratch / uuid.uuid4().hex, **settings))
        return homes[-1]

    yield make
    for home in homes:
        home.stop_workers()
        print(home.logs()[-4000:])
        Home(home.path).call("local", "down")


@pytest.fixture
def own_topics(stack):
    prefix = uuid.uuid4().hex
    topics = {f"{name.replace('-', '_')}_topic": f"{prefix}.{name}" for name in TOPICS}
    yield topics | {"group": prefix, "brokers": stack.settings["brokers"]}
    admin = AdminClient({"bootstrap.servers": stack.settings["brokers"]})
    wait(admin.delete_topics(list(topics.values())).values())


@pytest.fixture
def unmigrated(stack, new_home, own_topics):
    """A home with topic names and an empty database of its own."""
    name = f"test_{uuid.uuid4().hex}"
    stack.sql(f"CREATE DATABASE {name}")
    urls = {role: make_conninfo(stack.settings[role], dbname=name) for role in ("database_url", "admin_database_url")}
    home = new_home(**own_topics, **urls)
    yield home
    home.stop_workers()
    stack.sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def box(unmigrated):
    """A deployment that is ready for `serve` or `run`."""
    unmigrated.call("keys", "init")
    unmigrated.call("migrate")
    return unmigrated


@pytest.fixture
def history(box):
    """Records 0 to 2 start the log; `a` has 3 and 4, `b` 5 and 6, the denied `c` 7, and 8 ends the run."""
    jobs = [
        request("print('one')", id="a", user_id="u-1", labels={"team": "risk"}),
        request(f"print('{make_token()}')", id="b", agent_id="other"),
        request(id="c", limits={"memory_mb": 10**6}),
    ]
    box.run_all(jobs, "--jobs", 1)
    return box
