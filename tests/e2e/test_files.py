"""Files in and out, of any size."""

import base64
import hashlib
import json
import random

import pytest
from harness import ROOT, encode, make_token, request, wait_for

LARGE = random.Random(1).randbytes(2_500_000)


def put(box, content, agent="tester", **settings):
    return box.json("put", "-", "--agent", agent, stdin=content, **settings)["ref"]


def test_a_30_mb_csv_goes_in_and_out_through_kafka_with_no_more_than_flags(box, tmp_path):
    box.serve()
    rows = b"".join(b"%d,sensor-%d,21.5,a reading like any other\n" % (n, n % 7) for n in range(660_000))
    (tmp_path / "in.csv").write_bytes(rows)
    code = b"import shutil; shutil.copy('in.csv', 'out.csv'); open('note.txt', 'w').write('done')"
    submit = ["submit", "-", "--wait", "--id", "big", "--file", tmp_path / "in.csv", "--out", tmp_path / "out"]

    result = box.json(*submit, stdin=code)

    assert len(rows) > 30_000_000
    assert (tmp_path / "out" / "out.csv").read_bytes() == rows
    note, large = result["files"]
    assert note["content"] == (tmp_path / "out" / "note.txt").read_text() == "done"
    assert (large["media_type"], large["sha256"]) == ("text/csv", hashlib.sha256(rows).hexdigest())
    assert box.call("fetch", large["ref"]).stdout == rows
    assert box.json(*submit, stdin=code) == result == box.documents("results")[0]
    box.call("audit", "verify")


def test_a_csv_goes_in_and_a_shown_chart_comes_back(box, tmp_path):
    examples = ROOT / "examples"

    done = box.call("run", examples / "chart.py", "--file", examples / "sales.csv", "--out", tmp_path)

    assert b"north    165" in done.stdout
    assert b"figure-1.png (image/png" in done.stderr
    assert (tmp_path / "figure-1.png").read_bytes().startswith(b"\x89PNG\r\n\x1a\n")


@pytest.mark.parametrize("content", [b"", b"\0", LARGE[: 1 << 20], LARGE], ids=len)
def test_what_is_put_can_be_fetched(box, tmp_path, content):
    box.call("fetch", put(box, content), "--agent", "tester", "--out", tmp_path / "copy")

    assert (tmp_path / "copy").read_bytes() == content


def test_a_file_belongs_to_its_agent(box):
    ref = put(box, b"private")
    files = [{"path": "a", "ref": ref}]

    own, other = box.run_all(
        [request("print(open('a').read())", files=files, agent_id=name) for name in ("tester", "x")]
    )

    assert own["stdout"] == "private\n"
    assert (other["status"], other["accepted"]) == ("invalid", False)
    assert put(box, b"private", agent="y") != ref
    box.call("fetch", ref, "--agent", "x", expect=1)
    box.sql("UPDATE glovebox.files SET agent_id = 'x'")
    assert b"damaged" in box.call("fetch", ref, "--agent", "x", expect=1).stderr


def test_a_changed_or_shortened_file_is_never_given_out(box):
    ref = put(box, LARGE)
    box.sql("UPDATE glovebox.files SET size = 1048576")

    assert box.call("fetch", ref, "--agent", "tester", expect=1).stdout == b""
    assert box.run("print(1)", files=[{"path": "a", "ref": ref}])["status"] == "error"


def test_large_files_are_encrypted_and_come_back_scrubbed(box):
    token = make_token()
    text = "a plain line of text\n" * 60_000 + token
    files = [{"path": "a", "ref": put(box, text.encode())}]

    result = box.run("open('b.txt', 'w').write(open('a').read())", files=files)

    fetched = box.call("fetch", result["files"][0]["ref"], "--agent", "tester").stdout.decode()
    assert fetched == text.replace(token, "[REDACTED:github-token]")
    assert {redaction["where"] for redaction in result["redactions"]} == {"input:a", "file:b.txt"}
    stored = box.everything_stored()
    assert token.encode() not in stored
    assert b"a plain line" not in stored


def test_an_expired_file_is_refused_and_deleted_and_leaves_the_id_free(box):
    job = request("print(open('a').read())", files=[{"path": "a", "ref": put(box, b"brief", file_lifetime_s=1)}])
    wait_for(lambda: box.scalar("SELECT expires_at < now() FROM glovebox.files"), "the file to expire")

    box.call("fetch", job["files"][0]["ref"], "--agent", "tester", expect=1)
    assert "put the file again" in box.run_all([job])[0]["reason"]
    box.serve()
    wait_for(lambda: box.scalar("SELECT count(*) FROM glovebox.file_chunks") == 0, "the file to be deleted")
    put(box, b"brief")
    (result,) = box.run_all([job])
    assert result["stdout"] == "brief\n"
    box.sql("DELETE FROM glovebox.files")
    assert box.run_all([job]) == [result]


def test_uploads_that_cannot_fit_the_disk_are_refused(box):
    result = box.run("pass", files=[{"path": "a", "ref": put(box, LARGE)}], limits={"disk_mb": 1})

    assert (result["status"], result["limit_hit"]) == ("limit_exceeded", "disk_mb")


def test_files_that_make_a_line_too_large_go_by_ref(box):
    part = base64.b64encode(LARGE[:400_000]).decode()
    files = [{"path": f"d/{n}", "encoding": "base64", "content": part} for n in range(5)]

    result = box.run("import glob; print(sum(len(open(p, 'rb').read()) for p in glob.glob('d/*')))", files=files)

    assert result["stdout"] == "2000000\n"


def test_every_file_comes_back_however_many_do_not_fit(box, tmp_path):
    code = "import random\nfor n in range(12): open(f'{n}.bin', 'wb').write(random.Random(n).randbytes(200_000))"

    done = box.call("run", "-", "--json", "--out", tmp_path, stdin=code.encode())

    assert len(done.stdout) <= 1_000_000
    assert {"ref" in file for file in json.loads(done.stdout)["files"]} == {True, False}
    assert all((tmp_path / f"{n}.bin").read_bytes() == random.Random(n).randbytes(200_000) for n in range(12))


def test_file_takes_a_name_for_the_job(box, tmp_path):
    (tmp_path / "a=b").write_bytes(b"\xff\0")
    flags = ["--file", tmp_path / "a=b", "--file", f"d/c={tmp_path}/a=b"]

    assert box.call("run", *flags, "-", stdin=b"print(open('a=b', 'rb').read() + open('d/c', 'rb').read())").stdout == (
        b"b'\\xff\\x00\\xff\\x00'\n"
    )


def test_out_never_writes_outside_its_folder(box, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("mine")
    out.mkdir()
    (out / "folder").symlink_to(outside)
    (out / "file").symlink_to(outside / "kept")
    code = "import os; os.mkdir('folder'); open('folder/new', 'w'); open('file', 'w').write('theirs')"

    assert b"folder/new was not saved" in box.call("run", "-", "--out", out, stdin=code.encode(), expect=1).stderr
    box.call("run", "--requests", "-", "--out", out, stdin=encode(request(code, agent_id="..", id="../outside")))

    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("kept", "mine")]
    assert (out / "file").read_text() == (out / "%.." / "%..+outside" / "file").read_text() == "theirs"


def test_names_that_read_alike_once_scrubbed_stay_apart(box):
    code = "for n, name in enumerate(input().split()): open(name, 'w').write(str(n))"

    files = box.run(code, stdin=f"{make_token()} {make_token()}")["files"]

    assert len({file["path"] for file in files}) == 2
    assert {file["content"] for file in files} == {"0", "1"}
