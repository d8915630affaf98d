// The keys that all workers share. The database never sees them.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/names.h"
#include "core/signing.h"

namespace glovebox {

enum class Purpose {
  kSeal,         // encrypts what is stored raw
  kDigest,       // HMACs of requests and code
  kFingerprint,  // HMACs of secrets
  kSign,         // checkpoints, and records that the database must not be able to forge
};
constexpr auto names_of(Purpose /*tag*/) { return names("seal", "digest", "fingerprint", "sign"); }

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

  // The same ring with those purposes' keys retired and new ones active.
  [[nodiscard]] KeyRing rotated(const std::set<Purpose>& purposes) const;
  void replace(const std::filesystem::path& path) const;

  // `<key id>:<HMAC in hex>`, under the purpose's active key.
  [[nodiscard]] std::string tag(Purpose purpose, std::string_view message) const;
  // The same under each of its keys, for finding what was tagged before a rotation.
  [[nodiscard]] std::vector<std::string> tags(Purpose purpose, std::string_view message) const;
  // Whether `tag` was made from `message`, under whichever key it names.
  [[nodiscard]] bool matches(std::string_view tag, std::string_view message) const;

  // A ciphertext that starts with its key's id, and opens only with the same `context`.
  [[nodiscard]] std::string seal(std::string_view plaintext, std::string_view context) const;
  [[nodiscard]] std::optional<std::string> open(std::string_view sealed, std::string_view context) const;

  // Names the log and its signing keys. It is made with the ring, and outlasts every rotation.
  [[nodiscard]] const std::string& log_name() const { return log_name_; }
  // The active key's hint, and then its signature.
  [[nodiscard]] std::string sign(std::string_view message) const;
  // The active one first.
  [[nodiscard]] PublicKeys public_keys() const;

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

  [[nodiscard]] std::string serialized() const;

  std::string log_name_;
  std::vector<Key> keys_;
};

}  // namespace glovebox
