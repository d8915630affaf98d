#include "cli/policy_file.h"

#include <toml++/toml.h>

#include <sstream>

#include "core/files.h"
#include "policy/rules.h"
#include "scrubber/rules/stock_list.h"

namespace glovebox::cli {
namespace {

// The rest of the file holds addresses and passwords, and decides nothing about a job.
constexpr auto kReloadedTables = names("profiles", "agents");
constexpr auto kFixedTables = names("runtimes", "backends", "secrets", "scrubber", "model_review");

Scrubbed policy_text(const toml::table& at_start, const toml::table& now, const Redactor& redactor) {
  toml::table policy;
  for (const std::string_view name : kFixedTables) {
    if (const toml::table* table = at_start[name].as_table()) policy.insert(name, *table);
  }
  for (const std::string_view name : kReloadedTables) {
    if (const toml::table* table = now[name].as_table()) policy.insert(name, *table);
  }
  std::ostringstream text;
  text << policy;
  return redactor.scrub(text.str());
}

auditor::Configuration texts_of(const toml::table& file, const std::filesystem::path& folder,
                                const Redactor& redactor) {
  auditor::Configuration texts = {{"code-rules", redactor.scrub(policy::code_rules_text())},
                                  {"scrubber-rules", redactor.scrub(scrubber::list_stock_rules())},
                                  {"stock-profiles", redactor.scrub(policy::stock_profiles_text())},
                                  {"policy", policy_text(file, file, redactor)}};
  const toml::array* rule_files = file["scrubber"]["rule_files"].as_array();
  for (std::size_t i = 0; rule_files != nullptr && i < rule_files->size(); ++i) {
    const std::filesystem::path path = folder / rule_files->at(i).value_or(std::string());
    texts[fmt::format("rule-file/{}", i)] = redactor.scrub(or_throw(read_file(path)));
  }
  return texts;
}

toml::table without_reloaded(toml::table file) {
  for (const std::string_view name : kReloadedTables) file.erase(name);
  return file;
}

policy::Names secrets_in(const toml::table& file) {
  policy::Names secrets;
  if (const toml::table* table = file["secrets"].as_table()) {
    for (const auto& [name, source] : *table) secrets.emplace(name.str());
  }
  return secrets;
}

// Results on any of these would be taken for something else.
void check_results_topics(const policy::Profiles& profiles, const Settings& settings) {
  const policy::Names own = profiles.results_topics();
  for (const std::string& topic :
       {settings.requests_topic, settings.alerts_topic, settings.dead_letters_topic, settings.checkpoints_topic}) {
    if (own.contains(topic))
      throw Failure(fmt::format("{} has another use, and cannot be an agent's results_topic", topic));
  }
}

// A backend that cannot be used is found now, and not by the first job that needs it.
void make_ready(const policy::Profiles& profiles, executor::Backends& backends) {
  for (const std::string& name : profiles.backends()) backends.get(name);
}

}  // namespace

PolicyFile open_policy_file(const Settings& settings, const Flags& flags, const pipeline::Stages& stages) {
  pipeline::PolicySource source{.file = settings.config.empty() ? settings.home / "glovebox.toml" : settings.config};
  if (!settings.config.empty()) source.text = or_throw(read_file(source.file));
  pipeline::LoadedPolicy first{or_throw(policy::parse_profiles(source.text.value_or(""), source.file))};
  check_results_topics(first.profiles, settings);
  make_ready(first.profiles, stages.backends);
  const toml::table at_start = toml::parse(source.text.value_or(""));
  first.texts = texts_of(at_start, source.file.parent_path(), stages.scrubber);

  source.load = [at_start, flags, stages, file = source.file, texts = first.texts](const std::string& text) {
    pipeline::LoadedPolicy next{or_throw(policy::parse_profiles(text, file, secrets_in(at_start))), texts};
    // A table's name that is misspelt would otherwise pass for a file that has no such table.
    check_results_topics(next.profiles, or_throw(load_settings(flags)));
    make_ready(next.profiles, stages.backends);
    const toml::table now = toml::parse(text);
    next.texts["policy"] = policy_text(at_start, now, stages.scrubber);
    if (without_reloaded(now) != without_reloaded(at_start)) {
      stages.log.warning("only [profiles] and [agents] are reloaded; the file's other changes need a restart");
    }
    return next;
  };
  return {std::move(first), std::move(source)};
}

}  // namespace glovebox::cli
