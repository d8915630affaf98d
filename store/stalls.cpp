#include "store/stalls.h"

namespace glovebox::store {

std::int64_t end_stalled_sessions(Database& database) {
  const Rows ended = database.query(Mode::kSnapshot, R"(
      WITH own AS MATERIALIZED (SELECT * FROM pg_stat_get_activity(NULL)),
      stalled AS MATERIALIZED (
        SELECT pid FROM own a
        WHERE usesysid = (SELECT usesysid FROM own WHERE pid = pg_backend_pid())
          AND datid = (SELECT datid FROM own WHERE pid = pg_backend_pid())
          AND state = 'active' AND wait_event_type = 'Client' AND query_start < now() - interval '8 s'
          AND EXISTS (SELECT FROM own w WHERE w.wait_event_type = 'Lock' AND a.pid = ANY (pg_blocking_pids(w.pid))))
      SELECT pg_terminate_backend(pid) FROM stalled)");
  return std::ssize(ended);
}

}  // namespace glovebox::store
