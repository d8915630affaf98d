import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent import futures
from pathlib import Path
from typing import Any, Self, Unpack

from .alerts import Alert, open_alerts, poll_alerts
from .errors import GloveboxError, ResultTimeout
from .over_command import OverCommand, local_brokers
from .over_http import OverHttp
from .over_kafka import OverKafka
from .request import Options, Request, check_id
from .result import Result
from .ticket import Ticket

DEFAULT_TIMEOUT_S = 600.0

PathLike = str | os.PathLike[str]


def setting(given: PathLike | None, name: str) -> str | None:
    return os.fspath(given) if given else os.environ.get(f"GLOVEBOX_{name}") or None


def secured_properties() -> dict[str, str]:
    prefixes = tuple(f"GLOVEBOX_KAFKA_{part}_" for part in ("SECURITY", "SSL", "SASL"))
    chosen = {name: value for name, value in os.environ.items() if name.startswith(prefixes) and value}
    return {name.removeprefix("GLOVEBOX_KAFKA_").lower().replace("_", "."): value for name, value in chosen.items()}


class Job:
    def __init__(self, ticket: Ticket, cancel: Callable[[str], None], fetch: Callable[[str], bytes]) -> None:
        self.id = ticket.id
        self._ticket, self._cancel, self._fetch = ticket, cancel, fetch

    def result(self, timeout: float | None = DEFAULT_TIMEOUT_S, *, wait_if_held: bool = False) -> Result:
        """A job that is held gives the status `held`, unless it is to be waited for. Raises ResultTimeout."""
        try:
            return Result.of(self._ticket.awaited(wait_if_held).result(timeout), self._fetch)
        except futures.TimeoutError:
            raise ResultTimeout(self.id, timeout) from None

    def done(self) -> bool:
        return self._ticket.final.done()

    def cancel(self) -> None:
        """Its result then says whether that came in time."""
        if not self.done():
            self._cancel(self.id)


class Client:
    """Thread-safe. It uses Kafka if it is given `brokers`, or has no gateway's `url`.

    Each argument that is left out comes from its GLOVEBOX_ variable, and the brokers at last from the local stack.
    """

    def __init__(
        self,
        agent_id: str | None = None,
        *,
        brokers: str | None = None,
        agent_key: PathLike | None = None,
        kafka: Mapping[str, Any] | None = None,
        requests_topic: str | None = None,
        results_topic: str | None = None,
        alerts_topic: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
        ca_file: PathLike | None = None,
    ) -> None:
        self.agent_id = setting(agent_id, "AGENT_ID")
        url, api_key, authority = setting(url, "URL"), setting(api_key, "API_KEY"), setting(ca_file, "CA_FILE")
        if url and not api_key:
            raise ValueError("a gateway needs an api_key, from `glovebox keys issue AGENT --api`")
        self._http = OverHttp(url, api_key, Path(authority) if authority else None) if url and api_key else None
        servers = setting(brokers, "BROKERS") or (None if url else local_brokers())
        self._properties = (
            {"bootstrap.servers": servers, "log_level": 3, **secured_properties(), **(kafka or {})} if servers else None
        )
        self._alerts_topic = setting(alerts_topic, "ALERTS_TOPIC") or "glovebox.alerts"
        self._way: OverHttp | OverKafka
        self._files: OverHttp | OverCommand
        if self._http and not brokers:
            self._way = self._files = self._http
            return

        if not self._properties:
            raise GloveboxError("no broker is set; run `glovebox local up`, or give brokers, or a gateway's url")
        self.agent_id = self.agent_id or "python"
        check_id("agent_id", self.agent_id)
        key_file = Path(path) if (path := setting(agent_key, "AGENT_KEY")) else None
        requests = setting(requests_topic, "REQUESTS_TOPIC") or "glovebox.requests"
        results = setting(results_topic, "RESULTS_TOPIC") or "glovebox.results"
        self._way = OverKafka(self._properties, (requests, results), self.agent_id, key_file)
        self._files = self._http or OverCommand(self.agent_id, key_file)

    def submit(self, code: str | Request, **options: Unpack[Options]) -> Job:
        """Returns at once, unless there are large files to upload."""
        if isinstance(code, Request) and options:
            raise TypeError("give a Request, or code with options, and not both")
        request = code if isinstance(code, Request) else Request(code, **options)
        message = request.encode(self.agent_id, self._files.put)
        ticket = Ticket(request.id, message, request.traceparent, in_order=bool(request.workspace))
        self._way.send(ticket)
        return Job(ticket, self.cancel, self._files.fetch)

    def run(
        self,
        code: str | Request,
        *,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        wait_if_held: bool = False,
        **options: Unpack[Options],
    ) -> Result:
        return self.submit(code, **options).result(timeout, wait_if_held=wait_if_held)

    def run_many(self, requests: Iterable[str | Request], *, timeout: float | None = DEFAULT_TIMEOUT_S) -> list[Result]:
        """The results, in the order of the requests. The time-out is for them all."""
        jobs = [self.submit(request) for request in requests]
        start = time.monotonic()
        return [job.result(timeout and max(0, start + timeout - time.monotonic())) for job in jobs]

    def cancel(self, job_id: str) -> None:
        check_id("id", job_id)
        self._way.cancel(job_id)

    def alerts(
        self, *, group: str | None = None, from_start: bool = False, idle_timeout: float | None = None
    ) -> Iterator[Alert]:
        """Every agent's alerts, from now on. With a `group`, from where that group left off."""
        return (alert for alert in self._poll_alerts(group, from_start, idle_timeout) if alert)

    def _poll_alerts(
        self, group: str | None, from_start: bool, idle_timeout: float | None
    ) -> Generator[Alert | None, None, None]:
        if not self._properties:
            raise GloveboxError("alerts are read from Kafka; give brokers")
        return poll_alerts(
            open_alerts(self._properties, self._alerts_topic, group, from_start), group is not None, idle_timeout
        )

    def close(self) -> None:
        """Sends what has been submitted. Those jobs go on, and their results are no longer waited for."""
        self._way.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
