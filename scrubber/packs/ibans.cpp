// International bank account numbers: a country, its length, and a remainder of 1 modulo 97.
#include <optional>

#include "scrubber/characters.h"
#include "scrubber/packs/packs.h"

namespace glovebox::scrubber {
namespace {

constexpr std::size_t kGroup = 4;

// Each country, and then the length of its numbers.
constexpr std::string_view kLengths =
    "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28 EE20 EG29 "
    "ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 "
    "LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 "
    "PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 "
    "YE30";

constexpr char capital(char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; }

// The country and the check digits count last.
bool passes_check(std::string_view iban) {
  int remainder = 0;
  for (std::size_t i = 0; i < iban.size(); ++i) {
    const char c = iban[(i + kGroup) % iban.size()];
    remainder = (is_digit(c) ? remainder * 10 + (c - '0') : remainder * 100 + (c - 'A' + 10)) % 97;
  }
  return remainder == 1;
}

std::optional<Match> iban_from(std::string_view text, std::size_t begin) {
  std::string iban = {capital(text[begin]), capital(text[begin + 1])};
  const std::size_t entry = kLengths.find(iban);
  if (entry == kNowhere) return std::nullopt;
  const auto length = std::stoul(std::string(kLengths.substr(entry + 2, 2)));
  std::size_t at = begin + 2;
  while (iban.size() < length) {
    if (iban.size() >= kGroup && is_one_of(peek(text, at), " -")) ++at;
    if (!is_alnum(peek(text, at))) return std::nullopt;
    iban += capital(text[at++]);
  }
  if (is_alnum(peek(text, at)) || !passes_check(iban)) return std::nullopt;
  return Match{{begin, at}, std::move(iban)};
}

}  // namespace

void find_ibans(std::string_view text, std::vector<Match>& matches) {
  for (std::size_t at = 0; at + kGroup < text.size(); ++at) {
    if (!is_digit(text[at + 2]) || !is_letter(text[at + 1]) || !is_letter(text[at]) || !is_digit(text[at + 3]))
      continue;
    if (is_alnum(peek(text, at - 1))) continue;
    if (auto iban = iban_from(text, at)) matches.push_back(std::move(*iban));
  }
}

}  // namespace glovebox::scrubber
