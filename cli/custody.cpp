#include "cli/custody.h"

#include <toml++/toml.h>

#include <sstream>

#include "cli/asker.h"
#include "core/files.h"
#include "policy/rules.h"
#include "scrubber/rules/stock_list.h"

namespace glovebox::cli {
namespace {

// The rest of the file holds addresses and passwords, and decides nothing about a job.
constexpr auto kPolicyTables = names("profiles", "agents", "runtimes", "secrets", "scrubber");

void add_operators_text(const std::filesystem::path& config, const Redactor& redactor, auditor::Configuration& texts) {
  const toml::table file = toml::parse(or_throw(read_file(config)));
  toml::table policy;
  for (const std::string_view name : kPolicyTables) {
    if (const toml::table* table = file[name].as_table()) policy.insert(name, *table);
  }
  std::ostringstream text;
  text << policy;
  texts["policy"] = redactor.scrub(text.str());

  const toml::array* rule_files = file["scrubber"]["rule_files"].as_array();
  for (std::size_t i = 0; rule_files != nullptr && i < rule_files->size(); ++i) {
    const std::filesystem::path path = config.parent_path() / rule_files->at(i).value_or(std::string());
    texts[fmt::format("rule-file/{}", i)] = redactor.scrub(or_throw(read_file(path)));
  }
}

}  // namespace

pipeline::CustodySettings custody_settings(const Settings& settings, const Redactor& redactor) {
  auditor::Configuration texts = {{"code-rules", redactor.scrub(policy::code_rules_text())},
                                  {"scrubber-rules", redactor.scrub(scrubber::list_stock_rules())}};
  if (!settings.config.empty()) add_operators_text(settings.config, redactor, texts);
  return {.keyring = settings.keyring,
          .checkpoint_file = settings.checkpoint_file,
          .checkpoint_interval = std::chrono::seconds(settings.checkpoint_interval_s),
          .verify_interval = std::chrono::seconds(settings.verify_interval_s),
          .host = redactor.scrub(host_name()),
          .configuration = std::move(texts)};
}

}  // namespace glovebox::cli
