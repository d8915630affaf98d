-- The schema `glovebox` holds work in flight. The schema `audit` holds history.

-- Requests that have no outcome yet. A row is deleted in the transaction that records its outcome.
CREATE TABLE glovebox.inbox (
  id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  agent_id       text COLLATE "C" NOT NULL,
  request_id     text COLLATE "C" NOT NULL,
  request_digest text NOT NULL,
  sealed         bytea NOT NULL,                   -- the raw message, encrypted
  topic          text,                             -- NULL, with the next two, for `glovebox run`
  "partition"    integer,
  "offset"       bigint,
  awaited        integer NOT NULL,                 -- Kafka messages that are owed this result
  attempt        integer NOT NULL DEFAULT 0,
  worker         text,
  leased_until   timestamptz,
  received_at    timestamptz NOT NULL DEFAULT now(),
  UNIQUE (agent_id, request_id)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
ALTER TABLE glovebox.inbox ALTER sealed SET STORAGE EXTERNAL;

-- Messages to publish. Each is rendered from its record when it is sent, so no text is kept twice.
CREATE TABLE glovebox.outbox (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  seq        bigint NOT NULL,
  topic      text NOT NULL,
  item       integer NOT NULL,                     -- which of the record's findings, for an alert
  not_before timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);

CREATE SCHEMA audit;

-- Every writer locks this one row, which is what keeps the chain from forking.
CREATE TABLE audit.head (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  next_seq bigint NOT NULL,
  hash     bytea NOT NULL
) WITH (fillfactor = 10);
INSERT INTO audit.head (next_seq, hash) VALUES (0, decode(repeat('00', 32), 'hex'));

CREATE TABLE audit.records (
  seq  bigint PRIMARY KEY,
  hash bytea NOT NULL,
  body bytea NOT NULL
);

-- Scrubbed text. A record's body holds SHA-256(salt || content) for each of its payloads.
CREATE TABLE audit.payloads (
  seq     bigint NOT NULL,
  name    text COLLATE "C" NOT NULL,
  salt    bytea NOT NULL,
  content bytea NOT NULL,
  PRIMARY KEY (seq, name)
);

-- The tables behind the views. Every row follows from record `seq` and its payloads, and `audit verify` derives it
-- again. Columns that come from a payload allow NULL, so that they can be erased with it.

CREATE TABLE audit.admission_rows (
  seq          bigint PRIMARY KEY,
  recorded_at  timestamptz NOT NULL,
  agent_id     text COLLATE "C" NOT NULL,
  request_id   text COLLATE "C" NOT NULL,
  attempt      integer NOT NULL,
  started      boolean NOT NULL,
  worker       text NOT NULL,
  language     text NOT NULL,
  code_digest  text COLLATE "C" NOT NULL,
  limits       jsonb NOT NULL,
  backend      text,
  controls     jsonb,
  "partition"  integer,
  "offset"     bigint,
  topic        text,
  user_id      text,
  profile      text,
  task         text,
  labels       jsonb,
  code_preview text
);
CREATE INDEX ON audit.admission_rows (request_id, agent_id, seq);

CREATE TABLE audit.outcome_rows (
  seq            bigint PRIMARY KEY,
  recorded_at    timestamptz NOT NULL,
  agent_id       text COLLATE "C" NOT NULL,
  request_id     text COLLATE "C" NOT NULL,
  request_digest text NOT NULL,
  status         text NOT NULL,
  exit_code      integer,
  signal         integer,
  limit_hit      text,
  wall_ms        bigint NOT NULL,
  cpu_ms         bigint NOT NULL,
  memory_kb      bigint NOT NULL,
  redactions     bigint NOT NULL,
  alerts         integer NOT NULL,
  reason         text
);
-- One recorded outcome per request, and before it at most one row that says `held`.
CREATE UNIQUE INDEX ON audit.outcome_rows (request_id, agent_id, (status = 'held'));

CREATE TABLE audit.alert_rows (
  seq         bigint NOT NULL,
  item        integer NOT NULL,
  recorded_at timestamptz NOT NULL,
  agent_id    text COLLATE "C",                    -- NULL, with the next, for an alert about the log itself
  request_id  text COLLATE "C",
  alert_id    text COLLATE "C" NOT NULL,
  rule        text NOT NULL,
  severity    text NOT NULL,
  technique   text,
  line        bigint,
  user_id     text,
  explanation text,
  evidence    text,
  location    text,
  fingerprint text COLLATE "C",
  secret_name text,
  PRIMARY KEY (seq, item)
);

CREATE TABLE audit.redaction_rows (
  seq         bigint NOT NULL,
  item        integer NOT NULL,
  recorded_at timestamptz NOT NULL,
  agent_id    text COLLATE "C" NOT NULL,
  request_id  text COLLATE "C" NOT NULL,
  rule        text NOT NULL,
  count       bigint NOT NULL,
  location    text,
  fingerprint text COLLATE "C",
  secret_name text,
  PRIMARY KEY (seq, item)
);

-- Records that are not part of an execution.
CREATE TABLE audit.event_rows (
  seq         bigint PRIMARY KEY,
  recorded_at timestamptz NOT NULL,
  kind        text NOT NULL,
  agent_id    text COLLATE "C",
  request_id  text COLLATE "C",
  reason      text,
  asked_by    text
);
CREATE INDEX ON audit.event_rows (kind, seq);
