"""Settings, keys, migrations and `doctor`."""

import contextlib
import socket
import subprocess

from harness import request


@contextlib.contextmanager
def closed_port():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def failures(home, **settings):
    checks = home.json("doctor", expect=1, **settings)["checks"]
    return {check["name"]: check["remedy"] for check in checks if not check["ok"]}


def test_processes_that_migrate_together_apply_each_step_once(unmigrated):
    racers = [unmigrated.spawn("migrate", stdout=subprocess.PIPE) for _ in range(6)]
    outputs = [racer.communicate()[0] for racer in racers]

    assert [racer.returncode for racer in racers] == [0] * 6
    assert sum(b"Applied" in output for output in outputs) == 1


def test_a_changed_or_newer_schema_is_refused(box):
    box.sql("INSERT INTO glovebox.migrations VALUES (999, '0999_future.sql', '')")
    assert b"newer than this Glovebox" in box.call("serve", expect=2).stderr

    box.sql("UPDATE glovebox.migrations SET checksum = 'other'")
    assert b"another checksum" in box.call("migrate", expect=2).stderr


def test_one_role_that_owns_its_database_is_enough(unmigrated):
    name = unmigrated.scalar("SELECT current_database()")
    unmigrated.sql(f"ALTER DATABASE {name} OWNER TO glovebox_worker")
    del unmigrated.settings["admin_database_url"]

    unmigrated.call("keys", "init")
    unmigrated.call("migrate")

    assert unmigrated.run("print(1)")["status"] == "ok"


def test_a_worker_with_another_key_ring_refuses_to_start(box, tmp_path):
    box.run_all([request()])
    other = tmp_path / "other.json"
    box.call("keys", "init", keyring=other)

    assert b"key ring differs" in box.call("serve", expect=2, keyring=other).stderr
    assert "key ring" in failures(box, keyring=other)


def test_keys_init_never_replaces_a_ring(box):
    ring = box.path / "keyring.json"
    before = ring.read_bytes()

    assert box.json("keys", "init")["created"] is False
    assert ring.read_bytes() == before
    assert ring.stat().st_mode & 0o777 == 0o600


def test_doctor_gives_the_remedy_for_each_step_of_a_set_up(unmigrated):
    remedies = failures(unmigrated)
    assert remedies.keys() == {"topics", "schema", "key ring"}
    assert "glovebox migrate" in remedies["schema"]

    unmigrated.call("keys", "init")
    unmigrated.call("migrate")
    unmigrated.serve()
    assert unmigrated.json("doctor")["ok"]


def test_doctor_names_services_that_do_not_answer(box):
    with closed_port() as port:
        remedies = failures(box, brokers=f"127.0.0.1:{port}", database_url=f"postgresql://127.0.0.1:{port}/x")

    assert remedies.keys() == {"broker", "database"}
    assert "GLOVEBOX_BROKERS" in remedies["broker"]


def test_flags_beat_variables_which_beat_the_file(new_home):
    home = new_home()
    home.configure('keyring = "from-file"')

    assert home.json("keys", "init")["keyring"] == str(home.path / "from-file")
    assert home.json("keys", "init", keyring=home.path / "variable")["keyring"].endswith("variable")
    assert home.json("keys", "init", "--keyring", home.path / "flag", keyring="variable")["keyring"].endswith("flag")


def test_a_bad_setting_is_named_with_its_source(new_home):
    home = new_home()
    assert b"GLOVEBOX_JOBS must be a whole number" in home.call("migrate", expect=2, jobs=0).stderr

    home.configure("\njbos = 3\n")
    assert b"glovebox.toml:2: jbos is not a setting" in home.call("migrate", expect=2).stderr
