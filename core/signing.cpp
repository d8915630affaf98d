#include "core/signing.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <memory>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/text.h"

namespace glovebox {
namespace {

constexpr std::size_t kSignatureBytes = 64;
constexpr std::size_t kHintBytes = 4;
constexpr std::string_view kAlgorithm = "\x01";

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const unsigned char* in(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

Key private_key(std::string_view seed) {
  Key key(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, in(seed), seed.size()), EVP_PKEY_free);
  if (!key) throw Failure("OpenSSL cannot load a signing key");
  return key;
}

}  // namespace

std::string ed25519_public_key(std::string_view seed) {
  std::string bytes(kKeyBytes, '\0');
  std::size_t size = bytes.size();
  if (EVP_PKEY_get_raw_public_key(private_key(seed).get(), out(bytes), &size) != 1) {
    throw Failure("OpenSSL cannot derive a public key");
  }
  return bytes;
}

std::string ed25519_sign(std::string_view seed, std::string_view message) {
  const Key key = private_key(seed);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(kSignatureBytes, '\0');
  std::size_t size = signature.size();
  if (!context || EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), out(signature), &size, in(message), message.size()) != 1) {
    throw Failure("OpenSSL cannot sign");
  }
  return signature;
}

bool ed25519_verifies(std::string_view public_key, std::string_view message, std::string_view signature) {
  const Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, in(public_key), public_key.size()),
                EVP_PKEY_free);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const bool good = key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
                    EVP_DigestVerify(context.get(), in(signature), signature.size(), in(message), message.size()) == 1;
  ERR_clear_error();  // or this thread's next TLS call would report it
  return good;
}

std::string PublicKey::hint() const { return sha256({name, "\n", kAlgorithm, bytes}).substr(0, kHintBytes); }

std::string PublicKey::spelled() const {
  return fmt::format("{}+{}+{}", name, to_hex(hint()), to_base64(std::string(kAlgorithm) + bytes));
}

std::optional<PublicKey> PublicKey::parse(std::string_view spelled) {
  const std::size_t plus = spelled.find('+');
  const std::size_t digits = plus + 2 * kHintBytes + 2;
  if (plus == 0 || plus == std::string_view::npos || digits > spelled.size()) return std::nullopt;
  const std::string bytes = from_base64(spelled.substr(digits)).value_or("");
  if (bytes.size() != kKeyBytes + 1) return std::nullopt;
  PublicKey key{std::string(spelled.substr(0, plus)), bytes.substr(1)};
  return key.spelled() == spelled ? std::optional(std::move(key)) : std::nullopt;
}

Expected<PublicKeys> PublicKeys::parse(std::string_view text) {
  PublicKeys parsed;
  text = without_bom(text);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.empty() || line.starts_with('#')) continue;
    auto key = PublicKey::parse(line);
    if (!key) return fail("line {} is not a public key as `glovebox keys public` prints them", number);
    parsed.keys.push_back(std::move(*key));
  }
  if (parsed.keys.empty()) return fail("it holds no public key");
  return parsed;
}

std::string PublicKeys::spelled() const {
  std::string text;
  for (const PublicKey& key : keys) text += key.spelled() + "\n";
  return text;
}

Signed PublicKeys::check(std::string_view message, std::string_view signature) const {
  if (signature.size() != kHintBytes + kSignatureBytes) return Signed::kBadly;
  Signed verdict = Signed::kByUnknownKey;
  for (const PublicKey& key : keys) {
    if (!signature.starts_with(key.hint())) continue;
    if (ed25519_verifies(key.bytes, message, signature.substr(kHintBytes))) return Signed::kWell;
    verdict = Signed::kBadly;
  }
  return verdict;
}

}  // namespace glovebox
