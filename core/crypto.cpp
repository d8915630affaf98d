#include "core/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <memory>

#include "core/error.h"

namespace glovebox {
namespace {

constexpr std::size_t kDigestBytes = 32;
constexpr std::size_t kSaltBytes = 24;
constexpr int kTagBytes = 16;

using CipherContext = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

const unsigned char* in(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

void require(bool succeeded, std::string_view operation) {
  if (!succeeded) throw Failure(fmt::format("OpenSSL cannot {}", operation));
}

// Runs GCM over `input` into `output`, leaving only the tag to deal with.
CipherContext run_gcm(bool encrypting, std::string_view key, std::string_view salt, std::string_view context,
                      std::string_view input, unsigned char* output) {
  constexpr std::array<unsigned char, 12> kNonce{};  // fixed, since each derived key is used once
  const std::string message_key = hmac_sha256(key, salt);
  CipherContext cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int size = 0;
  require(cipher &&
              EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, in(message_key), kNonce.data(),
                                encrypting ? 1 : 0) == 1 &&
              EVP_CipherUpdate(cipher.get(), nullptr, &size, in(context), static_cast<int>(context.size())) == 1 &&
              EVP_CipherUpdate(cipher.get(), output, &size, in(input), static_cast<int>(input.size())) == 1,
          "run AES-GCM");
  return cipher;
}

bool finish_gcm(const CipherContext& cipher) {
  std::array<unsigned char, EVP_MAX_BLOCK_LENGTH> nothing{};
  int size = 0;
  return EVP_CipherFinal_ex(cipher.get(), nothing.data(), &size) == 1;
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(out(bytes), static_cast<int>(count)) == 1, "make random bytes");
  return bytes;
}

std::string sha256(std::initializer_list<std::string_view> parts) {
  // Looking the algorithm up and making a context each cost more than hashing a record.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string digest(kDigestBytes, '\0');
  require(context && EVP_DigestInit_ex(context.get(), algorithm, nullptr) == 1, "start SHA-256");
  for (const std::string_view part : parts) {
    require(EVP_DigestUpdate(context.get(), part.data(), part.size()) == 1, "run SHA-256");
  }
  require(EVP_DigestFinal_ex(context.get(), out(digest), nullptr) == 1, "finish SHA-256");
  return digest;
}

std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::string digest(kDigestBytes, '\0');
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), in(message), message.size(), out(digest),
               nullptr) != nullptr,
          "run HMAC");
  return digest;
}

bool equal_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string encrypt(std::string_view key, std::string_view plaintext, std::string_view context) {
  const std::string salt = random_bytes(kSaltBytes);
  std::string sealed = salt;
  sealed.resize(kSaltBytes + plaintext.size() + kTagBytes);
  unsigned char* const body = out(sealed) + kSaltBytes;
  const CipherContext cipher = run_gcm(true, key, salt, context, plaintext, body);
  require(
      finish_gcm(cipher) && EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, body + plaintext.size()),
      "finish AES-GCM");
  return sealed;
}

std::optional<std::string> decrypt(std::string_view key, std::string_view ciphertext, std::string_view context) {
  if (ciphertext.size() < kSaltBytes + kTagBytes) return std::nullopt;
  std::string plaintext(ciphertext.size() - kSaltBytes - kTagBytes, '\0');
  std::string tag(ciphertext.substr(ciphertext.size() - kTagBytes));
  const CipherContext cipher = run_gcm(false, key, ciphertext.substr(0, kSaltBytes), context,
                                       ciphertext.substr(kSaltBytes, plaintext.size()), out(plaintext));
  require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()) == 1, "set the GCM tag");
  if (!finish_gcm(cipher)) return std::nullopt;
  return plaintext;
}

}  // namespace glovebox
