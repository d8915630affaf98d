#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace glovebox::cli::local {

// What a home remembers between commands: ports, passwords and process identities, as `key=value` lines in a file
// that only its owner can read. Anyone may read it; only the holder of the home's lock may write.
class State {
 public:
  explicit State(const std::filesystem::path& home);

  // Empty if the key was never set.
  [[nodiscard]] std::string get(std::string_view key) const;
  [[nodiscard]] bool holds_value(std::string_view value) const;

  // Durable when it returns.
  void set(std::string_view key, std::string_view value);

 private:
  std::filesystem::path path_;
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace glovebox::cli::local
