-- Workspaces, images and connections.

ALTER TABLE glovebox.inbox
  ADD workspace text COLLATE "C",
  ADD behind    boolean NOT NULL DEFAULT false;    -- an earlier row names the same workspace
DROP INDEX glovebox.inbox_waiting;
CREATE INDEX inbox_waiting ON glovebox.inbox (agent_id, id) WHERE held_until IS NULL AND leased_until IS NULL AND NOT behind;
CREATE INDEX inbox_workspace ON glovebox.inbox (agent_id, workspace, id) WHERE workspace IS NOT NULL;

-- A workspace's contents are one stored file, whose owner is `workspace AGENT NAME PROFILE`. It expires with that file.
CREATE TABLE glovebox.workspaces (
  agent_id  text COLLATE "C" NOT NULL,
  name      text COLLATE "C" NOT NULL,
  profile   text NOT NULL,
  ref       text COLLATE "C" NOT NULL UNIQUE REFERENCES glovebox.files ON DELETE CASCADE,
  first_seq bigint NOT NULL,                       -- executions that finished earlier left nothing in it
  saved_at  timestamptz NOT NULL,
  PRIMARY KEY (agent_id, name)
);

ALTER TABLE audit.admission_rows
  ADD workspace text COLLATE "C",
  ADD image     text;
CREATE INDEX ON audit.admission_rows (workspace, recorded_at) WHERE workspace IS NOT NULL;

CREATE TABLE audit.connection_rows (
  seq            bigint NOT NULL,
  item           integer NOT NULL,
  recorded_at    timestamptz NOT NULL,
  agent_id       text COLLATE "C" NOT NULL,
  request_id     text COLLATE "C" NOT NULL,
  port           integer NOT NULL,
  bytes_sent     bigint NOT NULL,
  bytes_received bigint NOT NULL,
  credential     boolean NOT NULL,
  ending         text NOT NULL,
  host           text COLLATE "C",
  address        text,
  PRIMARY KEY (seq, item)
);
CREATE INDEX ON audit.connection_rows (host, recorded_at);
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON audit.connection_rows EXECUTE FUNCTION audit.refuse_change();
CREATE TRIGGER erase_only BEFORE UPDATE ON audit.connection_rows FOR EACH ROW
  EXECUTE FUNCTION audit.refuse_unless_erased();
ALTER TABLE audit.connection_rows ENABLE ALWAYS TRIGGER append_only, ENABLE ALWAYS TRIGGER erase_only;

CREATE VIEW audit.connections AS
SELECT recorded_at, agent_id, request_id, host, address, port, bytes_sent, bytes_received, credential, ending,
       (SELECT erased_at FROM audit.erased_records x WHERE x.seq = c.seq), seq
FROM audit.connection_rows c;

CREATE OR REPLACE VIEW audit.executions AS
SELECT a.agent_id, a.request_id, a.user_id, a.language, a.profile, a.task, a.labels, a.code_digest, a.code_preview,
       o.status, o.reason, o.exit_code, o.signal, o.limit_hit, o.wall_ms, o.cpu_ms, o.memory_kb, o.redactions, o.alerts,
       a.recorded_at,
       CASE WHEN a.started THEN a.recorded_at END AS started_at,
       o.recorded_at AS finished_at,
       (SELECT min(erased_at) FROM audit.erased_records x WHERE x.seq IN (a.seq, o.seq)) AS erased_at,
       a.attempt, a.worker, a.backend, a.controls, a.limits, a.topic, a."partition", a."offset",
       a.seq,
       o.seq AS finished_seq,
       a.auth, a.key_id, a.secrets, a.trace_id, a.workspace, a.image
FROM audit.admission_rows a
LEFT JOIN audit.outcome_rows o ON o.agent_id = a.agent_id AND o.request_id = a.request_id AND o.seq >= a.seq
WHERE NOT EXISTS (
  SELECT FROM audit.admission_rows later
  WHERE later.agent_id = a.agent_id AND later.request_id = a.request_id AND later.seq > a.seq);

CREATE OR REPLACE VIEW audit.unfinished AS
SELECT e.*
FROM glovebox.inbox i,
     LATERAL (SELECT * FROM audit.executions WHERE agent_id = i.agent_id AND request_id = i.request_id LIMIT 1) e
WHERE i.attempt > 0 AND e.finished_seq IS NULL;

CREATE OR REPLACE FUNCTION audit.erase(erasure bigint, seqs bigint[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog AS $$
  INSERT INTO audit.erased SELECT unnest(seqs), erasure;
  DELETE FROM audit.payloads WHERE seq = ANY (seqs);
  UPDATE audit.admission_rows
    SET topic = NULL, user_id = NULL, profile = NULL, task = NULL, labels = NULL, code_preview = NULL,
        secrets = NULL, trace_id = NULL, workspace = NULL
    WHERE seq = ANY (seqs);
  UPDATE audit.outcome_rows SET reason = NULL WHERE seq = ANY (seqs);
  UPDATE audit.alert_rows
    SET user_id = NULL, explanation = NULL, evidence = NULL, location = NULL, fingerprint = NULL, secret_name = NULL
    WHERE seq = ANY (seqs);
  UPDATE audit.redaction_rows SET location = NULL, fingerprint = NULL, secret_name = NULL WHERE seq = ANY (seqs);
  UPDATE audit.connection_rows SET host = NULL, address = NULL WHERE seq = ANY (seqs);
  UPDATE audit.event_rows SET reason = NULL, asked_by = NULL WHERE seq = ANY (seqs);
$$;
