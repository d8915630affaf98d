-- Enough to query the views and to run `audit verify`. Like the other grants, applied again by every `migrate`.
GRANT USAGE ON SCHEMA glovebox, audit TO {role};
GRANT SELECT ON ALL TABLES IN SCHEMA audit TO {role};
GRANT SELECT ON glovebox.migrations TO {role};
