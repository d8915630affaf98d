#include <toml++/toml.h>

#include "core/files.h"
#include "core/text.h"
#include "policy/review/model_review.h"

namespace glovebox::policy {
namespace {

using Secrets = std::map<std::string, std::string>;

constexpr std::int64_t kLongestTimeoutS = 600;

Expected<void> read_profiles(const toml::node& node, std::set<std::string>& profiles) {
  const toml::array* list = node.as_array();
  if (list == nullptr || (!list->empty() && !list->is_homogeneous<std::string>()))
    return fail("must be a list of strings");
  for (const toml::node& name : *list) profiles.insert(name.as_string()->get());
  return {};
}

Expected<void> read_key(std::string_view key, const toml::node& node, const Secrets& secrets,
                        ReviewSettings& settings) {
  if (key == "profiles") return read_profiles(node, settings.profiles.emplace());
  if (key == "timeout_s") {
    settings.timeout = std::chrono::seconds(node.value_exact<std::int64_t>().value_or(0));
    if (settings.timeout.count() >= 1 && settings.timeout.count() <= kLongestTimeoutS) return {};
    return fail("must be a whole number from 1 to {}", kLongestTimeoutS);
  }
  const std::string text = node.value_exact<std::string>().value_or("");
  if (key == "api") {
    const auto api = from_name<ModelApi>(lower_ascii(text));
    if (!api) return fail("must be anthropic or openai");
    settings.api = *api;
  } else if (key == "url") {
    if (!text.starts_with("https://") && !text.starts_with("http://"))
      return fail("must start with https:// or http://");
    settings.url = text.substr(0, text.find_last_not_of('/') + 1);
  } else if (key == "model") {
    settings.model = text;
  } else if (key == "secret") {
    if (!secrets.contains(text)) return fail("must be the name of a [secrets.NAME] table");
    settings.key = secrets.at(text);
    if (settings.key.find_first_of("\r\n") != std::string::npos) return fail("names a secret of more than one line");
  } else {
    return fail("unknown key; the keys are api, url, model, secret, profiles and timeout_s");
  }
  return {};
}

}  // namespace

Expected<std::optional<ReviewSettings>> load_review_settings(const std::filesystem::path& config,
                                                             const Secrets& secrets) {
  if (config.empty()) return std::nullopt;
  const auto text = read_file(config);
  if (!text) return pass_on(text);
  toml::table file;
  try {
    file = toml::parse(without_bom(*text));
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", config.string(), error.source().begin.line, error.description());
  }
  const toml::node* table = file.get("model_review");
  if (table == nullptr) return std::nullopt;
  const std::string place = fmt::format("{}:{}: model_review", config.string(), table->source().begin.line);
  if (!table->is_table()) return fail("{}: must be a table", place);

  ReviewSettings settings;
  for (const auto& [key, node] : *table->as_table()) {
    if (const auto read = read_key(key.str(), node, secrets, settings); !read) {
      return fail("{}:{}: model_review.{}: {}", config.string(), key.source().begin.line, key.str(),
                  read.error().message);
    }
  }
  // There is no default address, so that code is never sent anywhere that the operator did not name.
  if (settings.url.empty() || settings.model.empty() || !table->as_table()->contains("api"))
    return fail("{}: needs api, url and model", place);
  return settings;
}

}  // namespace glovebox::policy
