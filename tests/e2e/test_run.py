"""`glovebox run`, and input as people and models really send it."""

import base64
import codecs
import hashlib
import json

import pytest
from harness import encode, request


@pytest.mark.parametrize(
    ("name", "code"), [("a.py", "print(6 * 7)"), ("a.sh", "echo $((6 * 7))\r\n"), ("a.js", "console.log(6 * 7)")]
)
def test_a_source_file_runs_in_the_language_of_its_name(box, tmp_path, name, code):
    (tmp_path / name).write_bytes(codecs.BOM_UTF8 + code.encode())

    assert box.call("run", tmp_path / name).stdout == b"42\n"


def test_the_exit_code_says_whether_the_job_or_the_command_failed(box):
    failed = box.call("run", "-", stdin=b"raise SystemExit('no')", expect=1)

    assert failed.stderr.startswith(b"no\n")
    assert b"absent.py" in box.call("run", "absent.py", expect=2).stderr
    assert b"--nonsense" in box.call("run", "--nonsense", expect=2).stderr
    box.call("run", expect=2)


def test_flags_fill_in_the_request(box, tmp_path):
    (tmp_path / "in").write_text("hello")
    flags = ["--id", "j", "--agent", "a", "--user", "u", "--label", "k=v=w", "--limit", "wall_ms=5000"]

    assert box.json("run", *flags, "--stdin", tmp_path / "in", "-", stdin=b"print(input())")["stdout"] == "hello\n"
    row = box.sql("SELECT request_id, agent_id, user_id, labels, limits -> 'wall_ms' FROM audit.executions")
    assert row == [("j", "a", "u", {"k": "v=w"}, 5000)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_requests_file_may_have_a_bom_crlf_and_blank_lines(box, encoding):
    lines = [json.dumps(request(f"print('é😀{n}')"), ensure_ascii=False) for n in range(3)]
    text = "\r\n" + "\r\n \r\n".join(lines)

    results = box.json_lines("run", "--requests", "-", stdin=text.encode(encoding))

    assert [result["stdout"] for result in results] == [f"é😀{n}\n" for n in range(3)]


def test_other_spellings_of_a_request_are_the_same_request(box):
    clean = request("x = 2\nprint(x)", id="same")
    nulls = dict.fromkeys(["user_id", "language", "stdin", "files", "profile", "secrets", "task", "labels", "limits"])
    spellings = [
        clean,
        clean | nulls,
        clean | {"language": "Python3", "limits": {"wall_ms": 10000}},
        clean | {"code": "\ufeffx = 2\r\nprint(x)\r\n"},
        clean | {"code": "```python\nx = 2\nprint(x)\n```\n"},
    ]

    results = box.run_all(spellings)

    assert results == [results[0]] * len(spellings)
    assert (results[0]["status"], results[0]["stdout"]) == ("ok", "2\n")


def test_a_line_that_gets_no_result_is_named_and_fails_the_command(box):
    done = box.call(
        "run", "--requests", "-", stdin=b"\n".join([encode(request()), b"", b"oops", encode(request())]), expect=1
    )

    assert len(done.stdout.splitlines()) == 2
    assert b"-:3: no result: the message is not valid JSON" in done.stderr


def test_files_go_in_and_come_back(box):
    files = [{"path": "./in/a.bin", "encoding": "base64", "content": base64.b64encode(b"\0\xff").decode()}]
    code = "data = open('in/a.bin', 'rb').read(); open('b.bin', 'wb').write(data * 2); open('c.csv', 'w').write('x,y')"

    binary, text = sorted(box.run(code, files=files)["files"], key=lambda file: file["path"])

    assert base64.b64decode(binary["content"]) == b"\0\xff\0\xff"
    assert binary["sha256"] == hashlib.sha256(b"\0\xff\0\xff").hexdigest()
    assert (text["path"], text["media_type"], text["encoding"], text["content"]) == ("c.csv", "text/csv", "utf8", "x,y")


def test_a_profile_gives_ceilings_to_the_agents_that_have_it(box):
    box.configure('[profiles.big.limits]\nmemory_mb = 4096\n[agents.lucky]\nprofiles = ["default", "big"]\n')
    big = {"profile": "big", "limits": {"memory_mb": 4096}}

    lucky, stranger, greedy = box.run_all(
        [request(agent_id="lucky", **big), request(**big), request(limits=big["limits"])]
    )

    assert [result["status"] for result in (lucky, stranger, greedy)] == ["ok", "denied", "denied"]
    assert "2048" in greedy["reason"]
    assert len(box.records("started")) == 1


def test_a_job_that_runs_out_of_descriptors_is_told_the_limit(box):
    result = box.run("held = [open('/dev/null') for _ in range(2000)]")

    assert result["status"] == "failed"
    assert "open_files is 1024" in result["reason"]


def test_inspect_reads_code_and_runs_nothing(new_home, tmp_path):
    (tmp_path / "a.py").write_text("import base64\nexec(base64.b64decode('cGFzcw=='))\n")
    (tmp_path / "b.sh").write_text(f"touch {tmp_path}/ran\n")

    suspicious, harmless = new_home().json_lines("inspect", tmp_path / "a.py", tmp_path / "b.sh")

    assert ("high", 2) in {(finding["severity"], finding["line"]) for finding in suspicious["findings"]}
    assert harmless == {"file": str(tmp_path / "b.sh"), "findings": []}
    assert not (tmp_path / "ran").exists()
