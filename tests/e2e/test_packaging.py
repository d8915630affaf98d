"""What a new user meets: the package, the help and the README."""

import json
import os
import re
import shutil
import subprocess

import harness
from harness import PROGRAM, ROOT, encode
from secured import free_ports


def test_the_package_holds_all_that_a_worker_needs(box, tmp_path, monkeypatch):
    subprocess.run(["cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", tmp_path], check=True)
    (package,) = tmp_path.glob("glovebox_*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "root"], check=True)
    fields = subprocess.run(["dpkg-deb", "--field", package], capture_output=True, text=True, check=True).stdout
    monkeypatch.setattr(harness, "PROGRAM", tmp_path / "root/usr/bin/glovebox")

    assert re.search("^Depends: .*librdkafka1", fields, re.M) and re.search("^Recommends: .*postgresql", fields, re.M)
    assert f"Version: {box.call('--version').stdout.split()[1].decode()}\n" in fields
    assert "Delegate=yes" in (tmp_path / "root/usr/lib/systemd/system/glovebox.service").read_text()
    checkout = re.escape(bytes(ROOT)) + rb"/(executor|gateway|migrations|policy|scrubber)/"
    assert not re.search(checkout, harness.PROGRAM.read_bytes())
    box.serve()
    assert box.call("submit", "-", "--wait", stdin=b"print(6 * 7)").stdout == b"42\n"


def test_every_command_has_an_example_in_its_help(new_home):
    home = new_home()

    def commands(*path):
        text = home.call(*path, "--help").stdout.decode()
        names = re.findall(r"^  (\S+)", text.partition("Subcommands:")[2], re.M)
        return [leaf for name in names for leaf in commands(*path, name)] or [(" ".join(path), text)]

    found = dict(commands())
    assert {"serve", "gateway", "audit hold add", "keys issue"} <= found.keys()
    assert [name for name, text in found.items() if not re.search(f"Example: .*glovebox {name}", text)] == []


def test_the_tour_in_the_readme(new_home, tmp_path):
    tour = (ROOT / "README.md").read_text().partition("## A tour")[2].partition("\n## ")[0]
    script = "set -e; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
    for language, block in re.findall(r"```(\w+)\n(.*?)```", tour.replace("8420", str(*free_ports(1))), re.S):
        if language == "json":
            server = json.loads(block)["mcpServers"]["glovebox"]
            call = {"name": "execute_code", "arguments": {"code": "print(6 * 7)"}}
            message = encode({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).decode()
            block = f"{' '.join([server['command'], *server['args']])} <<'END'\n{message}\nEND\n"
        script += f"python3 <<'END'\n{block}END\n" if language == "python" else block
    for folder in ("examples", "clients"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/glovebox").symlink_to(PROGRAM)
    environment = new_home().environment() | {"no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}"}

    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
    )

    assert done.returncode == 0, done.stderr
    assert next((tmp_path / "results").glob("*.png")).read_bytes().startswith(b"\x89PNG")
    for words in (
        "with [REDACTED:github-token]",
        "high      secret-in-output",
        '"stdout":"42\\n"',
        "\n42\n",
        '"text":"42\\n"',
    ):
        assert words in done.stdout
