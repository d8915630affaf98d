// The words of words.txt, and reading them backwards from a value.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace glovebox::scrubber {

// A section of words.txt. A word can be in several.
enum class Sense { kPassword, kCredential, kHook, kWeak, kId, kClient, kPublic, kHarmless, kGeneric, kService };

class Word {
 public:
  // Case and trailing digits do not matter, and `apitoken` counts as `token`.
  explicit Word(std::string_view text);

  [[nodiscard]] bool is(Sense sense) const { return (senses_ >> static_cast<unsigned>(sense) & 1) != 0; }
  [[nodiscard]] bool is_secret() const { return is(Sense::kPassword) || is(Sense::kCredential); }
  [[nodiscard]] bool is_unknown() const { return senses_ == 0; }
  // In lower case. A longer word keeps its end.
  [[nodiscard]] std::string_view text() const { return {letters_.data(), size_}; }

 private:
  friend class WordsBack;
  Word() = default;
  void spell(std::string_view first, std::string_view second);

  std::array<char, 32> letters_{};
  std::size_t size_ = 0;
  unsigned senses_ = 0;
};

// Reads the words of a text from its end.
class WordsBack {
 public:
  explicit WordsBack(std::string_view text) : rest_(text) {}

  // Two pieces that spell a service, as in `NEW_RELIC` or `GitHub`, come as one word.
  std::optional<Word> next();

  // If a random value is next, passes it whole and gives it.
  std::string_view skip_value();

  // What stood between the last word given and the one before it in the reading.
  [[nodiscard]] std::string_view gap() const { return gap_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::string_view gap_;
};

// Whether a value starts as a digest, a public key or a symbol does.
bool starts_as_public(std::string_view value);

}  // namespace glovebox::scrubber
