import base64
import json
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypedDict

LARGEST_MESSAGE = 1_000_000

Content = str | bytes | Path


class Options(TypedDict, total=False):
    """The fields of a Request, as keywords."""

    id: str
    language: str
    stdin: str
    files: Mapping[str, Content]
    profile: str
    secrets: Sequence[str]
    limits: Mapping[str, int]
    user_id: str
    task: str
    labels: Mapping[str, str]
    deadline: datetime
    retry: bool
    traceparent: str
    workspace: str


@dataclass(frozen=True)
class Request:
    """Its id is fixed when it is made, so sending it again never runs it twice.

    In `files`, a str or bytes is the content, and a Path is read.
    """

    code: str
    id: str = field(default_factory=lambda: f"job-{uuid.uuid4().hex}")
    language: str | None = None
    stdin: str | None = None
    files: Mapping[str, Content] = field(default_factory=dict)
    profile: str | None = None
    secrets: Sequence[str] | None = None
    limits: Mapping[str, int] | None = None
    user_id: str | None = None
    task: str | None = None
    labels: Mapping[str, str] | None = None
    deadline: datetime | None = None
    retry: bool | None = None
    traceparent: str | None = None
    workspace: str | None = None

    def __post_init__(self) -> None:
        check_id("id", self.id)
        if self.deadline and self.deadline.utcoffset() is None:
            raise ValueError("a deadline needs its time zone")

    def encode(self, agent_id: str | None, upload: Callable[[bytes], str]) -> bytes:
        """Uploads the largest files until the message fits."""
        given = vars(self) | {"agent_id": agent_id, "deadline": self.deadline and self.deadline.isoformat()}
        fields = {
            name: value for name, value in given.items() if value is not None and name not in ("files", "traceparent")
        }
        contents = {path: as_bytes(content) for path, content in self.files.items()}
        room = LARGEST_MESSAGE - len(dump(fields)) - 200 - sum(len(dump(path)) + 120 for path in contents)
        if room < 0:
            raise ValueError(f"a request may be {LARGEST_MESSAGE} bytes without its files; put large text in a file")
        files = []
        for path, content in sorted(contents.items(), key=lambda item: (len(item[1]), item[0])):
            room -= (len(content) + 2) // 3 * 4
            inline = {"encoding": "base64", "content": base64.b64encode(content).decode()} if room >= 0 else None
            files.append({"path": path} | (inline or {"ref": upload(content)}))
        return dump(fields | {"files": files})


def check_id(name: str, value: str) -> None:
    """A message with a malformed id gets no answer at all."""
    if not re.fullmatch(r"[A-Za-z0-9._:@/-]{1,128}", value):
        raise ValueError(f"{name} must be 1 to 128 characters from A-Za-z0-9._:@/-")


def as_bytes(content: Content) -> bytes:
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else bytes(content)


def dump(value: Any) -> bytes:
    def plain(other: Any) -> Any:
        if isinstance(other, Mapping):
            return dict(other)
        raise TypeError(f"a request cannot hold a {type(other).__name__}")

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain).encode()
