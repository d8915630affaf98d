-- Running jobs and recording them. The right to erase is given back only while retention is set.
GRANT SELECT, INSERT, UPDATE, DELETE ON glovebox.inbox, glovebox.outbox, glovebox.files, glovebox.workspaces TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON glovebox.alert_windows, glovebox.paces, glovebox.submissions TO {role};
GRANT SELECT, INSERT ON glovebox.file_chunks TO {role};
GRANT INSERT ON audit.admission_rows, audit.outcome_rows, audit.alert_rows, audit.redaction_rows TO {role};
GRANT INSERT ON audit.connection_rows TO {role};
REVOKE EXECUTE ON FUNCTION audit.erase FROM {role};
