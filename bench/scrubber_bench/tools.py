"""The programs that are measured, and how."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus import ROOT

GLOVEBOX = ROOT / "build" / "glovebox"
KEYWORD_PASS = ROOT / "build" / "bench" / "scrubber_keyword_pass"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "glovebox"
GITLEAKS_VERSION = "8.30.1"
KINGFISHER_VERSION = "2.14.0"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float = 0


def pin_to_one_core() -> None:
    """Children inherit this."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def run(command: Command, output: Path | str = os.devnull, allowed: Sequence[int] = (0,)) -> Cost:
    with open(output, "wb") as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in allowed:
            errors.seek(0)
            said = errors.read()[-2000:].decode(errors="replace")
            raise SystemExit(f"{' '.join(map(str, command))} ended with {child.returncode}:\n{said}")
    return Cost(wall, usage.ru_utime + usage.ru_stime)


def measure(command: Command, output: Path | str = os.devnull, allowed: Sequence[int] = (0,)) -> Cost:
    """A child's peak memory starts at its parent's, so a small parent stands in between."""
    with tempfile.NamedTemporaryFile("r") as peak:
        cost = run(["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command], output, allowed)
        return Cost(cost.wall, cost.cpu, int(peak.read().split()[-1]) / 1024)


def gitleaks() -> Path:
    program = CACHE / f"gitleaks-{GITLEAKS_VERSION}" / "gitleaks"
    if not program.exists():
        if shutil.which("go") is None:
            raise SystemExit(f"building gitleaks needs Go 1.21 or later; or put its {GITLEAKS_VERSION} at {program}")
        module = f"github.com/zricethezav/gitleaks/v8@v{GITLEAKS_VERSION}"
        settings = {"GOBIN": str(program.parent), "CGO_ENABLED": "0"}
        subprocess.run(["go", "install", module], env=os.environ | settings, check=True)
    return program


def kingfisher() -> Path:
    """The program itself, without the Python launcher that would add to its time."""
    folder = CACHE / f"kingfisher-{KINGFISHER_VERSION}"
    pattern = "lib/*/site-packages/kingfisher/bin/kingfisher"
    if not any(folder.glob(pattern)):
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--clear", folder], check=True)
        install = ["install", "--quiet", "--disable-pip-version-check", f"kingfisher-bin=={KINGFISHER_VERSION}"]
        subprocess.run([folder / "bin" / "pip", *install], check=True)
    return next(folder.glob(pattern))


@dataclass(frozen=True)
class Peer:
    """Another scanner. It takes the input's path last, and prints a report that quotes what it found."""

    name: str
    command: Command
    allowed: Sequence[int]
    target: float  # how many times faster Glovebox is to be


def peers() -> list[Peer]:
    gitleaks_options = "dir --no-banner --max-decode-depth 3 --max-target-megabytes 0 --exit-code 0 -f json -r -"
    # Within its usual limits, Kingfisher decodes no base64 in a file this large.
    kingfisher_options = "scan --no-update-check --no-validate --jobs 1 --no-limits --format jsonl"
    rule_cache: Command = ["--rule-cache-dir", CACHE / f"kingfisher-{KINGFISHER_VERSION}" / "rules"]
    return [
        Peer(f"gitleaks {GITLEAKS_VERSION}", [gitleaks(), *gitleaks_options.split()], [0], 20),
        Peer(f"Kingfisher {KINGFISHER_VERSION}", [kingfisher(), *kingfisher_options.split(), *rule_cache], [0, 200], 2),
    ]
