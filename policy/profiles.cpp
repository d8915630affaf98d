#include "policy/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/embedded.h"
#include "core/files.h"
#include "core/text.h"
#include "policy/policy.h"
#include "policy/reach.h"

namespace glovebox::embedded {
std::span<const EmbeddedFile> stock_profiles();
}  // namespace glovebox::embedded

namespace glovebox::policy {
namespace {

constexpr std::int64_t kMostJobs = 1'000'000;
constexpr std::string_view kEveryAgent = "*";

Expected<void> read_limits(const Setting& table, Limits& limits) {
  return for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    const std::optional<Limit> limit = from_name<Limit>(name);
    if (!limit) return setting.reject(fmt::format("unknown key; the limits are {}", fmt::join(kNames<Limit>, ", ")));
    return read_number(setting, kLargestLimit, limits.*field_of(*limit));
  });
}

Expected<void> read_secrets(const Setting& setting, const Names& known, Names& names) {
  if (auto done = read_names(setting, names); !done) return done;
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    return setting.reject(fmt::format("no secret is named \"{}\"; a worker reads [secrets] when it starts", name));
  }
  return {};
}

Expected<void> read_actions(const Setting& table, Profile& profile) {
  return for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    const auto action = from_name<Action>(setting.node->value_or(std::string_view()));
    if (!action) return setting.reject(fmt::format("must be one of {}", fmt::join(kNames<Action>, ", ")));
    if (const auto severity = from_name<Severity>(name)) {
      profile.by_severity[*severity] = *action;
    } else if (is_rule(name)) {
      profile.by_rule[std::string(name)] = *action;
    } else {
      return setting.reject(fmt::format("is neither a rule nor one of {}", fmt::join(kNames<Severity>, ", ")));
    }
    return {};
  });
}

Expected<void> read_burst(const Setting& table, Burst& burst) {
  auto done = for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "count") return read_number(setting, kMostJobs, burst.count);
    if (name == "within_s") return read_number(setting, kYearS, burst.within_s);
    return setting.reject("unknown key; a burst has count and within_s");
  });
  if (done && (burst.count == 0 || burst.within_s == 0)) return table.reject("needs both count and within_s");
  return done;
}

Expected<void> read_profile(const Setting& table, const Names& secrets, Profile& profile) {
  const auto done = for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "limits") return read_limits(setting, profile.limits);
    if (name == "languages") return read_names(setting, profile.languages.emplace());
    if (name == "imports") return read_names(setting, profile.imports.emplace());
    if (name == "forbidden_calls") return read_names(setting, profile.forbidden_calls);
    if (name == "secrets") return read_secrets(setting, secrets, profile.secrets);
    if (name == "actions") return read_actions(setting, profile);
    if (name == "alert_on_failure") return read_flag(setting, profile.alert_on_failure);
    if (name == "failure_burst") return read_burst(setting, profile.failure_burst.emplace());
    if (name == "hold_s") return read_number(setting, kYearS, profile.hold_s);
    if (name == "max_held") return read_number(setting, kMostJobs, profile.max_held);
    if (name == "backend") return read_text(setting, profile.backend);
    if (name == "escalate") return read_escalation(setting, profile.escalation.emplace());
    if (name == "egress") return read_egress(setting, secrets, profile.egress.emplace());
    if (name == "workspaces") return read_workspaces(setting, profile.workspaces.emplace());
    return setting.reject(
        "unknown key; a profile has languages, imports, forbidden_calls, secrets, limits, actions, alert_on_failure, "
        "failure_burst, hold_s, max_held, backend, escalate, egress and workspaces");
  });
  if (!done) return pass_on(done);
  for (const std::string& name : profile.secrets) {
    if (profile.hides(name))
      return table.reject(fmt::format("\"{}\" is a credential, so it cannot be in secrets too", name));
  }
  return {};
}

Expected<void> read_topic(const Setting& setting, std::string& topic) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
  topic = setting.node->value_or(std::string());
  const bool fits = topic.size() <= 249 && topic.find_first_not_of(kAlphabet) == std::string::npos;
  if (fits && topic.find_first_not_of('.') != std::string::npos) return {};
  return setting.reject("must be a topic's name: 1 to 249 of A-Za-z0-9._-");
}

