// The keys that all workers share. The database never sees them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/names.h"

namespace glovebox {

enum class Purpose {
  kSeal,         // encrypts what is stored raw
  kDigest,       // HMACs of requests and code
  kFingerprint,  // HMACs of secrets
};
constexpr auto names_of(Purpose /*tag*/) { return names("seal", "digest", "fingerprint"); }

// What may be said of a key in public.
struct KeyInfo {
  std::string id;
  Purpose purpose = Purpose::kSeal;
  bool retired = false;  // kept for reading
};

// Immutable and thread-safe. Holds exactly one active key for each purpose.
class KeyRing {
 public:
  // Writes a new ring, readable by its owner alone. Returns false, and changes nothing, if the file exists.
  static bool create(const std::filesystem::path& path);
  static Expected<KeyRing> load(const std::filesystem::path& path);

  // `<key id>:<HMAC in hex>`, under the purpose's active key.
  [[nodiscard]] std::string tag(Purpose purpose, std::string_view message) const;
  // Whether `tag` was made from `message`, under whichever key it names.
  [[nodiscard]] bool matches(std::string_view tag, std::string_view message) const;

  // A ciphertext that starts with its key's id, and opens only with the same `context`.
  [[nodiscard]] std::string seal(std::string_view plaintext, std::string_view context) const;
  [[nodiscard]] std::optional<std::string> open(std::string_view sealed, std::string_view context) const;

  // Sorted by id.
  [[nodiscard]] std::vector<KeyInfo> keys() const;
  // Each key as the file spells it, for the scrubber to know.
  [[nodiscard]] std::vector<std::string> spelled_secrets() const;

 private:
  struct Key {
    KeyInfo info;
    std::string secret;
  };

  KeyRing() = default;
  [[nodiscard]] const Key& active(Purpose purpose) const;
  [[nodiscard]] const Key* named_by(std::string_view text) const;

  std::vector<Key> keys_;
};

}  // namespace glovebox
