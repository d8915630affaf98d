// OpenSSL's primitives over byte strings. All are thread-safe, and throw Failure if OpenSSL itself fails.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace glovebox {

inline constexpr std::size_t kKeyBytes = 32;

std::string random_bytes(std::size_t count);

// The 32-byte digest of the parts, one after another.
std::string sha256(std::initializer_list<std::string_view> parts);
std::string hmac_sha256(std::string_view key, std::string_view message);
bool equal_in_constant_time(std::string_view a, std::string_view b);

// AES-256-GCM under a key derived afresh for each message, so that one key can seal any number of them.
// `context` is authenticated and not stored: `decrypt` gives nothing unless it gets the same.
std::string encrypt(std::string_view key, std::string_view plaintext, std::string_view context);
std::optional<std::string> decrypt(std::string_view key, std::string_view ciphertext, std::string_view context);

}  // namespace glovebox