Expected<void> read_agent(const Setting& table, const std::map<std::string, Profile, std::less<>>& profiles,
                          Agent& agent) {
  return for_each_in(table, [&](std::string_view key, const Setting& setting) -> Expected<void> {
    if (key == "max_running") return read_number(setting, kMostJobs, agent.max_running.emplace());
    if (key == "max_per_minute") return read_number(setting, kMostJobs, agent.max_per_minute.emplace());
    if (key == "burst") return read_number(setting, kMostJobs, agent.burst.emplace());
    if (key == "results_topic") return read_topic(setting, agent.results_topic);
    if (key != "profiles") {
      return setting.reject(
          "unknown key; an agent has profiles, max_running, max_per_minute, burst and results_topic, and an id with a "
          "dot needs quotes");
    }
    if (auto done = read_names(setting, agent.profiles); !done) return done;
    for (const std::string& name : agent.profiles) {
      if (!profiles.contains(name)) return setting.reject(fmt::format("no profile is named \"{}\"", name));
    }
    return {};
  });
}

Expected<toml::table> parse(std::string_view text, const std::filesystem::path& config) {
  try {
    return toml::parse(without_bom(text), config.string());
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", config.string(), error.source().begin.line, error.description());
  }
}

Names secrets_in(const toml::table& root) {
  Names names;
  if (const toml::table* secrets = root["secrets"].as_table()) {
    for (const auto& [name, source] : *secrets) names.emplace(name.str());
  }
  return names;
}

}  // namespace

std::string listed(const Names& names) { return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")); }

Action Profile::action_for(const Finding& finding) const {
  if (const auto entry = by_rule.find(finding.rule); entry != by_rule.end()) return entry->second;
  const Action stock = is_alert(finding.severity) ? Action::kAlert : Action::kAllow;
  const auto above = by_severity.upper_bound(finding.severity);
  if (above == by_severity.begin()) return stock;
  const auto& [severity, action] = *std::prev(above);
  return severity == finding.severity ? action : std::max(action, stock);
}

Limits Profile::defaults() const {
  constexpr Limits kStock;
  Limits result = limits;
  for (const Limit limit : kRequestableLimits) {
    result.*field_of(limit) = std::min(kStock.*field_of(limit), limits.*field_of(limit));
  }
  return result;
}

const Agent& Profiles::agent(std::string_view agent_id) const {
  const auto listed_agent = agents_.find(agent_id);
  return listed_agent == agents_.end() ? unlisted_ : listed_agent->second;
}

Names Profiles::results_topics() const {
  Names topics = {unlisted_.results_topic};
  for (const auto& [id, each] : agents_) topics.insert(each.results_topic);
  topics.erase("");
  return topics;
}

Names Profiles::backends() const {
  Names names;
  const auto add = [&](const Agent& agent) {
    for (const std::string& name : agent.profiles) {
      const Profile& profile = profiles_.at(name);
      names.insert(profile.backend);
      if (profile.escalation) names.insert(profile.escalation->backend);
    }
  };
  add(unlisted_);
  for (const auto& [id, each] : agents_) add(each);
  return names;
}

const Profile* Profiles::find(std::string_view agent_id, std::string_view name) const {
  const auto profile = profiles_.find(name);
  return profile != profiles_.end() && granted_to(agent_id).contains(name) ? &profile->second : nullptr;
}

Expected<Profiles> parse_profiles(std::string_view text, const std::filesystem::path& config,
                                  const std::optional<Names>& secrets) {
  const Expected<toml::table> root = parse(text, config);
  if (!root) return pass_on(root);
  const toml::table stock = or_throw(parse(stock_profiles_text(), "profiles.toml"));
  const Names grantable = secrets.value_or(secrets_in(*root));

  Profiles result;
  const auto define = [&](std::string_view name, const Setting& table) {
    Profile& profile = result.profiles_[std::string(name)];
    profile.name = name;
    return read_profile(table, grantable, profile);
  };
  const auto grant = [&](std::string_view agent_id, const Setting& table) {
    return read_agent(table, result.profiles_, result.agents_[std::string(agent_id)] = result.unlisted_);
  };
  or_throw(for_each_in({stock.get("profiles"), "profiles"}, define));
  if (auto done = for_each_in({root->get("profiles"), "profiles"}, define); !done) return pass_on(done);
  const Setting everyone{(*root)["agents"][kEveryAgent].node(), "agents.*"};
  if (auto done = read_agent(everyone, result.profiles_, result.unlisted_); !done) return pass_on(done);
  if (auto done = for_each_in({root->get("agents"), "agents"}, grant); !done) return pass_on(done);
  result.agents_.erase(std::string(kEveryAgent));
  return result;
}

Expected<Profiles> load_profiles(const std::filesystem::path& config) {
  const Expected<std::string> text = config.empty() ? std::string() : read_file(config);
  if (!text) return pass_on(text);
  return parse_profiles(*text, config);
}

std::string_view stock_profiles_text() { return embedded::stock_profiles().front().content; }

}  // namespace glovebox::policy
