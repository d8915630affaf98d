// How a command proves the agent for which it acts.
#pragma once

#include <optional>
#include <string>

#include "cli/settings.h"
#include "core/identity.h"
#include "core/keyring.h"
#include "store/database.h"

namespace glovebox::cli {

class Credentials {
 public:
  // Throws Failure if a key is set and cannot be read.
  explicit Credentials(const Settings& settings);

  [[nodiscard]] const std::optional<SigningKey>& key() const { return key_; }
  // Nothing if no key is set.
  [[nodiscard]] std::optional<std::string> sign(std::string_view message) const;

  // For a command that goes straight to the database: the check that a worker would make of a message.
  [[nodiscard]] Expected<Sender> prove(store::Transaction& transaction, const KeyRing& ring,
                                       const std::string& agent_id) const;

 private:
  std::optional<SigningKey> key_;
  bool required_;
};

}  // namespace glovebox::cli
