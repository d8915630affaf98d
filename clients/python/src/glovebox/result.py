import base64
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import GloveboxError

Document = dict[str, Any]


@dataclass(frozen=True)
class OutputFile:
    path: str
    media_type: str
    size: int
    withheld: str | None
    _entry: Document = field(repr=False)
    _fetch: Callable[[str], bytes] = field(repr=False, compare=False)

    def read(self) -> bytes:
        """Fetches it, if it was too large for the result."""
        entry = self._entry
        if self.withheld:
            raise GloveboxError(f"{self.path} is withheld: {self.withheld}")
        if "ref" in entry:
            content = self._fetch(entry["ref"])
        else:
            content = base64.b64decode(entry["content"]) if entry["encoding"] == "base64" else entry["content"].encode()
        if hashlib.sha256(content).hexdigest() != entry["sha256"]:
            raise GloveboxError(f"{self.path} does not match its digest")
        return content


@dataclass(frozen=True)
class Result:
    """docs/messages.md has the meaning of each field. `raw` is the whole message."""

    id: str
    status: str
    reason: str | None
    exit_code: int | None
    stdout: str
    stderr: str
    files: dict[str, OutputFile]
    redactions: list[Document]
    alerts: list[Document]
    raw: Document = field(repr=False)

    @classmethod
    def of(cls, raw: Document, fetch: Callable[[str], bytes]) -> "Result":
        files = {
            each["path"]: OutputFile(each["path"], each["media_type"], each["size"], each.get("withheld"), each, fetch)
            for each in raw.get("files", [])
        }
        texts = (raw.get("stdout", ""), raw.get("stderr", ""))
        lists = (raw.get("redactions", []), raw.get("alerts", []))
        return cls(raw["id"], raw["status"], raw.get("reason"), raw.get("exit_code"), *texts, files, *lists, raw)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes the files that are not withheld. The job chose their names, so none may lead out of the folder."""
        root = Path(folder).resolve()
        saved = []
        for file in self.files.values():
            if file.withheld:
                continue
            if not (path := (root / file.path).resolve()).is_relative_to(root):
                raise GloveboxError(f"{file.path!r} leads out of {root}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.read())
            saved.append(path)
        return saved

    def for_model(self) -> str:
        """What a model needs in order to go on, or to correct itself."""
        parts = [
            self.stdout,
            self.stderr and f"[stderr]\n{self.stderr}",
            "" if self.ok else f"[{self.status}] {self.reason}",
        ]
        parts += [f"[wrote {file.path}, {file.size} bytes]" for file in self.files.values()]
        return "\n".join(part.rstrip("\n") for part in parts if part) or "[The program printed nothing.]"
