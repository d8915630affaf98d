"""`glovebox local`, and the quickstart that rests on it. The `stack` fixture is a second home running beside these."""

import os
import signal
import subprocess

from harness import PROGRAM, ROOT, Home, wait_for

SERVICES = ["postgres", "kafka", "worker"]


def test_the_stack_can_be_repeated_repaired_and_restarted_with_its_data(stack, new_home):
    home = new_home()
    submit = ["submit", "-", "--wait", "--id", "kept"]
    code = b"import os; print(os.urandom(8).hex())"
    home.call("local", "up")
    first = home.call(*submit, stdin=code).stdout
    pids = [home.service_pid(name) for name in SERVICES]

    home.call("local", "up")
    assert [home.service_pid(name) for name in SERVICES] == pids

    os.kill(pids[2], signal.SIGKILL)
    wait_for(lambda: home.service_pid("worker") is None, "the worker to die")
    home.call("local", "up")
    assert home.service_pid("worker") is not None

    home.call("local", "down")
    assert [home.service_pid(name) for name in SERVICES] == [None] * 3
    home.call("local", "up")
    assert home.call(*submit, stdin=code).stdout == first

    home.adopt_local_stack()
    assert home.settings["brokers"] != stack.settings["brokers"]
    assert len(home.read("results")) == 2
    assert len(home.records("started")) == 1


def test_run_starts_the_private_database_and_no_kafka(new_home):
    home = Home(new_home().path / "with spaces" / ("long" * 40))
    try:
        assert home.call("run", "-", stdin=b"print(1)").stdout == b"1\n"
        assert home.service_pid("kafka") is None

        script = (
            f'eval "$("{PROGRAM}" local env)"; psql -Atc "SELECT status FROM audit.executions" "$GLOVEBOX_DATABASE_URL"'
        )
        assert subprocess.check_output(["bash", "-c", script], env=home.environment()) == b"ok\n"
    finally:
        home.call("local", "down")


def test_the_quickstart_shows_the_whole_path(new_home):
    shown = subprocess.check_output([ROOT / "scripts" / "quickstart"], env=new_home().environment(), text=True)

    for expected in (
        "mean 21.5",
        "[REDACTED:github-token]",
        "secret-in-output",
        "runs-decoded-code",
        "OK: 9 records",
        "local down",
    ):
        assert expected in shown
