#include "auditor/verify.h"
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/options.h"
#include "cli/services.h"
#include "core/encoding.h"

namespace glovebox::cli {

namespace {

int audit_verify(const Invocation& invocation) {
  const auto [records, last_hash, damage] = auditor::verify(*open_history(database_url(invocation.settings)));
  if (invocation.json) {
    print_json(
        {{"ok", !damage},
         {"records", records},
         {"last_hash", damage ? Json() : Json(to_hex(last_hash))},
         {"damage",
          damage ? Json{{"seq", damage->seq}, {"kind", name_of(damage->harm)}, {"detail", damage->detail}} : Json()}});
  } else if (damage) {
    print_line(fmt::format("FAILED at record {} ({}): {}", damage->seq, name_of(damage->harm), damage->detail));
  } else {
    print_line(fmt::format("OK: {} records verified; the last hash is {}", records, to_hex(last_hash)));
  }
  return damage ? kExitFailed : kExitDone;
}

}  // namespace

void add_proof_commands(Command audit) {
  audit.add("verify", "Check the chain, the payloads and the rows behind the views", "audit verify", audit_verify);
}

}  // namespace glovebox::cli
