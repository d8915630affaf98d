-- The Merkle tree's nodes from level 8 up, each over the 2^level records that end with `last_seq`.
CREATE TABLE audit.tree (
  last_seq bigint NOT NULL,
  level    integer NOT NULL,
  hash     bytea NOT NULL,
  PRIMARY KEY (last_seq, level)
);

-- Copies, for making proofs. Only a checkpoint kept elsewhere shows that the log was cut.
CREATE TABLE audit.checkpoints (
  size bigint PRIMARY KEY,
  note text NOT NULL
);

-- Records whose payloads are gone, each with the signed record that lists it.
CREATE TABLE audit.erased (
  seq         bigint PRIMARY KEY,
  erasure_seq bigint NOT NULL
);
CREATE INDEX ON audit.erased (erasure_seq);

-- An execution's evidence includes every other record that carries its ids.
CREATE INDEX ON audit.event_rows (request_id, agent_id) WHERE request_id IS NOT NULL;

-- Privileges bind every role but the owner, and these triggers bind the owner too. Whoever can drop them is caught by
-- `audit verify`.
CREATE FUNCTION audit.refuse_change() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN
  RAISE insufficient_privilege USING MESSAGE = format('audit.%I is append-only', TG_TABLE_NAME);
END $$;

CREATE FUNCTION audit.refuse_unless_erased() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM audit.erased WHERE seq = OLD.seq) THEN
    RAISE insufficient_privilege USING MESSAGE = format('audit.%I is append-only', TG_TABLE_NAME);
  END IF;
  IF TG_OP = 'DELETE' THEN
    RETURN OLD;
  END IF;
  IF NOT to_jsonb(OLD) @> jsonb_strip_nulls(to_jsonb(NEW)) THEN
    RAISE insufficient_privilege USING MESSAGE = 'an erasure may only empty columns';
  END IF;
  RETURN NEW;
END $$;

-- TRUNCATE skips row triggers, and replica mode skips any that is not enabled ALWAYS.
DO $$
DECLARE
  name text;
  erasing text;
BEGIN
  FOR name, erasing IN VALUES
    ('records', NULL), ('tree', NULL), ('checkpoints', NULL), ('erased', NULL), ('payloads', 'DELETE'),
    ('admission_rows', 'UPDATE'), ('outcome_rows', 'UPDATE'), ('alert_rows', 'UPDATE'), ('redaction_rows', 'UPDATE'),
    ('event_rows', 'UPDATE')
  LOOP
    EXECUTE format('CREATE TRIGGER append_only BEFORE %s ON audit.%I EXECUTE FUNCTION audit.refuse_change()',
                   replace('UPDATE OR DELETE OR TRUNCATE', coalesce(erasing || ' OR ', ''), ''), name);
    EXECUTE format('ALTER TABLE audit.%I ENABLE ALWAYS TRIGGER append_only', name);
    CONTINUE WHEN erasing IS NULL;
    EXECUTE format('CREATE TRIGGER erase_only BEFORE %s ON audit.%I FOR EACH ROW '
                   'EXECUTE FUNCTION audit.refuse_unless_erased()', erasing, name);
    EXECUTE format('ALTER TABLE audit.%I ENABLE ALWAYS TRIGGER erase_only', name);
  END LOOP;
END $$;

CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON audit.head EXECUTE FUNCTION audit.refuse_change();
CREATE TRIGGER forward_only BEFORE UPDATE ON audit.head FOR EACH ROW WHEN (NEW.next_seq <= OLD.next_seq)
  EXECUTE FUNCTION audit.refuse_change();
ALTER TABLE audit.head ENABLE ALWAYS TRIGGER append_only, ENABLE ALWAYS TRIGGER forward_only;

-- The one way to remove text. The caller appends record `erasure` in the same transaction.
CREATE FUNCTION audit.erase(erasure bigint, seqs bigint[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog AS $$
  INSERT INTO audit.erased SELECT unnest(seqs), erasure;
  DELETE FROM audit.payloads WHERE seq = ANY (seqs);
  UPDATE audit.admission_rows
    SET topic = NULL, user_id = NULL, profile = NULL, task = NULL, labels = NULL, code_preview = NULL
    WHERE seq = ANY (seqs);
  UPDATE audit.outcome_rows SET reason = NULL WHERE seq = ANY (seqs);
  UPDATE audit.alert_rows
    SET user_id = NULL, explanation = NULL, evidence = NULL, location = NULL, fingerprint = NULL, secret_name = NULL
    WHERE seq = ANY (seqs);
  UPDATE audit.redaction_rows SET location = NULL, fingerprint = NULL, secret_name = NULL WHERE seq = ANY (seqs);
  UPDATE audit.event_rows SET reason = NULL, asked_by = NULL WHERE seq = ANY (seqs);
$$;
REVOKE ALL ON FUNCTION audit.erase FROM PUBLIC;

-- What was done to the log itself, and by whom.
CREATE VIEW audit.events AS
SELECT recorded_at, kind, asked_by, reason, seq
FROM audit.event_rows
WHERE kind <> 'rejected';
