// Secrets whose values are known. Here they match only whole: a match on a fragment would let a job extend a guess.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/match/catalog.h"

namespace glovebox::scrubber {

inline constexpr std::string_view kOwnSecretRule = "own-secret";
inline constexpr std::string_view kKnownSecretRule = "known-secret";

// Both must outlive whatever is made from them. A match on a value with a name carries the name in place of the value.
struct KnownValue {
  std::string_view name;  // empty for one of the worker's own
  std::string_view value;
};

// Line breaks around a value are not part of it, and an empty value gives no matcher.
Matchers known_value_matchers(std::span<const KnownValue> values);

// Each start of a value that ends in one of its inner newlines. A stream must hold a line that ends so.
std::vector<std::string> unfinished_values(std::span<const KnownValue> values);

// The decoders pass over short runs and binary data, and a known value may be either. So its encodings are looked for
// as they stand: in both cases, or in both alphabets and at each alignment.
std::set<std::string> hex_spellings(std::string_view value);
std::set<std::string> base64_spellings(std::string_view value);

// The value, and what becomes of it when the escapes around it are undone along with any that it seems to hold.
std::set<std::string> plain_spellings(std::string_view value);

}  // namespace glovebox::scrubber
