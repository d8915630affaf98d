#include "policy/profiles.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <utility>

#include "core/files.h"
#include "core/text.h"

namespace glovebox::policy {
namespace {

// One value of the file, which knows its place.
struct Setting {
  const toml::node* node;
  std::string key;  // dotted, from the top

  [[nodiscard]] tl::unexpected<Error> reject(std::string_view problem) const {
    const toml::source_region& source = node->source();
    return fail("{}:{}: {}: {}", source.path ? *source.path : "", source.begin.line, key, problem);
  }
};

// Calls `visit(name, setting)` for each entry of a table, up to the first error.
Expected<void> for_each_in(const Setting& parent,
                           const std::function<Expected<void>(std::string_view, const Setting&)>& visit) {
  if (parent.node == nullptr) return {};
  if (!parent.node->is_table()) return parent.reject("must be a table");
  for (const auto& [name, node] : *parent.node->as_table()) {
    if (auto done = visit(name.str(), {&node, fmt::format("{}.{}", parent.key, name.str())}); !done) return done;
  }
  return {};
}

Expected<void> read_names(const Setting& setting, Names& names) {
  if (!setting.node->is_array()) return setting.reject("must be a list of strings");
  for (const toml::node& item : *setting.node->as_array()) {
    if (!item.is_string()) return setting.reject("must be a list of strings");
    names.insert(item.as_string()->get());
  }
  return {};
}

Expected<void> read_limits(const Setting& table, Limits& limits) {
  return for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    const std::optional<Limit> limit = from_name<Limit>(name);
    if (!limit) return setting.reject(fmt::format("unknown key; the limits are {}", fmt::join(kNames<Limit>, ", ")));
    const std::int64_t value = setting.node->value_exact<std::int64_t>().value_or(0);
    if (value < 1 || value > kLargestLimit) {
      return setting.reject(fmt::format("must be a whole number from 1 to {}", kLargestLimit));
    }
    limits.*field_of(*limit) = value;
    return {};
  });
}

Expected<void> read_secrets(const Setting& setting, const toml::table& root, Names& names) {
  if (auto done = read_names(setting, names); !done) return done;
  for (const std::string& name : names) {
    if (!root["secrets"][name]) return setting.reject(fmt::format("no secret is named \"{}\"", name));
  }
  return {};
}

Expected<void> read_profile(const Setting& table, const toml::table& root, Profile& profile) {
  return for_each_in(table, [&](std::string_view name, const Setting& setting) -> Expected<void> {
    if (name == "limits") return read_limits(setting, profile.limits);
    if (name == "languages") return read_names(setting, profile.languages.emplace());
    if (name == "secrets") return read_secrets(setting, root, profile.secrets);
    return setting.reject("unknown key; a profile has languages, secrets and limits");
  });
}

Expected<toml::table> parse(const std::filesystem::path& config) {
  const Expected<std::string> text = read_file(config);
  if (!text) return pass_on(text);
  try {
    return toml::parse(without_bom(*text), config.string());
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", config.string(), error.source().begin.line, error.description());
  }
}

}  // namespace

Limits Profile::defaults() const {
  constexpr Limits kStock;
  Limits result = limits;
  for (const Limit limit : kRequestableLimits) {
    result.*field_of(limit) = std::min(kStock.*field_of(limit), limits.*field_of(limit));
  }
  return result;
}

const Names& Profiles::granted_to(std::string_view agent_id) const {
  const auto grant = grants_.find(agent_id);
  return grant == grants_.end() ? unlisted_ : grant->second;
}

const Profile* Profiles::find(std::string_view agent_id, std::string_view name) const {
  const auto profile = profiles_.find(name);
  return profile != profiles_.end() && granted_to(agent_id).contains(name) ? &profile->second : nullptr;
}

Expected<Profiles> load_profiles(const std::filesystem::path& config) {
  Profiles result;
  if (config.empty()) return result;
  const Expected<toml::table> root = parse(config);
  if (!root) return pass_on(root);

  const auto define = [&](std::string_view name, const Setting& table) {
    return read_profile(table, *root, result.profiles_[std::string(name)]);
  };
  const auto grant = [&](std::string_view agent_id, const Setting& table) {
    return for_each_in(table, [&](std::string_view key, const Setting& setting) -> Expected<void> {
      if (key != "profiles")
        return setting.reject("unknown key; an agent has profiles, and an id with a dot needs quotes");
      Names& names = result.grants_[std::string(agent_id)];
      if (auto done = read_names(setting, names); !done) return done;
      for (const std::string& name : names) {
        if (!result.profiles_.contains(name)) return setting.reject(fmt::format("no profile is named \"{}\"", name));
      }
      return {};
    });
  };
  if (auto done = for_each_in({root->get("profiles"), "profiles"}, define); !done) return pass_on(done);
  if (auto done = for_each_in({root->get("agents"), "agents"}, grant); !done) return pass_on(done);
  return result;
}

}  // namespace glovebox::policy
