import json
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

from .errors import GloveboxError
from .ticket import Ticket

RETRY_FOR_S = 60
PASSING = (429, 502, 503, 504)
REFUSED = (400, 409, 413)


class OverHttp:
    """Every call is safe to repeat, since a job has its id and a file is known by its content."""

    def __init__(self, url: str, api_key: str, ca_file: Path | None) -> None:
        self.url = urlsplit(url)
        if self.url.scheme not in ("http", "https") or not self.url.hostname:
            raise ValueError("the gateway's URL must start with http:// or https://")
        self.api_key = api_key.strip()
        self.tls = ssl.create_default_context(cafile=ca_file) if self.url.scheme == "https" else None
        self.closed = threading.Event()
        # Polls have threads of their own, so that jobs which are slow never keep others from being sent.
        self.senders = ThreadPoolExecutor(4, "glovebox-send")
        self.sender_in_order = ThreadPoolExecutor(1, "glovebox-send-in-order")
        self.pollers = ThreadPoolExecutor(32, "glovebox-poll")
        self.unsent: dict[str, threading.Event] = {}

    def call_once(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> tuple[int, bytes]:
        host, port = self.url.hostname or "", self.url.port
        connection = (
            HTTPSConnection(host, port, timeout=300, context=self.tls) if self.tls else HTTPConnection(host, port, 300)
        )
        with closing(connection):
            connection.request(method, self.url.path.rstrip("/") + path, body, {"X-API-Key": self.api_key, **headers})
            response = connection.getresponse()
            return response.status, response.read()

    def call(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> tuple[int, bytes]:
        give_up, pause = time.monotonic() + RETRY_FOR_S, 0.05
        while True:
            try:
                status, content = self.call_once(method, path, body, headers or {})
                if status not in PASSING:
                    return status, content
                trouble = message_in(status, content)
            except ssl.SSLCertVerificationError as error:
                raise GloveboxError(f"{self.url.netloc} is not trusted: {error.verify_message}") from None
            except (OSError, HTTPException) as error:
                trouble = str(error)
            if time.monotonic() > give_up or self.closed.wait(pause):
                raise GloveboxError(f"the gateway at {self.url.netloc} cannot be used: {trouble}")
            pause = min(2 * pause, 2)

    def require(self, method: str, path: str, body: bytes | None = None) -> bytes:
        status, content = self.call(method, path, body)
        if status >= 300:
            raise GloveboxError(message_in(status, content))
        return content

    def advance(self, ticket: Ticket, first: bool) -> None:
        try:
            if first:
                status, content = self.call("POST", "/v1/jobs", ticket.message, ticket.headers)
            else:
                final = "&final=true" if ticket.first.done() else ""
                status, content = self.call("GET", f"/v1/jobs/{quote(ticket.id, safe='')}?wait=1{final}")
            if status in REFUSED:
                ticket.deliver(
                    {"id": ticket.id, "accepted": False, "status": "invalid", "reason": message_in(status, content)}
                )
            elif status >= 300:
                raise GloveboxError(message_in(status, content))
            elif (result := json.loads(content))["status"] != "pending":
                ticket.deliver(result)
            if not ticket.final.done():
                if self.closed.is_set():
                    raise GloveboxError("the client is closed")
                self.pollers.submit(self.advance, ticket, False)
        except Exception as error:
            ticket.fail(error if isinstance(error, GloveboxError) else GloveboxError(repr(error)))
        ticket.message = b""

    def send(self, ticket: Ticket) -> None:
        sent = self.unsent[ticket.id] = threading.Event()

        def post() -> None:
            self.advance(ticket, True)
            self.unsent.pop(ticket.id, None)
            sent.set()

        (self.sender_in_order if ticket.in_order else self.senders).submit(post)

    def cancel(self, job_id: str) -> None:
        if sent := self.unsent.get(job_id):
            sent.wait()
        self.require("POST", f"/v1/jobs/{quote(job_id, safe='')}/cancel", b"")

    def put(self, content: bytes) -> str:
        return str(json.loads(self.require("POST", "/v1/files", content))["ref"])

    def fetch(self, ref: str) -> bytes:
        return self.require("GET", f"/v1/files/{quote(ref, safe='')}")

    def close(self) -> None:
        self.senders.shutdown()
        self.sender_in_order.shutdown()
        self.closed.set()
        self.pollers.shutdown()


def message_in(status: int, content: bytes) -> str:
    try:
        return str(json.loads(content)["error"]["message"])
    except (ValueError, KeyError, TypeError):
        return f"HTTP status {status}"
