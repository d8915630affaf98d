#include "cli/commands/commands.h"
#include "cli/options.h"
#include "core/outcome.h"

namespace glovebox::cli {

void add_audit_commands(Command audit) {
  struct Arguments {
    auditor::Filter filter;
    std::optional<std::int64_t> seq;
  };
  const auto given = std::make_shared<Arguments>();
  auditor::Filter& filter = given->filter;

  const Command list =
      audit.add("list", "List executions, the newest first", "audit list --agent analyst-7 --status failed",
                [given](auto& call) { return audit_list(call, given->filter); });
  list.option("--agent", filter.agent_id, "Only this agent's");
  list.option("--user", filter.user_id, "Only this user's");
  list.option("--status", filter.status, "Only with this status")
      .one_of({kNames<Status>.begin(), kNames<Status>.end()});
  list.option("--before", filter.before_seq, "Only those before this record");
  list.option("--limit", filter.limit, "At most this many (default: 1000)").within(1, 1'000'000);

  const Command show = audit.add("show", "Show one execution or record in full", "audit show job-1 --agent analyst-7",
                                 [given](auto& call) { return audit_show(call, given->filter, given->seq); });
  const Option id = show.option("ID", filter.request_id, "The request's id");
  show.option("--agent", filter.agent_id, "Its agent, if several have used the id");
  show.option("--seq", given->seq, "A record's number, in place of an id").excludes(id);
}

}  // namespace glovebox::cli
