"""What the `glovebox` program can do for a client on the same host."""

import json
import shutil
import subprocess
from pathlib import Path

from .errors import GloveboxError


def local_brokers() -> str | None:
    if not (program := shutil.which("glovebox")):
        return None
    done = subprocess.run([program, "local", "env", "--json"], capture_output=True, check=False)
    return json.loads(done.stdout).get("GLOVEBOX_BROKERS") if done.returncode == 0 else None


class OverCommand:
    def __init__(self, agent_id: str, key_file: Path | None) -> None:
        self.options = [f"--agent={agent_id}", *([f"--agent-key={key_file}"] if key_file else [])]

    def call(self, command: str, argument: str, content: bytes = b"") -> bytes:
        if not (program := shutil.which("glovebox")):
            raise GloveboxError("a large file needs a gateway's url and api_key, or the glovebox program on the PATH")
        done = subprocess.run(
            [program, command, *self.options, "--", argument], input=content, capture_output=True, check=False
        )
        if done.returncode != 0:
            raise GloveboxError(done.stderr.decode(errors="replace").strip())
        return done.stdout

    def put(self, content: bytes) -> str:
        return self.call("put", "-", content).decode().strip()

    def fetch(self, ref: str) -> bytes:
        return self.call("fetch", ref)
