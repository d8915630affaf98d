import atexit
import base64
import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from .errors import GloveboxError
from .request import dump
from .result import Document
from .ticket import Ticket

PATIENCE_S = 15
FATAL = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError._FATAL)


def read_from(properties: Mapping[str, Any], topic: str, start: bool = False) -> Consumer:
    """A consumer outside any group, whose place is fixed by the time that this returns."""
    own = {"group.id": "glovebox-client", "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    consumer = Consumer({"fetch.wait.max.ms": 100, **properties, **own})
    try:
        found = consumer.list_topics(topic, PATIENCE_S).topics[topic]
        if found.error:
            raise KafkaException(found.error)
        ends = {
            number: consumer.get_watermark_offsets(TopicPartition(topic, number), PATIENCE_S)
            for number in found.partitions
        }
        consumer.assign([TopicPartition(topic, number, low if start else high) for number, (low, high) in ends.items()])
    except KafkaException as error:
        consumer.close()
        raise GloveboxError(
            f"cannot read {topic} at {properties['bootstrap.servers']}: {error.args[0].str()}"
        ) from None
    return consumer


@dataclass(eq=False)
class Sent:
    """Anyone can have a message refused under our ids. A refusal is ours if it names our message's place."""

    ticket: Ticket
    place: bytes | None = None
    refusals: dict[bytes, Document] = field(default_factory=dict)


class OverKafka:
    def __init__(
        self, properties: Mapping[str, Any], topics: tuple[str, str], agent_id: str, key_file: Path | None
    ) -> None:
        key = load_pem_private_key(key_file.read_bytes(), None) if key_file else None
        if key is not None and not isinstance(key, Ed25519PrivateKey):
            raise ValueError(f"{key_file} is not an Ed25519 key")
        self.key = key
        self.agent_id = agent_id
        self.topic, results = topics
        self.consumer = read_from(properties, results)
        # With idempotence the library retries by itself, in order, until the message's time is up.
        defaults = {
            "partitioner": "murmur2_random",
            "linger.ms": 1,
            "message.timeout.ms": 120_000,
            "message.max.bytes": 1 << 20,
        }
        self.producer = Producer({**defaults, **properties, "enable.idempotence": True})
        self.lock = threading.RLock()
        self.waiting: dict[str, list[Sent]] = {}
        self.broken: Exception | None = None
        self.listener = threading.Thread(target=self.listen, name="glovebox-results", daemon=True)
        self.listener.start()
        atexit.register(self.close)  # so that what was submitted is sent

    def produce(self, message: bytes, headers: Mapping[str, str], **options: Any) -> None:
        signed = {"signature": base64.b64encode(self.key.sign(message)).decode()} if self.key else {}
        while True:
            try:
                return self.producer.produce(
                    self.topic, message, self.agent_id.encode(), headers={**headers, **signed}, **options
                )
            except BufferError:
                self.producer.poll(0.1)

    def send(self, ticket: Ticket) -> None:
        sent = Sent(ticket)

        def on_delivery(error: KafkaError | None, message: Message) -> None:
            with self.lock:
                if error:
                    ticket.fail(
                        GloveboxError(f"Kafka may not have {ticket.id} ({error.str()}); send it again under that id")
                    )
                sent.place = f"{message.partition()}:{message.offset()}".encode()
                self.settle(sent)

        with self.lock:
            if self.broken:
                raise GloveboxError(str(self.broken))
            self.waiting.setdefault(ticket.id, []).append(sent)
        self.produce(ticket.message, ticket.headers, on_delivery=on_delivery)
        ticket.message = b""

    def cancel(self, job_id: str) -> None:
        self.produce(dump({"id": job_id, "agent_id": self.agent_id, "cancel": True}), {})

    def settle(self, sent: Sent) -> None:
        if sent.place in sent.refusals:
            sent.ticket.deliver(sent.refusals[sent.place])
        if sent.ticket.final.done() and sent in (peers := self.waiting.get(sent.ticket.id, [])):
            peers.remove(sent)
            if not peers:
                del self.waiting[sent.ticket.id]

    def take(self, message: Message) -> None:
        headers: dict[str, Any] = dict(message.headers() or [])
        if headers.get("agent_id") != self.agent_id.encode():
            return
        try:
            result = json.loads(message.value() or b"")
            job_id, accepted, _ = str(result["id"]), result["accepted"], result["status"]
        except (ValueError, KeyError, TypeError):
            return
        with self.lock:
            for sent in list(self.waiting.get(job_id, [])):
                if accepted:
                    sent.ticket.deliver(result)
                else:
                    sent.refusals[headers.get("answers", b"")] = result
                self.settle(sent)

    def listen(self) -> None:
        try:
            while not self.broken:
                message = self.consumer.poll(0.05)
                self.producer.poll(0)
                if message is None:
                    continue
                if not (error := message.error()):
                    self.take(message)
                elif error.code() in FATAL:
                    raise KafkaException(error)
        except Exception as failure:
            self.broken = GloveboxError(f"results cannot be read: {failure}")
        with self.lock:
            for peers in self.waiting.values():
                for sent in peers:
                    sent.ticket.fail(self.broken)
        self.consumer.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        unsent = self.producer.flush(PATIENCE_S)
        self.broken = self.broken or GloveboxError("the client is closed")
        self.listener.join()
        if unsent:
            raise GloveboxError(f"Kafka may not have the last {unsent} messages")
