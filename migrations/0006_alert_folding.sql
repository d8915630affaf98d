-- How many alerts a row stands for. NULL until that is settled, and for other messages.
ALTER TABLE glovebox.outbox ADD count bigint;

-- How many like alerts have lately been seen, and the outbox row in which the excess is counted.
CREATE TABLE glovebox.alert_windows (
  likeness  text COLLATE "C" PRIMARY KEY,          -- a digest of the agent, the rule, the severity and the secret
  closes_at timestamptz NOT NULL,
  seen      bigint NOT NULL,
  outbox_id bigint
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
