// The values that `[secrets.NAME]` points at, and the scrubber that the settings describe. No error holds a value.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/settings.h"
#include "core/error.h"
#include "core/keyring.h"
#include "scrubber/scrubber.h"

namespace glovebox::cli {

struct SecretSource {
  std::string name;
  std::filesystem::path file;  // if empty, the value is that of `variable`
  std::string variable;
  std::string place;  // how an error says where it was defined

  // Refuses a value that cannot be an environment variable, or is too short to be told from ordinary text.
  [[nodiscard]] Expected<std::string> read() const;
};

bool is_variable_name(std::string_view name);

// An empty path gives none.
Expected<std::vector<SecretSource>> secret_sources(const std::filesystem::path& config);

// All that a worker's scrubber is to know, except for the key ring. Throws Failure if any of it is unusable.
scrubber::Options worker_scrubber_options(const Settings& settings);

// The passwords in the settings, and those configured secrets that this process can read.
scrubber::Options readable_secrets(const Settings& settings);

// Has the scrubber redact the ring's keys, and make fingerprints with it. The ring must outlive the scrubber.
void use_key_ring(scrubber::Options& options, const KeyRing& keys);

}  // namespace glovebox::cli
