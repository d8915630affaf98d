// What the words before a generated value say that it is.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace glovebox::scrubber {

// How far back words are read, across lines too.
inline constexpr std::size_t kLookBehind = 256;

// The text before `at` that may be read, where `earlier` is what came before `text`. It starts after the last marker,
// since redacting must not bring a word within reach that was not.
std::string look_behind(std::string_view earlier, std::string_view text, std::size_t at);

enum class Verdict { kNothing, kCredential, kService };

// `before` ends where `value` starts. With `alone`, nothing but punctuation follows the value on its line.
Verdict judge_context(std::string_view before, std::string_view value, bool alone);

// Of a value that is one part of a URL's path. `before` is the URL up to it.
bool is_secret_in_path(std::string_view before);

// Of the words with which a value itself starts, as in `acme_secret_...`.
bool is_secret_prefix(std::string_view prefix);

}  // namespace glovebox::scrubber
