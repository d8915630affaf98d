#include "cli/secrets.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "cli/services.h"
#include "core/files.h"
#include "core/text.h"
#include "scrubber/rules/operator_rules.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kLongestSecret = 32 << 10;
constexpr std::size_t kLongestName = 128;

Expected<std::string> value_in_file(const std::filesystem::path& file) {
  const auto content = read_file(file, 2 * kLongestSecret);
  if (!content) return pass_on(content);
  std::string_view value = without_bom(*content);
  if (value.ends_with('\n')) value.remove_suffix(value.ends_with("\r\n") ? 2 : 1);
  return std::string(value);
}

Expected<std::string> value_in_variable(const std::string& variable) {
  if (const char* value = std::getenv(variable.c_str())) return value;
  return fail("the variable {} is not set", variable);
}

Expected<std::string> checked(std::string value) {
  if (value.find('\0') != std::string::npos) return fail("the value holds a NUL byte; is it UTF-16 or binary?");
  if (value.size() > kLongestSecret) return fail("the value is over {} KiB", kLongestSecret >> 10);
  if (trim(value).size() < kShortestSecret) {
    return fail("the value is under {} bytes, and redacting it would damage ordinary text", kShortestSecret);
  }
  return value;
}

Expected<SecretSource> read_source(std::string_view name, const toml::node& node, const std::filesystem::path& config) {
  SecretSource source{.name = std::string(name),
                      .place = fmt::format("{}:{}: secrets.{}", config.string(), node.source().begin.line, name)};
  if (!is_variable_name(name)) {
    return fail("{}: the name must suit an environment variable: up to {} of A-Z, a-z, 0-9 and _, with no digit first",
                source.place, kLongestName);
  }
  const toml::node_view table(node);
  const std::string file = table["file"].value_or(std::string());
  source.variable = table["env"].value_or(std::string());
  if (!node.is_table() || node.as_table()->size() != 1 || file.empty() == source.variable.empty()) {
    return fail("{}: must be a table with one key: `file`, a path, or `env`, a variable's name", source.place);
  }
  // It is not quoted, since the likely mistake is to have put the value here.
  if (file.empty() && !is_variable_name(source.variable)) {
    return fail("{}: `env` must be the name of an environment variable", source.place);
  }
  if (!file.empty()) source.file = config.parent_path() / file;
  return source;
}

}  // namespace

bool is_variable_name(std::string_view name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && name.size() <= kLongestName && std::ranges::all_of(name, fits) &&
         std::isdigit(static_cast<unsigned char>(name.front())) == 0;
}

Expected<std::string> SecretSource::read() const {
  auto value = (file.empty() ? value_in_variable(variable) : value_in_file(file)).and_then(checked);
  if (!value) return fail("{}: {}", place, value.error().message);
  return value;
}

Expected<std::vector<SecretSource>> secret_sources(const std::filesystem::path& config) {
  std::vector<SecretSource> sources;
  if (config.empty()) return sources;
  const auto text = read_file(config);
  if (!text) return pass_on(text);
  try {
    const toml::table root = toml::parse(*text);
    const toml::node* secrets = root.get("secrets");
    if (secrets == nullptr) return sources;
    if (!secrets->is_table()) {
      return fail("{}:{}: secrets: each must be a table, [secrets.NAME]", config.string(),
                  secrets->source().begin.line);
    }
    for (const auto& [name, node] : *secrets->as_table()) {
      auto source = read_source(name.str(), node, config);
      if (!source) return pass_on(source);
      sources.push_back(std::move(*source));
    }
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", config.string(), error.source().begin.line, error.description());
  }
  return sources;
}

scrubber::Options worker_scrubber_options(const Settings& settings) {
  scrubber::Options options{.own_secrets = own_passwords(settings),
                            .rules = or_throw(scrubber::OperatorRules::load({.config = settings.config}))};
  for (const SecretSource& source : or_throw(secret_sources(settings.config))) {
    options.known_secrets.emplace(source.name, or_throw(source.read()));
  }
  return options;
}

scrubber::Options readable_secrets(const Settings& settings) {
  scrubber::Options options{.own_secrets = own_passwords(settings)};
  for (const SecretSource& source : secret_sources(settings.config).value_or(std::vector<SecretSource>())) {
    if (auto value = source.read()) options.known_secrets.emplace(source.name, std::move(*value));
  }
  return options;
}

void use_key_ring(scrubber::Options& options, const KeyRing& keys) {
  options.fingerprint = [&keys](std::string_view secret) { return keys.tag(Purpose::kFingerprint, secret); };
  std::ranges::move(keys.spelled_secrets(), std::back_inserter(options.own_secrets));
}

}  // namespace glovebox::cli
