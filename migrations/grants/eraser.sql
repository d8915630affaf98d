-- Erasing, which has to see what is still in the inbox and to remove stored files.
GRANT EXECUTE ON FUNCTION audit.erase TO {role};
GRANT SELECT (agent_id, request_id) ON glovebox.inbox TO {role};
GRANT SELECT, DELETE ON glovebox.files TO {role};
GRANT SELECT ON glovebox.workspaces TO {role};
