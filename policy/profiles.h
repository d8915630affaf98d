// What the operator grants to each agent.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/job_limits.h"

namespace glovebox::policy {

inline constexpr std::string_view kDefaultProfile = "default";

using Names = std::set<std::string, std::less<>>;

struct Profile {
  std::optional<Names> languages;  // absent: all; empty: none
  Names secrets;                   // those that a request may ask for

  // Ceilings for the limits that a request may ask for, and the values in force for the others.
  Limits limits = {
      .wall_ms = 300'000, .cpu_ms = 300'000, .memory_mb = 2048, .processes = 256, .disk_mb = 1024, .output_kb = 1024};

  // What a request that asks for nothing runs with.
  [[nodiscard]] Limits defaults() const;
};

// Immutable and thread-safe. Default-constructed, it grants the stock `default` to everyone.
class Profiles {
 public:
  // The names of the profiles that an agent may use.
  [[nodiscard]] const Names& granted_to(std::string_view agent_id) const;

  // Null unless the profile exists and the agent may use it.
  [[nodiscard]] const Profile* find(std::string_view agent_id, std::string_view name) const;

 private:
  friend Expected<Profiles> load_profiles(const std::filesystem::path& config);

  std::map<std::string, Profile, std::less<>> profiles_ = {{std::string(kDefaultProfile), Profile{}}};
  std::map<std::string, Names, std::less<>> grants_;
  Names unlisted_ = {std::string(kDefaultProfile)};
};

// Reads `[profiles.NAME]` and `[agents.ID]` from a glovebox.toml, and of the rest only the secrets' names. An empty
// path gives the stock profile. An error names the file, the line and the key.
Expected<Profiles> load_profiles(const std::filesystem::path& config);

}  // namespace glovebox::policy
