import json
import time
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import Consumer

from .errors import GloveboxError
from .over_kafka import FATAL, read_from
from .result import Document


@dataclass(frozen=True)
class Alert:
    """An alert can come twice, with the same `id`. `raw` is the whole OCSF finding."""

    id: str
    rule: str
    severity: str
    agent_id: str | None
    request_id: str | None
    count: int
    raw: Document = field(repr=False)


def parse_alert(value: bytes | None) -> Alert | None:
    try:
        raw = json.loads(value or b"")
        own = raw["unmapped"]
        return Alert(
            raw["finding_info"]["uid"],
            own["rule"],
            own["severity"],
            own["agent_id"],
            own["request_id"],
            raw["count"],
            raw,
        )
    except (ValueError, KeyError, TypeError):
        return None


def open_alerts(properties: Mapping[str, Any], topic: str, group: str | None, from_start: bool) -> Consumer:
    if group is None:
        return read_from(properties, topic, from_start)
    consumer = Consumer(
        {**properties, "group.id": group, "enable.auto.offset.store": False, "auto.offset.reset": "earliest"}
    )
    consumer.subscribe([topic])
    return consumer


def poll_alerts(
    consumer: Consumer, keeps_place: bool, idle_timeout: float | None
) -> Generator[Alert | None, None, None]:
    """Gives None now and then while it waits. An alert counts as handled once the next is asked for."""
    try:
        last = time.monotonic()
        while idle_timeout is None or time.monotonic() - last < idle_timeout:
            if (message := consumer.poll(0.2)) is None:
                yield None
            elif not (error := message.error()):
                yield parse_alert(message.value())
                last = time.monotonic()
                if keeps_place and any(each.partition == message.partition() for each in consumer.assignment()):
                    consumer.store_offsets(message)
            elif error.code() in FATAL:
                raise GloveboxError(f"alerts cannot be read: {error.str()}")
    finally:
        consumer.close()
