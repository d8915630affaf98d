// The keys with which agents sign their messages. docs/identity.md is the manual.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/sender.h"

namespace glovebox {

// An agent's private key.
class SigningKey {
 public:
  static SigningKey generate();
  // PKCS #8, as `openssl genpkey -algorithm ed25519` writes it.
  static Expected<SigningKey> from_pem(std::string_view pem);

  [[nodiscard]] std::string pem() const;
  [[nodiscard]] std::string public_key() const;
  // The value of the `signature` header.
  [[nodiscard]] std::string sign(std::string_view message) const;

 private:
  explicit SigningKey(std::string seed) : seed_(std::move(seed)) {}
  std::string seed_;
};

// The 32 bytes of the key that `openssl pkey -pubout` writes.
Expected<std::string> public_key_from_pem(std::string_view pem);
std::string key_id_of(std::string_view public_key);

// What a bearer key lets its holder do at the gateway.
enum class Role { kApi, kViewer, kApprover };
constexpr auto names_of(Role /*tag*/) { return names("api", "viewer", "approver"); }

// A bearer key is 256 random bits, so a plain hash of it cannot be guessed.
std::string make_bearer_key();
std::string digest_of_bearer_key(std::string_view key);

struct AgentKey {
  std::string id;
  std::string agent_id;    // of a delegate or console key, its holder's name
  std::string public_key;  // empty if its record cannot be checked; the agent must then sign all the same
  bool delegate = false;
  std::int64_t issued_us = 0;
  std::optional<std::int64_t> revoked_us;
  std::optional<Role> role;  // set for a bearer key, which has a digest in place of a public key
  std::string digest;

  [[nodiscard]] bool is_verified() const { return !public_key.empty() || !digest.empty(); }
};

// Every key that was ever issued.
class KeyRegistry {
 public:
  // A key whose id is taken is passed over.
  void add(AgentKey key);
  void revoke(const std::string& key_id, std::int64_t time_us);

  [[nodiscard]] const AgentKey* find(const std::string& key_id) const;
  // Null unless it is a bearer key that is not revoked.
  [[nodiscard]] const AgentKey* find_bearer(std::string_view key) const;
  [[nodiscard]] const std::vector<AgentKey>& keys() const { return keys_; }

  // An agent that ever had a key must sign, or revoking its last one would let anyone speak for it. A signature that
  // is given must be good, even where none is needed.
  [[nodiscard]] Expected<Sender> authenticate(const std::string& agent_id, std::string_view message,
                                              const std::optional<std::string>& signature, bool required) const;

 private:
  using Places = std::vector<std::size_t>;

  [[nodiscard]] const AgentKey* signer_among(const Places& places, std::string_view message,
                                             std::string_view signature) const;

  std::vector<AgentKey> keys_;
  std::map<std::string, std::size_t> by_id_;
  std::map<std::string, Places> by_agent_;
  Places delegates_;
};

}  // namespace glovebox
