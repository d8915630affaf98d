-- Sending a held job back to the workers, who then check the decision's signature.
GRANT SELECT (agent_id, request_id), UPDATE (held_until) ON glovebox.inbox TO {role};
-- Marking the jobs of a revoked key.
GRANT SELECT (key_id, halt, leased_until), UPDATE (halt, ends_at) ON glovebox.inbox TO {role};
GRANT SELECT ON glovebox.submissions TO {role};
