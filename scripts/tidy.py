"""Runs clang-tidy over the project's own sources, skipping those that it has already found clean.

usage: tidy.py BUILD CACHE [FILE...]

A result is kept under a digest of all that could change it: the tool, its settings, the compiler's flags, and the
content of the source and of every header that it includes.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
# The commands are written for GCC, which has warnings that Clang lacks.
EXTRA_FLAG = "-Wno-unknown-warning-option"
KEEP_SECONDS = 30 * 24 * 3600

Entry = dict[str, str]


def own_entries(build: Path, only: list[Path]) -> list[Entry]:
    database = build / "compile_commands.json"
    if not database.exists():
        sys.exit(f"{database} is missing; run: cmake --preset test")
    chosen = []
    for entry in json.loads(database.read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(ROOT) and not source.is_relative_to(build) and (not only or source in only):
            chosen.append(entry)
    if not chosen:
        sys.exit(f"{database} lists nothing to check")
    return chosen


def find_includes(entries: list[Entry]) -> dict[str, list[str]]:
    """The files that each source reads. A source that cannot be scanned is left out, and so is never skipped."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump([{**entry, "command": f"{entry['command']} {EXTRA_FLAG}"} for entry in entries], database)
        database.flush()
        scan = ["clang-scan-deps-19", "-format=experimental-full", "-compilation-database", database.name]
        output = subprocess.run(scan, capture_output=True, text=True, check=False).stdout
    includes: dict[str, list[str]] = {}
    for unit in json.loads(output or "{}").get("translation-units", []):
        for command in unit["commands"]:
            includes.setdefault(command["input-file"], []).extend(command["file-deps"])
    return includes


@functools.cache
def digest_of(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def key_of(entry: Entry, includes: list[str], version: str) -> str:
    settings = [path for folder in Path(entry["file"]).parents if (path := folder / ".clang-tidy").exists()]
    contents = sorted(digest_of(path) for path in (__file__, *settings, *includes))
    # Without the root's own path, so that a second checkout shares the results.
    command = entry["command"].replace(str(ROOT), "")
    return hashlib.sha256("\0".join([version, command, *contents]).encode()).hexdigest()


def main() -> int:
    build, cache, *only = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    entries = own_entries(build, only)
    includes = find_includes(entries)
    version = subprocess.run([TIDY, "--version"], capture_output=True, text=True, check=True).stdout

    def check(entry: Entry) -> str:
        source = entry["file"]
        mark = cache / key_of(entry, includes[source], version) if source in includes else None
        known = mark is not None and mark.exists()
        if not known:
            command = [TIDY, "--quiet", "-p", str(build), f"--extra-arg={EXTRA_FLAG}", source]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout + result.stderr, end="", flush=True)
                return "faulty"
        if mark is not None:
            mark.touch()
        return "known" if known else "clean"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, entries))
    for old in cache.iterdir():
        if old.stat().st_mtime < time.time() - KEEP_SECONDS:
            old.unlink(missing_ok=True)

    print(f"{len(results)} files: {results.count('known')} unchanged, {results.count('faulty')} with faults")
    return 1 if "faulty" in results else 0


if __name__ == "__main__":
    sys.exit(main())
