-- What a gateway has sent to Kafka lately. Until a worker takes a request in, only this knows of it.
CREATE TABLE glovebox.submissions (
  agent_id    text COLLATE "C" NOT NULL,
  request_id  text COLLATE "C" NOT NULL,
  key_id      text NOT NULL,                       -- the API key
  "partition" integer NOT NULL,
  "offset"    bigint NOT NULL,
  sent_at     timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (agent_id, request_id)
);
CREATE INDEX ON glovebox.submissions (sent_at);
