#include "core/identity.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <memory>
#include <ranges>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/signing.h"
#include "core/text.h"

namespace glovebox {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using OwnedKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

// Trying a revoked key only improves the reason, and a forger must not be able to make us try many.
constexpr int kRevokedKeysTried = 2;

std::optional<std::string> raw_key(std::string_view pem, decltype(&PEM_read_bio_PUBKEY) read,
                                   decltype(&EVP_PKEY_get_raw_public_key) extract) {
  const Bio source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  const OwnedKey key(source ? read(source.get(), nullptr, no_passphrase, nullptr) : nullptr, EVP_PKEY_free);
  std::string bytes(kKeyBytes, '\0');
  std::size_t size = bytes.size();
  const bool good = key && EVP_PKEY_get_id(key.get()) == EVP_PKEY_ED25519 &&
                    extract(key.get(), reinterpret_cast<unsigned char*>(bytes.data()), &size) == 1;
  ERR_clear_error();
  return good ? std::optional(bytes) : std::nullopt;
}

}  // namespace

SigningKey SigningKey::generate() { return SigningKey(random_bytes(kKeyBytes)); }

Expected<SigningKey> SigningKey::from_pem(std::string_view pem) {
  auto seed = raw_key(pem, PEM_read_bio_PrivateKey, EVP_PKEY_get_raw_private_key);
  if (!seed) return fail("it is not an unencrypted Ed25519 private key in PEM");
  return SigningKey(std::move(*seed));
}

std::string SigningKey::pem() const {
  const auto* seed = reinterpret_cast<const unsigned char*>(seed_.data());
  const OwnedKey key(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed, seed_.size()), EVP_PKEY_free);
  const Bio sink(BIO_new(BIO_s_mem()), BIO_free);
  if (!key || !sink || PEM_write_bio_PrivateKey(sink.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) != 1) {
    throw Failure("OpenSSL cannot write a key");
  }
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(sink.get(), &text));
  return {text, size};
}

std::string SigningKey::public_key() const { return ed25519_public_key(seed_); }

std::string SigningKey::sign(std::string_view message) const { return to_base64(ed25519_sign(seed_, message)); }

Expected<std::string> public_key_from_pem(std::string_view pem) {
  auto bytes = raw_key(pem, PEM_read_bio_PUBKEY, EVP_PKEY_get_raw_public_key);
  if (!bytes) return fail("it is not an Ed25519 public key in PEM");
  return std::move(*bytes);
}

std::string key_id_of(std::string_view public_key) { return to_hex(sha256({public_key}).substr(0, 8)); }

std::string make_bearer_key() { return "gbx_" + to_hex(random_bytes(kKeyBytes)); }

std::string digest_of_bearer_key(std::string_view key) { return to_hex(sha256({key})); }

void KeyRegistry::add(AgentKey key) {
  if (!by_id_.emplace(key.id, keys_.size()).second) return;
  if (key.delegate) {
    delegates_.push_back(keys_.size());
  } else if (key.role.value_or(Role::kApi) == Role::kApi) {
    by_agent_[key.agent_id].push_back(keys_.size());
  }
  keys_.push_back(std::move(key));
}

void KeyRegistry::revoke(const std::string& key_id, std::int64_t time_us) {
  const auto place = by_id_.find(key_id);
  if (place != by_id_.end() && !keys_[place->second].revoked_us) keys_[place->second].revoked_us = time_us;
}

const AgentKey* KeyRegistry::find(const std::string& key_id) const {
  const auto place = by_id_.find(key_id);
  return place == by_id_.end() ? nullptr : &keys_[place->second];
}

const AgentKey* KeyRegistry::find_bearer(std::string_view key) const {
  const AgentKey* found = find(key_id_of(key));
  const bool good =
      found != nullptr && !found->revoked_us && equal_in_constant_time(found->digest, digest_of_bearer_key(key));
  return good ? found : nullptr;
}

const AgentKey* KeyRegistry::signer_among(const Places& places, std::string_view message,
                                          std::string_view signature) const {
  int revoked = 0;
  for (const std::size_t place : std::views::reverse(places)) {
    const AgentKey& key = keys_[place];
    if (key.revoked_us && ++revoked > kRevokedKeysTried) continue;
    if (!key.public_key.empty() && ed25519_verifies(key.public_key, message, signature)) return &key;
  }
  return nullptr;
}

Expected<Sender> KeyRegistry::authenticate(const std::string& agent_id, std::string_view message,
                                           const std::optional<std::string>& signature, bool required) const {
  const auto own = by_agent_.find(agent_id);
  if (!signature) {
    if (!required && own == by_agent_.end()) return Sender{};
    return fail(
        "this agent must sign, and there is no signature; give its key with --agent-key, or put the "
        "message's Ed25519 signature, in base64, in the header \"signature\"");
  }
  const std::string bytes = from_base64(trim(*signature)).value_or("");
  const AgentKey* key = own == by_agent_.end() ? nullptr : signer_among(own->second, message, bytes);
  if (key == nullptr) key = signer_among(delegates_, message, bytes);
  if (key == nullptr) return fail("the signature is not one that a key of this agent made of these exact bytes");
  if (key->revoked_us) return fail("the key {} has been revoked; ask the operator for another", key->id);
  return Sender{key->delegate ? Auth::kDelegate : Auth::kEd25519, key->id};
}

}  // namespace glovebox
