// Which executions and rejections a question, an export, a hold or an erasure is about. docs/audit-queries.md is the
// reference.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"
#include "core/keyring.h"
#include "store/value.h"

namespace glovebox::auditor {

// Stands among the statuses for an execution that has no outcome.
inline constexpr std::string_view kUnfinished = "unfinished";

// Every field that is set must match. All `labels` and `texts` must; of each other list, any one entry.
struct Filter {
  std::vector<std::string> agents;
  std::vector<std::string> ids;
  std::vector<std::string> users;
  std::vector<std::string> statuses;
  std::vector<std::string> rules;
  std::vector<std::string> labels;  // NAME=VALUE
  std::vector<std::string> texts;
  std::vector<std::string> fingerprints;
  std::vector<std::string> code_digests;
  std::optional<Severity> severity;      // and above
  std::optional<std::int64_t> since_us;  // inclusive
  std::optional<std::int64_t> until_us;  // exclusive
  std::vector<std::string> auths;
  std::vector<std::string> key_ids;
  std::vector<std::string> topics;
  std::vector<std::string> partitions;  // in decimal, like the next
  std::vector<std::string> offsets;
  std::vector<std::string> granted;  // secrets' names
  std::vector<std::string> trace_ids;
  std::vector<std::string> workspaces;
  std::vector<std::string> backends;
  std::vector<std::string> hosts;  // that the proxy admitted a connection to

  bool operator==(const Filter&) const = default;
  // An empty filter matches everything.
  [[nodiscard]] bool empty() const { return *this == Filter(); }
};

// One JSON object, of the fields that are set.
std::string to_json(const Filter& filter);
// Refuses a field that it does not know, since to pass over one would change what is matched.
Expected<Filter> filter_from_json(std::string_view json);

// As `to_json`, with `user_tags`, `label_tags` and so on in place of the text that is erased. It shows what was asked
// for only to someone who has both the value and the key ring, and cannot be read back.
std::string to_tagged_json(const Filter& filter, const KeyRing& keys);
// The same with no key ring: `withheld` only counts that text.
std::string to_counted_json(Filter filter);

// Each of these gives SQL and appends its parameters, so several can go into one statement.
using Parameters = std::vector<store::Value>;

// `$N::type`, for the value that it appends.
std::string bind_value(Parameters& parameters, store::Value value, std::string_view type);

// A condition on `audit.executions e`.
std::string match_executions(const Filter& filter, Parameters& parameters);
// A condition on `audit.rejections r`.
std::string match_rejections(const Filter& filter, Parameters& parameters);
// A SELECT of one column, `seq`: every record of the executions that match, with earlier attempts, and the rejections
// that match. Each comes once, in no order.
std::string select_records(const Filter& filter, Parameters& parameters);

}  // namespace glovebox::auditor
