-- What people query: the views, and the indexes that serve them. docs/audit-queries.md is the reference.

-- An ordinary execution pays for each index on these two tables, so those that can leave it out do.
CREATE INDEX ON audit.admission_rows (recorded_at);
CREATE INDEX ON audit.admission_rows (agent_id, recorded_at);
CREATE INDEX ON audit.admission_rows (code_digest, recorded_at);
CREATE INDEX ON audit.admission_rows (user_id, recorded_at) WHERE user_id IS NOT NULL;
-- Its entries are hashes, so a label of any length fits. Every search reads the pending list, so that stays short.
CREATE INDEX ON audit.admission_rows USING gin (labels jsonb_path_ops) WITH (gin_pending_list_limit = 256)
  WHERE labels <> '{}';
CREATE INDEX ON audit.outcome_rows (status, recorded_at) WHERE status <> 'ok';

CREATE INDEX ON audit.alert_rows (severity, recorded_at);
CREATE INDEX ON audit.alert_rows (rule, recorded_at);
CREATE INDEX ON audit.alert_rows (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX ON audit.redaction_rows (rule, recorded_at);
CREATE INDEX ON audit.redaction_rows (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX ON audit.event_rows (kind, recorded_at);

CREATE VIEW audit.erased_records AS
SELECT x.seq, x.erasure_seq, erasure.recorded_at AS erased_at
FROM audit.erased x
JOIN audit.event_rows erasure ON erasure.seq = x.erasure_seq;

-- One row for each accepted request, with its latest attempt. `status` is NULL until it has an outcome or is
-- held.
CREATE VIEW audit.executions AS
SELECT a.agent_id, a.request_id, a.user_id, a.language, a.profile, a.task, a.labels, a.code_digest, a.code_preview,
       o.status, o.reason, o.exit_code, o.signal, o.limit_hit, o.wall_ms, o.cpu_ms, o.memory_kb, o.redactions, o.alerts,
       a.recorded_at,
       CASE WHEN a.started THEN a.recorded_at END AS started_at,
       o.recorded_at AS finished_at,
       (SELECT min(erased_at) FROM audit.erased_records x WHERE x.seq IN (a.seq, o.seq)) AS erased_at,
       a.attempt, a.worker, a.backend, a.controls, a.limits, a.topic, a."partition", a."offset",
       a.seq,
       o.seq AS finished_seq
FROM audit.admission_rows a
LEFT JOIN audit.outcome_rows o ON o.agent_id = a.agent_id AND o.request_id = a.request_id AND o.seq >= a.seq
WHERE NOT EXISTS (
  SELECT FROM audit.admission_rows later
  WHERE later.agent_id = a.agent_id AND later.request_id = a.request_id AND later.seq > a.seq);

-- No index can hold the absence of an outcome. A request leaves the inbox only with its outcome, so that is the index.
CREATE VIEW audit.unfinished AS
SELECT e.*
FROM glovebox.inbox i,
     LATERAL (SELECT * FROM audit.executions WHERE agent_id = i.agent_id AND request_id = i.request_id LIMIT 1) e
WHERE i.attempt > 0 AND e.finished_seq IS NULL;

CREATE VIEW audit.alerts AS
SELECT alert_id, recorded_at, agent_id, request_id, user_id, rule, severity, technique, line, explanation, evidence,
       location, fingerprint, secret_name, (SELECT erased_at FROM audit.erased_records x WHERE x.seq = a.seq), seq
FROM audit.alert_rows a;

CREATE VIEW audit.redactions AS
SELECT recorded_at, agent_id, request_id, rule, location, count, fingerprint, secret_name,
       (SELECT erased_at FROM audit.erased_records x WHERE x.seq = r.seq), seq
FROM audit.redaction_rows r;

CREATE VIEW audit.rejections AS
SELECT recorded_at, agent_id, request_id, reason, (SELECT erased_at FROM audit.erased_records x WHERE x.seq = r.seq), seq
FROM audit.event_rows r
WHERE kind = 'rejected';

-- Any bytes, with A to Z in lower case.
CREATE FUNCTION audit.folded(content bytea) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN decode(lower(encode(content, 'escape') COLLATE "C"), 'escape');

-- The job's own words in a `request` or `outcome` payload, without the names of our fields.
CREATE FUNCTION audit.words_in(content bytea) RETURNS bytea LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
  SELECT convert_to(string_agg(word #>> '{}', E'\n'), 'UTF8')
  FROM CAST(replace(convert_from(content, 'UTF8'), E'\\u0000', E'\\ufffd') AS jsonb) AS document,
       unnest(ARRAY['$.user_id', '$.task', '$.reason', '$.labels.*', '$.files[*].path']::jsonpath[]) AS path,
       jsonb_path_query(document, path) AS word);

-- Whether a record's text holds `wanted`, in either case of A to Z.
CREATE FUNCTION audit.mentions(record_seq bigint, wanted text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE COST 1000
RETURN EXISTS (
  SELECT FROM audit.payloads
  WHERE seq = record_seq
    AND position(audit.folded(convert_to(wanted, 'UTF8')) IN
                 audit.folded(CASE WHEN name IN ('request', 'outcome') THEN audit.words_in(content) ELSE content END)) > 0);

-- JSON, even broken, without white space around its punctuation.
CREATE FUNCTION audit.tightened(content bytea) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_replace(encode(content, 'escape'), E'\\s*([:,}])\\s*', E'\\1', 'g');

-- Whether a rejected message holds any of these pieces of JSON.
CREATE FUNCTION audit.message_has(record_seq bigint, pieces text[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE COST 1000
RETURN EXISTS (
  SELECT FROM audit.payloads, audit.tightened(content) AS message, unnest(pieces) AS piece
  WHERE seq = record_seq AND name = 'message' AND strpos(message, audit.tightened(convert_to(piece, 'UTF8'))) > 0);
