"""`glovebox scrub`, which needs no service."""

import base64
import gzip
import json
import secrets
import select
import subprocess

import pytest
from harness import Home, make_token

MARKER = "[REDACTED:github-token]"
KNOWN = "[REDACTED:known-secret]"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def scrub(home, text, *arguments):
    return home.call("scrub", *arguments, stdin=text.encode()).stdout.decode()


def next_line(process):
    assert select.select([process.stdout], [], [], 60)[0], "nothing came while the input was open"
    return process.stdout.readline().decode()


@pytest.mark.parametrize(
    "clean", [b"", b"\x1f", b"PK is not a zip", b"caf\xc3\xa9 \xff\x00\r\nno final newline" * 20_000], ids=len
)
def test_clean_input_comes_through_byte_for_byte(home, clean):
    assert home.call("scrub", stdin=clean).stdout == clean
    assert home.call("scrub", "--json", stdin=clean).stdout == b""


def test_findings_say_where_and_never_what(home):
    token = make_token()
    text = f"one\ntwo {token}\n"
    finding = {"rule": "github-token", "line": 2, "offset": 8, "length": 40}

    assert json.loads(scrub(home, text, "--json")) == finding
    assert scrub(home, text, "--report", home.path / "report") == f"one\ntwo {MARKER}\n"
    assert json.loads((home.path / "report").read_text()) == finding


def test_with_a_key_ring_a_secret_has_one_fingerprint_in_any_encoding(home):
    home.call("keys", "init")
    key = json.loads((home.path / "keyring.json").read_text())["keys"][0]["secret"]
    token = make_token().encode()
    spellings = [token, base64.b64encode(token), token.hex().encode(), token.replace(b"_", b"%5F"), key.encode()]

    *tokens, own = home.json_lines("scrub", stdin=b" .\n".join(spellings))

    assert [finding["line"] for finding in tokens] == [1, 2, 3, 4]
    assert len({finding["fingerprint"] for finding in tokens}) == 1
    assert own["rule"] == "own-secret"


@pytest.mark.parametrize("as_json", [False, True])
def test_it_keeps_up_with_a_log_that_is_still_being_written(home, monkeypatch, as_json):
    value = f"{secrets.token_hex(8)}!{secrets.token_hex(8)}"
    monkeypatch.setenv("TEST_VALUE", value)
    arguments = ["scrub", "--secret", "TEST_VALUE", "--pack", "cards", *["--json"] * as_json]

    with home.spawn(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for number, (secret, marker) in enumerate([(value[3:20], KNOWN), (make_token(), MARKER)], 1):
            process.stdin.write(f"saw {secret}\n".encode())
            line = next_line(process)
            assert json.loads(line)["line"] == number if as_json else line == f"saw {marker}\n"

    assert process.returncode == 0


def test_configured_secrets_match_whole_unless_they_are_named(home):
    value = f"{secrets.token_hex(8)}!{secrets.token_hex(8)}"
    (home.path / "value").write_text(value + "\n")
    home.configure("[secrets.HERE]\nfile = 'value'\n[secrets.AWAY]\nfile = 'absent'")
    text = f"{value}, {value[1:]}"

    assert scrub(home, text) == f"{KNOWN}, {value[1:]}"
    assert scrub(home, text, "--secret", "HERE") == f"{KNOWN}, {KNOWN}"
    assert json.loads(scrub(home, text, "--json"))["name"] == "HERE"
    assert b"secrets.AWAY" in home.call("scrub", "--secret", "AWAY", expect=2).stderr


def test_rules_come_from_the_settings_and_from_flags(home):
    for name in ("first", "second"):
        (home.path / name).write_text(f"\ufeff[[rule]]\r\nid = '{name}'\r\npattern = '{name}-[0-9]+'\r\n")
    home.configure("[scrubber]\nrule_files = ['first']")
    text = "first-1 second-2 ana@example.org"
    flags = ["--rules", home.path / "first", "--rules", home.path / "second", "--pack", "emails,ibans"]

    assert scrub(home, text) == "[REDACTED:first] second-2 ana@example.org"
    assert scrub(home, text, *flags) == "[REDACTED:first] [REDACTED:second] [REDACTED:email-address]"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--secret", "TEST_UNSET"], "TEST_UNSET is not set"),
        (["--secret", "TEST_SHORT"], "under 8 bytes"),
        (["--secret", "a value!"], "takes the name"),
        (["--pack", "phones"], "no pack `phones`"),
        (["--rules", "absent.toml"], "absent.toml"),
        (["--report", "/absent/report"], "cannot write /absent/report"),
    ],
)
def test_wrong_use_is_refused_before_any_output(home, monkeypatch, arguments, message):
    monkeypatch.setenv("TEST_SHORT", "short")

    done = home.call("scrub", *arguments, stdin=b"text\n", expect=2)

    assert message in done.stderr.decode()
    assert done.stdout == b""


def test_a_report_never_overwrites_the_input(home):
    log = home.path / "log"
    log.write_text("kept\n")

    home.call("scrub", log, "--report", log, expect=2)

    assert log.read_text() == "kept\n"


def test_a_container_is_scrubbed_inside(home):
    packed = gzip.compress(f"a {make_token()}\n".encode())

    assert gzip.decompress(home.call("scrub", stdin=packed).stdout) == f"a {MARKER}\n".encode()
    assert home.json_lines("scrub", stdin=packed) == [
        {"rule": "github-token", "line": None, "offset": None, "length": None, "count": 1}
    ]


def test_a_container_that_cannot_be_scrubbed_is_withheld_with_the_reason(home):
    packed = make_token().encode()
    for _ in range(20):
        packed = gzip.compress(packed)

    done = home.call("scrub", stdin=packed, expect=1)

    assert done.stdout == b""
    assert done.stderr.startswith(b"glovebox: withheld: ")
