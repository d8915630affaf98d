"""Many processes append at once while some of them are killed."""

import hashlib
import json
import random
import signal
import subprocess
from collections import Counter

import psycopg
import pytest
from harness import encode, request, wait_for

WRITERS = 8
KILLS = 12
JOBS_EACH = 12


def read_chain(box):
    """The bodies in order, once every link has been checked with none of the program's code."""
    previous, bodies = bytes(32), []
    for seq, digest, raw in box.sql("SELECT seq, hash, body FROM audit.records ORDER BY seq"):
        body = json.loads(raw)
        assert seq == body["seq"] == len(bodies), "a gap"
        assert body["prev"] == previous.hex(), "a fork"
        assert digest == hashlib.sha256(b"\0" + raw).digest()
        previous = digest
        bodies.append(body)
    assert box.sql("SELECT next_seq, hash FROM audit.head") == [(len(bodies), previous)]
    return bodies


class Writers:
    """Each has requests of its own. One that is killed is started again with the same."""

    def __init__(self, box, folder):
        self.box, self.folder = box, folder
        for number in range(WRITERS):
            jobs = (request(f"echo {n}", id=f"{number}-{n}", language="bash") for n in range(JOBS_EACH))
            (folder / str(number)).write_bytes(b"\n".join(map(encode, jobs)))
        self.processes = [self.start(number) for number in range(WRITERS)]

    def start(self, number):
        return self.box.spawn("run", "--requests", self.folder / str(number), "--jobs", 2, stdout=subprocess.DEVNULL)

    def running(self):
        return [number for number, process in enumerate(self.processes) if process.poll() is None]

    def replace(self, number):
        """Says whether it was the signal that ended it."""
        self.processes[number].kill()
        killed = self.processes[number].wait() == -signal.SIGKILL
        self.processes[number] = self.start(number)
        return killed


@pytest.fixture
def writers(box, tmp_path):
    box.settings |= {"lease_ms": 2000, "max_attempts": 50}
    started = Writers(box, tmp_path)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def wait_for_length(box, length):
    wait_for(lambda: box.scalar("SELECT next_seq FROM audit.head") >= length, f"{length} records")


def check_one_chain(box, writers):
    assert [process.wait(180) for process in writers.processes] == [0] * WRITERS
    bodies = read_chain(box)
    outcomes = [body["facts"] for body in bodies if body["kind"] == "finished"]
    assert Counter((facts["id"], facts["status"]) for facts in outcomes) == {
        (f"{number}-{n}", "ok"): 1 for number in range(WRITERS) for n in range(JOBS_EACH)
    }
    assert len({facts["worker"] for facts in outcomes}) >= WRITERS
    verdict = box.json("audit", "verify")
    assert (verdict["ok"], verdict["records"]) == (True, len(bodies))


@pytest.mark.parametrize("seed", [1, 2])
def test_eight_writers_killed_at_random_leave_one_chain(box, writers, seed):
    chance = random.Random(seed)
    kills = 0
    # A moment is a length of the chain, so the kills fall among the appends on a host of any speed.
    for moment in sorted(chance.sample(range(2, WRITERS * JOBS_EACH), KILLS)):
        wait_for_length(box, moment)
        kills += writers.replace(chance.choice(writers.running() or [0]))

    assert kills > 0
    check_one_chain(box, writers)


def test_a_writer_killed_with_its_records_written_but_not_committed_leaves_no_gap(box, writers):
    stalled = "SELECT count(*) FROM pg_locks WHERE relation = 'audit.outcome_rows'::regclass AND NOT granted"
    wait_for_length(box, 2)
    with psycopg.connect(box.settings["admin_database_url"]) as blocker:
        # Rows behind the views go in after the records, so the writer that waits here holds the head.
        blocker.execute("LOCK audit.outcome_rows IN SHARE MODE")
        wait_for(lambda: box.scalar(stalled), "a writer to stall")
        assert sum(writers.replace(number) for number in range(WRITERS)) > 0

    check_one_chain(box, writers)
