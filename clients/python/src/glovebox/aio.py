import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any, Self, Unpack

from .alerts import Alert
from .client import DEFAULT_TIMEOUT_S, Client, Job
from .errors import ResultTimeout
from .request import Options, Request
from .result import Result


class AsyncJob:
    def __init__(self, job: Job) -> None:
        self.id = job.id
        self._job = job

    async def result(self, timeout: float | None = DEFAULT_TIMEOUT_S, *, wait_if_held: bool = False) -> Result:
        """Waiting takes no thread, and giving up on it leaves the job as it is."""
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()

        def tell(_: object) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(arrived.set)

        if not (awaited := self._job._ticket.awaited(wait_if_held)).done():
            awaited.add_done_callback(tell)
            try:
                await asyncio.wait_for(arrived.wait(), timeout)
            except TimeoutError:
                raise ResultTimeout(self.id, timeout) from None
        return self._job.result(wait_if_held=wait_if_held)

    def done(self) -> bool:
        return self._job.done()

    async def cancel(self) -> None:
        await asyncio.to_thread(self._job.cancel)


class AsyncClient:
    """A Client for asyncio, with the same arguments. It connects when it is first used."""

    def __init__(self, agent_id: str | None = None, **settings: Any) -> None:
        self._connect = lambda: Client(agent_id, **settings)
        self._client: Client | None = None
        self._connecting = asyncio.Lock()

    async def _connected(self) -> Client:
        async with self._connecting:
            client: Client = self._client if self._client else await asyncio.to_thread(self._connect)
            self._client = client
            return client

    async def submit(self, code: str | Request, **options: Unpack[Options]) -> AsyncJob:
        client = await self._connected()
        return AsyncJob(await asyncio.to_thread(lambda: client.submit(code, **options)))

    async def run(
        self,
        code: str | Request,
        *,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        wait_if_held: bool = False,
        **options: Unpack[Options],
    ) -> Result:
        return await (await self.submit(code, **options)).result(timeout, wait_if_held=wait_if_held)

    async def run_many(
        self, requests: Iterable[str | Request], *, timeout: float | None = DEFAULT_TIMEOUT_S
    ) -> list[Result]:
        jobs = [await self.submit(request) for request in requests]
        return await asyncio.gather(*(job.result(timeout) for job in jobs))

    async def cancel(self, job_id: str) -> None:
        await asyncio.to_thread((await self._connected()).cancel, job_id)

    async def alerts(
        self, *, group: str | None = None, from_start: bool = False, idle_timeout: float | None = None
    ) -> AsyncIterator[Alert]:
        polled = await asyncio.to_thread((await self._connected())._poll_alerts, group, from_start, idle_timeout)
        while (alert := await asyncio.to_thread(lambda: next(polled, False))) is not False:
            if isinstance(alert, Alert):
                yield alert

    async def close(self) -> None:
        if self._client:
            await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        await self._connected()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
