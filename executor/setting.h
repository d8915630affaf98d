// Reading the executor's tables of glovebox.toml.
#pragma once

#include <fmt/core.h>
#include <toml++/toml.h>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/files.h"

namespace glovebox::executor {

// Unwinds the parse; `read_config` turns it into a value.
struct Mistake : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A value in a file, with the dotted key that leads to it.
struct Setting {
  const toml::node& node;
  std::string key;

  void require(bool condition, std::string_view complaint) const {
    if (condition) return;
    const toml::source_region& source = node.source();
    throw Mistake(fmt::format("{}:{}: {}: {}", source.path ? *source.path : "", source.begin.line, key, complaint));
  }

  [[nodiscard]] std::string text() const {
    require(node.is_string(), "must be a string");
    const std::string& value = node.as_string()->get();
    require(value.find('\0') == std::string::npos, "must not hold NUL");
    return value;
  }

  [[nodiscard]] bool flag() const {
    require(node.is_boolean(), "must be true or false");
    return node.as_boolean()->get();
  }

  [[nodiscard]] std::vector<std::string> texts() const {
    require(node.is_array(), "must be an array of strings");
    std::vector<std::string> values;
    for (const toml::node& element : *node.as_array()) values.push_back(Setting{element, key}.text());
    return values;
  }

  [[nodiscard]] std::vector<std::pair<std::string, Setting>> members() const {
    require(node.is_table(), "must be a table");
    std::vector<std::pair<std::string, Setting>> each;
    for (const auto& [name, value] : *node.as_table()) {
      each.emplace_back(name.str(), Setting{value, fmt::format("{}.{}", key, name.str())});
    }
    return each;
  }
};

inline bool is_made_of(std::string_view text, std::string_view alphabet) {
  return !text.empty() && text.find_first_not_of(alphabet) == std::string_view::npos;
}

// What `read` makes of the file at `config`, or of an empty one if there is no path.
template <typename Read>
auto read_config(const std::filesystem::path& config, const Read& read) -> Expected<decltype(read(toml::table()))> {
  const Expected<std::string> text = config.empty() ? std::string() : read_file(config);
  if (!text) return pass_on(text);
  try {
    return read(toml::parse(*text, config.string()));
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", config.string(), error.source().begin.line, error.description());
  } catch (const Mistake& mistake) {
    return fail("{}", mistake.what());
  }
}

}  // namespace glovebox::executor
