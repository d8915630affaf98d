"""Runs clang-tidy over the project's own sources, skipping those that it has already found clean.

usage: tidy.py BUILD CACHE [FILE...]

A result is kept under a digest of all that could change it: the tool, its settings, the compiler's flags, and the
content of the source and of every header that it includes.

Most of the tool's time goes to the libraries' headers, so a target's sources are checked several at a time, included
into one file. A source that is named in a complaint is checked again alone, and only that verdict counts against it.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
SETTINGS = ROOT / ".clang-tidy"
# The commands are written for GCC, which has warnings that Clang lacks.
EXTRA_FLAG = "-Wno-unknown-warning-option"
KEEP_SECONDS = 30 * 24 * 3600
BATCH_SIZE = 16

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
    contents = sorted(digest_of(path) for path in (__file__, SETTINGS, *includes))
    # Without the root's own path, so that a second checkout shares the results.
    command = entry["command"].replace(str(ROOT), "")
    return hashlib.sha256("\0".join([version, command, *contents]).encode()).hexdigest()


def flags_of(entry: Entry) -> tuple[str, ...]:
    words = shlex.split(entry["command"])
    return (*words[1 : words.index("-o")], EXTRA_FLAG)


def private_names(entry: Entry) -> set[str]:
    """A guess at the names that would clash if two sources were read as one. A wrong guess costs only time."""
    blocks = re.findall(r"^namespace \{$(.*?)^\}  // namespace$", Path(entry["file"]).read_text(), re.M | re.S)
    heads = re.findall(r"^(?!using [\w:]+;|TEST)\w.*?(\w+)(?:\(| =| ?\{| : |;)", "".join(blocks), re.M)
    return set(heads)


def batches_of(entries: list[Entry]) -> list[list[Entry]]:
    targets: dict[tuple[str, ...], list[tuple[list[Entry], set[str]]]] = defaultdict(list)
    for entry in entries:
        names, batches = private_names(entry), targets[flags_of(entry)]
        fitting = next((each for each in batches if len(each[0]) < BATCH_SIZE and not each[1] & names), None)
        if fitting is None:
            batches.append(fitting := ([], set()))
        fitting[0].append(entry)
        fitting[1].update(names)
    return sorted((batch for batches in targets.values() for batch, _ in batches), key=len, reverse=True)


def complaints_about(batch: list[Entry]) -> str | None:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{entry["file"]}"  // NOLINT(bugprone-suspicious-include)\n' for entry in batch)
        joined.flush()
        source = joined.name if len(batch) > 1 else batch[0]["file"]
        command = [TIDY, "--quiet", f"--config-file={SETTINGS}", source, "--", *flags_of(batch[0])]
        result = subprocess.run(command, cwd=batch[0]["directory"], capture_output=True, text=True, check=False)
    return None if result.returncode == 0 else result.stdout + result.stderr


def clean_ones(batch: list[Entry]) -> list[Entry]:
    complaints = complaints_about(batch)
    if complaints is None:
        return batch
    if len(batch) == 1:
        print(complaints, end="", flush=True)
        return []
    blamed = set(re.findall(r"^(\S+?):\d+:\d+: error", complaints, re.M))
    parts = [[entry] for entry in batch if entry["file"] in blamed]
    rest = [entry for entry in batch if entry["file"] not in blamed]
    parts += [rest] if parts else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
    return [entry for part in parts if part for entry in clean_ones(part)]


def main() -> int:
    build, cache, *only = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    entries = own_entries(build, only)
    includes = find_includes(entries)
    version = subprocess.run([TIDY, "--version"], capture_output=True, text=True, check=True).stdout
    marks = {
        entry["command"]: cache / key_of(entry, includes[entry["file"]], version)
        for entry in entries
        if entry["file"] in includes
    }

    def check(batch: list[Entry]) -> int:
        clean = clean_ones(batch)
        for entry in clean:
            if mark := marks.get(entry["command"]):
                mark.touch()
        return len(batch) - len(clean)

    unknown = []
    for entry in entries:
        if (mark := marks.get(entry["command"])) and mark.exists():
            mark.touch()
        else:
            unknown.append(entry)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faulty = sum(pool.map(check, batches_of(unknown)))
    for old in cache.iterdir():
        if old.stat().st_mtime < time.time() - KEEP_SECONDS:
            old.unlink(missing_ok=True)

    print(f"{len(entries)} files: {len(entries) - len(unknown)} unchanged, {faulty} with faults")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
