// The nearest word that says anything decides. So whatever lies further back can be redacted without changing a
// verdict.
#include "scrubber/detect/context.h"

#include <algorithm>
#include <optional>

#include "scrubber/characters.h"
#include "scrubber/detect/vocabulary.h"
#include "scrubber/match/matcher.h"

namespace glovebox::scrubber {
namespace {

constexpr int kMostWords = 14;

bool has_any(std::string_view text, std::string_view set) {
  return std::ranges::any_of(text, [&](char c) { return is_one_of(c, set); });
}

// Whether two words with this between them are parts of one name.
bool joins_a_name(std::string_view gap) {
  return gap.size() <= 4 && std::ranges::all_of(gap, [](char c) { return is_one_of(c, "_-.[]\"'"); });
}

bool is_uuid(std::string_view value) {
  return value.size() == 36 && value[8] == '-' && value[13] == '-' && value[18] == '-' && value[23] == '-';
}

bool is_hex_of_size(std::string_view value, std::size_t one, std::size_t other) {
  return (value.size() == one || value.size() == other) && std::ranges::all_of(value, is_hex);
}

// Reads back from one value.
class Reader {
 public:
  Reader(std::string_view before, std::string_view value, bool alone)
      : words_(before), value_(value), alone_(alone), quoted_(is_quote(peek(before, before.size() - 1))) {}

  Verdict read() {
    for (int count = 0; count < kMostWords; ++count) {
      if (const std::string_view other = words_.skip_value(); !other.empty()) {
        // An AWS key's id is printed just before its secret.
        if (value_.size() == 40 && (other.starts_with("AKIA") || other.starts_with("ASIA")))
          return Verdict::kCredential;
        if (!cross(words_.gap(), count == 0) || !quoted_ || ++unknown_ > 2) break;
        continue;
      }
      const std::optional<Word> word = words_.next();
      if (!word || !cross(words_.gap(), count == 0)) break;
      if (words_.rest().ends_with("</")) continue;
      if (!assigned_ && !quoted_ && words_.rest().ends_with('/')) break;  // a file's name, in a list of digests
      if (const auto verdict = weigh(*word)) return *verdict;
    }
    return Verdict::kNothing;
  }

 private:
  // Whether the words on the far side of `gap` still speak of the value.
  bool cross(std::string_view gap, bool first) {
    if (first) {
      assigned_ = has_any(gap, "=:>") && !has_any(gap, ",;(");
      in_row_ = has_any(gap, ",;") && !quoted_;
      if (in_row_) patience_ = 0;
      if (in_row_ && has_any(gap, " ")) return false;  // the next argument of a call
    }
    if (contains(gap, "\n")) {
      // The line before names the value only if its own does not.
      if (++lines_ > 2 || unknown_ > 0 || (first ? !alone_ || has_any(gap, ",;.") : !assigned_)) return false;
      patience_ = first ? 0 : 1;
      in_name_ = true;
      return true;
    }
    if (first || joins_a_name(gap) || (gap == " " && assigned_ && in_name_)) return true;
    in_name_ = false;
    if (unknown_ == 0) return true;
    return !assigned_ && (quoted_ ? !has_any(gap, ";") : !has_any(gap, "=,;"));
  }

  std::optional<Verdict> weigh(const Word& word) {
    if (word.is_secret()) return credential(word);
    if (word.is(Sense::kService)) return service();
    if (word.is(Sense::kId)) return word.is(Sense::kClient) ? service_before() : id();
    if (word.text() == "hash" || word.text() == "digest")
      return follows(Sense::kPassword) ? Verdict::kCredential : Verdict::kNothing;
    if (word.is(Sense::kGeneric)) return std::nullopt;
    if (word.is(Sense::kHarmless) || word.is(Sense::kPublic)) return Verdict::kNothing;
    if (word.is(Sense::kWeak) || word.is(Sense::kHook)) {
      if (follows(Sense::kPublic)) return Verdict::kNothing;
      if (follows(Sense::kService)) return Verdict::kService;
      return assigned_ && unknown_ == 0 && !is_uuid(value_) ? std::optional(Verdict::kCredential) : std::nullopt;
    }
    if (word.is(Sense::kClient)) return std::nullopt;
    const int patience = patience_ >= 0 ? patience_ : quoted_ || assigned_ ? 4 : 1;
    return ++unknown_ > patience ? std::optional(Verdict::kNothing) : std::nullopt;
  }

