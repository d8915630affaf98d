import contextlib
from concurrent.futures import Future, InvalidStateError

from .result import Document


class Ticket:
    """One request on its way. It exists before the request is sent, so no result can come too early."""

    def __init__(self, job_id: str, message: bytes, traceparent: str | None, in_order: bool) -> None:
        self.id = job_id
        self.message = message
        self.in_order = in_order
        self.headers = {"traceparent": traceparent} if traceparent else {}
        self.first: Future[Document] = Future()  # held or final
        self.final: Future[Document] = Future()

    def deliver(self, result: Document) -> None:
        for future in (self.first,) if result["status"] == "held" else (self.final, self.first):
            with contextlib.suppress(InvalidStateError):
                future.set_result(result)

    def fail(self, error: Exception) -> None:
        for future in (self.final, self.first):
            with contextlib.suppress(InvalidStateError):
                future.set_exception(error)

    def awaited(self, wait_if_held: bool) -> Future[Document]:
        return self.final if wait_if_held or self.final.done() else self.first
