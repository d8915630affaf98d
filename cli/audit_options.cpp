#include "cli/commands/commands.h"
#include "cli/options.h"

namespace glovebox::cli {

void add_audit_commands(Command audit) {
  const auto listing = std::make_shared<ListArguments>();
  const Command list =
      audit.add("list", "List executions, the newest first", "audit list --agent analyst-7 --since 'last week'",
                [listing](auto& call) { return audit_list(call, *listing); });
  add_filter_options(list, listing->filter);
  list.flag("--rejections", listing->rejections, "List rejected messages in place of executions");
  list.option("--before", listing->page.before_seq, "Continue after the row with this SEQ");
  list.option("--limit", listing->page.limit, "At most this many (default: 1000)")
      .within(1, 1'000'000)
      .excludes(list.flag("--all", listing->all, "Every page"));
  list.flag("--csv", listing->csv, "Print CSV that is safe to open in a spreadsheet");

  const auto showing = std::make_shared<ShowArguments>();
  const Command show = audit.add("show", "Show one execution or record in full", "audit show job-1 --agent analyst-7",
                                 [showing](auto& call) { return audit_show(call, *showing); });
  const Option id = show.option("ID", showing->id, "The request's id");
  show.option("--agent", showing->agent_id, "Its agent, if several have used the id");
  show.option("--seq", showing->seq, "A record's number, in place of an id").excludes(id);
}

}  // namespace glovebox::cli
