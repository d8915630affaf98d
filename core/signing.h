// Ed25519 keys under a name, spelled and identified as in C2SP signed notes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace glovebox {

// `seed` is 32 secret bytes.
std::string ed25519_public_key(std::string_view seed);
std::string ed25519_sign(std::string_view seed, std::string_view message);
bool ed25519_verifies(std::string_view public_key, std::string_view message, std::string_view signature);

struct PublicKey {
  std::string name;
  std::string bytes;

  // The four bytes with which its signatures start.
  [[nodiscard]] std::string hint() const;
  // `name+hint+key`, the form that Go's `note.NewVerifier` takes.
  [[nodiscard]] std::string spelled() const;
  static std::optional<PublicKey> parse(std::string_view spelled);
};

enum class Signed { kWell, kBadly, kByUnknownKey };

// The keys that a verifier trusts. They never come from the database.
struct PublicKeys {
  std::vector<PublicKey> keys;

  // One key a line. Blank lines and those that start with # are passed over.
  static Expected<PublicKeys> parse(std::string_view text);
  [[nodiscard]] std::string spelled() const;

  // `signature` is a key's hint and then its 64 bytes.
  [[nodiscard]] Signed check(std::string_view message, std::string_view signature) const;
};

}  // namespace glovebox
