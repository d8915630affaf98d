// What the operator grants to each agent.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/finding.h"
#include "core/job_limits.h"
#include "core/request.h"
#include "egress/grant.h"

namespace glovebox::policy {

inline constexpr std::string_view kDefaultProfile = "default";

using Names = std::set<std::string, std::less<>>;

// For a sentence.
std::string listed(const Names& names);

// Each does what those before it do, and more. Once a job has run, all but the first only alert.
enum class Action { kAllow, kAlert, kHold, kDeny };
constexpr auto names_of(Action /*tag*/) { return names("allow", "alert", "hold", "deny"); }

struct Burst {
  std::int64_t count = 0;
  std::int64_t within_s = 0;
};

// Where a job runs if it has a finding of this severity or above.
struct Escalation {
  Severity from = Severity::kMedium;
  std::string backend;
};

struct WorkspaceGrant {
  std::int64_t quota_mb = 64;
  std::int64_t expiry_s = 604'800;  // from its last use
  std::int64_t max_count = 100;     // of one agent's
};

struct Profile {
  std::string name;
  std::optional<Names> languages;  // absent: all; empty: none
  std::optional<Names> imports;    // patterns; the same
  Names forbidden_calls;           // patterns
  Names secrets;                   // those that a request may ask for

  std::map<Severity, Action> by_severity;
  std::map<std::string, Action, std::less<>> by_rule;
  bool alert_on_failure = false;
  std::optional<Burst> failure_burst;
  std::int64_t hold_s = 86'400;
  std::int64_t max_held = 1000;  // of one agent's jobs

  std::string backend = std::string(kNamespaceBackend);
  std::optional<Escalation> escalation;
  std::optional<egress::Grant> egress;
  std::optional<WorkspaceGrant> workspaces;

  // Ceilings for the limits that a request may ask for, and the values in force for the others.
  Limits limits = {
      .wall_ms = 300'000, .cpu_ms = 300'000, .memory_mb = 2048, .processes = 256, .disk_mb = 1024, .output_kb = 1024};

  // Whether a request that asks for this secret gets a placeholder, for the proxy to replace.
  [[nodiscard]] bool hides(const std::string& secret) const { return egress && egress->credentials.contains(secret); }

  // What a request that asks for nothing runs with.
  [[nodiscard]] Limits defaults() const;

  // The rule's entry, or else the severity's. A severity with none is treated no more lightly than a lower one.
  [[nodiscard]] Action action_for(const Finding& finding) const;
};

// What is set for one agent. Its limits hold across all workers, and a job that is past one waits.
struct Agent {
  Names profiles = {std::string(kDefaultProfile)};
  std::optional<std::int64_t> max_running;
  std::optional<std::int64_t> max_per_minute;
  std::optional<std::int64_t> burst;  // starts that may come at once; by default, a second's worth
  std::string results_topic;          // empty: the shared one
};

// Immutable and thread-safe. Default-constructed, it grants the stock `default` to everyone.
class Profiles {
 public:
  [[nodiscard]] const Agent& agent(std::string_view agent_id) const;
  // The names of the profiles that an agent may use.
  [[nodiscard]] const Names& granted_to(std::string_view agent_id) const { return agent(agent_id).profiles; }
  [[nodiscard]] const std::map<std::string, Agent, std::less<>>& listed_agents() const { return agents_; }
  // Those that agents have for themselves.
  [[nodiscard]] Names results_topics() const;

  // Those that some agent's job could run on.
  [[nodiscard]] Names backends() const;

  // Null unless the profile exists and the agent may use it.
  [[nodiscard]] const Profile* find(std::string_view agent_id, std::string_view name) const;

  [[nodiscard]] const Profile& fallback() const { return profiles_.find(kDefaultProfile)->second; }

 private:
  friend Expected<Profiles> parse_profiles(std::string_view text, const std::filesystem::path& config,
                                           const std::optional<Names>& secrets);

  std::map<std::string, Profile, std::less<>> profiles_ = {
      {std::string(kDefaultProfile), Profile{.name = std::string(kDefaultProfile)}}};
  std::map<std::string, Agent, std::less<>> agents_;
  Agent unlisted_;
};

// Reads `[profiles.NAME]` and `[agents.ID]` from the text of a glovebox.toml, on top of the stock profiles. A profile
// may grant the `secrets`, which by default are those that the text names. An error names the file, line and key.
Expected<Profiles> parse_profiles(std::string_view text, const std::filesystem::path& config,
                                  const std::optional<Names>& secrets = std::nullopt);

// An empty path gives the stock profiles.
Expected<Profiles> load_profiles(const std::filesystem::path& config);

// For the record, which holds the rules that were in force.
std::string_view stock_profiles_text();

}  // namespace glovebox::policy
