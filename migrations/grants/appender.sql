-- Adding records that are not executions, and checkpoints.
GRANT UPDATE ON audit.head TO {role};
GRANT INSERT ON audit.records, audit.payloads, audit.event_rows, audit.tree, audit.checkpoints, glovebox.outbox TO {role};
