-- What the worker's role may do. Not a numbered step: every `migrate` applies it again.
GRANT USAGE ON SCHEMA glovebox, audit TO {worker};
GRANT SELECT ON ALL TABLES IN SCHEMA glovebox, audit TO {worker};
GRANT INSERT, UPDATE, DELETE ON glovebox.inbox, glovebox.outbox, glovebox.files TO {worker};
GRANT INSERT ON glovebox.file_chunks TO {worker};
GRANT UPDATE ON audit.head TO {worker};
GRANT INSERT ON audit.records, audit.payloads, audit.admission_rows, audit.outcome_rows, audit.alert_rows,
                audit.redaction_rows, audit.event_rows TO {worker};
