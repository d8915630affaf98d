#include "scrubber/detect/armour.h"

#include "scrubber/characters.h"

namespace glovebox::scrubber {

std::optional<Armour> armour_around(std::string_view text, std::size_t phrase) {
  constexpr std::size_t kLongestLabel = 40;
  constexpr std::size_t kDashes = 5;
  const std::string_view head = last_bytes(text.substr(0, phrase), kLongestLabel);
  std::size_t label = skip_back(head, head.size(), [](char c) { return is_upper(c) || is_digit(c) || c == ' '; });
  const bool begins = contains(head.substr(label), "BEGIN ");
  if (!begins && !contains(head.substr(label), "END ")) return std::nullopt;
  if (peek(head, label - 1) != '-') return std::nullopt;
  for (std::size_t i = 0; i < kDashes && peek(head, label - 1) == '-'; ++i) --label;

  std::size_t end = phrase + kArmourPhrase.size();
  if (text.substr(end).starts_with(" BLOCK")) end += std::string_view(" BLOCK").size();
  if (text.substr(end).starts_with(" -")) ++end;
  for (std::size_t i = 0; i < kDashes && peek(text, end) == '-'; ++i) ++end;
  return Armour{{phrase - head.size() + label, end}, begins};
}

std::optional<Armour> first_armour(std::string_view text, ByteRange within) {
  const std::string_view searched = text.substr(0, within.end);
  for (std::size_t at = searched.find(kArmourPhrase, within.begin); at != kNowhere;
       at = searched.find(kArmourPhrase, at + 1)) {
    if (const auto armour = armour_around(text, at)) return armour;
  }
  return std::nullopt;
}

}  // namespace glovebox::scrubber
