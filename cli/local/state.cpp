#include "cli/local/state.h"

#include <algorithm>

#include "cli/local/host.h"
#include "core/files.h"

namespace glovebox::cli::local {

State::State(const std::filesystem::path& home) : path_(home / "local.state") {
  if (!is_present(path_)) return;
  for (const std::string& line : split(or_throw(read_file(path_)), '\n')) {
    const std::size_t equals = line.find('=');
    if (equals != std::string::npos) values_[line.substr(0, equals)] = line.substr(equals + 1);
  }
}

std::string State::get(std::string_view key) const {
  const auto entry = values_.find(key);
  return entry == values_.end() ? "" : entry->second;
}

bool State::holds_value(std::string_view value) const {
  return std::ranges::any_of(values_, [&](const auto& entry) { return entry.second == value; });
}

void State::set(std::string_view key, std::string_view value) {
  if (get(key) == value) return;
  values_[std::string(key)] = value;
  std::string text;
  for (const auto& [name, content] : values_) text += fmt::format("{}={}\n", name, content);
  replace_file(path_, text, 0600);
}

}  // namespace glovebox::cli::local