  // The word before, if it belongs to the same name or phrase.
  [[nodiscard]] std::optional<Word> qualifier() const {
    WordsBack ahead = words_;
    std::optional<Word> word = ahead.next();
    return ahead.gap().size() <= 1 && !has_any(ahead.gap(), "\n,;=:(") ? word : std::nullopt;
  }

  [[nodiscard]] bool follows(Sense sense) const {
    const auto word = qualifier();
    return word && word->is(sense);
  }

  [[nodiscard]] Verdict credential(const Word& word) const {
    if (word.is(Sense::kPassword))
      return word.text() == "pass" && !assigned_ ? Verdict::kNothing : Verdict::kCredential;
    if (word.text() != "secret" && (follows(Sense::kPublic) || words_.rest().ends_with("ublicKey")))
      return Verdict::kNothing;
    // OpenPGP's tools print their public key ids so.
    if (word.text() == "key" && !assigned_ && !quoted_ && is_hex_of_size(value_, 16, 40) &&
        std::ranges::none_of(value_, is_lower)) {
      return Verdict::kNothing;
    }
    return Verdict::kCredential;
  }

  // In running text and in tables, a company's name stands beside commits and record ids as well.
  [[nodiscard]] Verdict service() const {
    if (assigned_ || quoted_) return Verdict::kService;
    const bool ordinary = in_row_ || unknown_ > 0 || lines_ > 0 || is_uuid(value_) || is_hex_of_size(value_, 40, 64);
    return ordinary ? Verdict::kNothing : Verdict::kService;
  }

  Verdict id() {
    const auto owner = qualifier();
    if (!owner) return Verdict::kNothing;
    if (owner->text() == "secret") return Verdict::kCredential;
    if (owner->text() == "session") return is_uuid(value_) ? Verdict::kNothing : Verdict::kCredential;
    if (!owner->is(Sense::kClient) && !owner->is(Sense::kWeak) && !owner->is_secret()) return Verdict::kNothing;
    return service_before();
  }

  Verdict service_before() {
    while (const auto word = words_.next()) {
      if (has_any(words_.gap(), "\n,;")) break;
      if (word->is(Sense::kService)) return Verdict::kService;
    }
    return Verdict::kNothing;
  }

  WordsBack words_;
  std::string_view value_;
  bool alone_;
  bool quoted_;
  bool assigned_ = false;  // the value is given to a name, and not one item among others
  bool in_row_ = false;
  bool in_name_ = true;
  int lines_ = 0;
  int unknown_ = 0;    // words passed that could mean anything
  int patience_ = -1;  // how many of them may be passed, where that is fewer than usual
};

}  // namespace

std::string look_behind(std::string_view earlier, std::string_view text, std::size_t at) {
  std::string before;
  before.reserve(kLookBehind);
  before += last_bytes(earlier, kLookBehind - std::min(at, kLookBehind));
  before += last_bytes(text.substr(0, at), kLookBehind);
  if (contains(before, kMarkerStart)) before.erase(0, before.find(']', before.rfind(kMarkerStart)));
  return before;
}

Verdict judge_context(std::string_view before, std::string_view value, bool alone) {
  return Reader(before, value, alone).read();
}

bool is_secret_in_path(std::string_view before) {
  WordsBack words(before);
  for (int unknown = 0; const auto word = words.next();) {
    if (word->is(Sense::kHook)) return true;
    if (word->is_secret() && unknown == 0) return word->text() != "auth" && word->text() != "oauth";
    if (word->is(Sense::kHarmless)) break;
    unknown += word->is(Sense::kGeneric) ? 0 : 1;
  }
  return false;
}

bool is_secret_prefix(std::string_view prefix) {
  WordsBack words(prefix);
  bool secret = false;
  while (const auto word = words.next()) {
    if (word->is(Sense::kPublic) || word->is(Sense::kId) || word->text() == "pk") return false;
    secret = secret || word->is_secret() || word->text() == "live" || word->text() == "api";
  }
  return secret;
}

}  // namespace glovebox::scrubber
