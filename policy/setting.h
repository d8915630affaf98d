// Reading the policy's tables of glovebox.toml. An error names the file, the line and the key.
#pragma once

#include <toml++/toml.h>

#include <functional>

#include "policy/profiles.h"

namespace glovebox::policy {

inline constexpr std::int64_t kYearS = 31'536'000;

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
inline Expected<void> for_each_in(const Setting& parent,
                                  const std::function<Expected<void>(std::string_view, const Setting&)>& visit) {
  if (parent.node == nullptr) return {};
  if (!parent.node->is_table()) return parent.reject("must be a table");
  for (const auto& [name, node] : *parent.node->as_table()) {
    if (auto done = visit(name.str(), {&node, fmt::format("{}.{}", parent.key, name.str())}); !done) return done;
  }
  return {};
}

inline Expected<void> read_names(const Setting& setting, Names& names) {
  if (!setting.node->is_array()) return setting.reject("must be a list of strings");
  names.clear();
  for (const toml::node& item : *setting.node->as_array()) {
    if (!item.is_string()) return setting.reject("must be a list of strings");
    names.insert(item.as_string()->get());
  }
  return {};
}

inline Expected<void> read_number(const Setting& setting, std::int64_t most, std::int64_t& number) {
  number = setting.node->value_exact<std::int64_t>().value_or(0);
  if (number < 1 || number > most) return setting.reject(fmt::format("must be a whole number from 1 to {}", most));
  return {};
}

inline Expected<void> read_flag(const Setting& setting, bool& flag) {
  if (!setting.node->is_boolean()) return setting.reject("must be true or false");
  flag = setting.node->as_boolean()->get();
  return {};
}

inline Expected<void> read_text(const Setting& setting, std::string& text) {
  text = setting.node->value_exact<std::string>().value_or("");
  if (text.empty()) return setting.reject("must be a string that is not empty");
  return {};
}

}  // namespace glovebox::policy
