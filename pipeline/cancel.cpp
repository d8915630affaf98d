#include "pipeline/cancel.h"

#include "auditor/auditor.h"
#include "auditor/drafts.h"
#include "ingest/inbox.h"

namespace glovebox::pipeline {

Cancellation cancel(auditor::Appender& appender, const RequestKey& key, const Sender& sender,
                    const std::optional<Origin>& origin) {
  if (ingest::Inbox::cancel(appender.transaction(), key, origin.has_value())) {
    appender.append(auditor::draft_cancel(key, sender, origin));
    return {.stopping = true};
  }
  const auto outcomes = auditor::find_outcomes(appender.transaction(), {&key, 1});
  if (outcomes.empty()) return {};
  if (origin) appender.publish_result(outcomes.at(key).seq);
  return {.outcome = outcomes.at(key).seq};
}

}  // namespace glovebox::pipeline
