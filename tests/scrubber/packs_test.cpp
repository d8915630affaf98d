#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "core/encoding.h"
#include "scrubber/rules/operator_rules.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kCard = "[REDACTED:card-number]";

std::string with_check_digit(const std::string& digits) {
  constexpr std::string_view kDoubled = "0246813579";
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    sum += ((digits.size() - i) % 2 == 1 ? kDoubled[static_cast<std::size_t>(digits[i] - '0')] : digits[i]) - '0';
  }
  return digits + std::to_string((10 - sum % 10) % 10);
}

std::string iban_of(const std::string& country, const std::string& account) {
  std::string digits;
  for (const char c : account + country + "00") digits += std::to_string(c > '9' ? c - 'A' + 10 : c - '0');
  int remainder = 0;
  for (const char c : digits) remainder = (remainder * 10 + c - '0') % 97;
  return fmt::format("{}{:02}{}", country, 98 - remainder, account);
}

std::string in_fours(std::string_view text, const char* separator) {
  std::string out = wrapped(text, 4, separator);
  out.pop_back();
  return out;
}

class Packs : public testing::Test {
 protected:
  [[nodiscard]] std::string scrubbed(std::string_view text) const { return scrubber_.scrub(text).bytes(); }

  Scrubber scrubber_{
      {.fingerprint = to_hex, .rules = or_throw(OperatorRules::load({.packs = {"cards", "ibans", "emails"}}))}};
  Generator generator_;
  std::string card_ = with_check_digit(generator_.text("4{digit:14}"));
  std::string iban_ = iban_of("DE", generator_.text("{digit:18}"));
};

TEST_F(Packs, TheyAreOffUnlessAskedForAndNeverCondemnAnId) {
  for (const std::string& text : {card_, iban_, std::string("ana@example.org")}) {
    EXPECT_EQ(scrub(text), text);
    EXPECT_NE(scrubbed(text), text);
    EXPECT_THAT(scrubbed(to_base64("sent to " + text)), HasSubstr("[REDACTED:"));
    EXPECT_FALSE(scrubber_.holds_provider_secret(text));
  }
}

TEST_F(Packs, CardsOfEachIssuerGoInEachLayoutUnderOneFingerprint) {
  for (const char* pattern : {"4{digit:11}", "4{digit:14}", "4{digit:17}", "55{digit:13}", "2221{digit:11}",
                              "37{digit:12}", "6011{digit:11}", "36{digit:11}", "3530{digit:11}", "62{digit:13}"}) {
    const std::string card = with_check_digit(generator_.text(pattern));
    const Cleaned cleaned =
        scrubber_.clean(fmt::format("a {}, 7 {} ({}).", card, in_fours(card, " "), in_fours(card, "-")));
    EXPECT_EQ(cleaned.text.bytes(), fmt::format("a {0}, 7 {0} ({0}).", kCard));
    EXPECT_THAT(cleaned.secrets, ElementsAre(FieldsAre("card-number", to_hex(card), 3, "")));
  }
  EXPECT_EQ(scrubbed(with_check_digit(generator_.text("34{digit:12}")).insert(10, " ").insert(4, " ")), kCard);
  EXPECT_EQ(scrubbed(in_fours(card_, " ") + " 12/30"), fmt::format("{} 12/30", kCard));
  EXPECT_EQ(scrubbed(fmt::format("1,{0},x {0}.0", card_)), fmt::format("1,{0},x {0}", kCard));
}

TEST_F(Packs, OtherNumbersStay) {
  std::string mistyped = card_;
  mistyped.back() ^= 1;
  for (const std::string& text :
       {mistyped, "0." + card_, card_ + ".5", "x -" + card_, "ab" + card_, card_ + "f", "1" + card_ + "0000",
        wrapped(card_, 2, " "), with_check_digit(generator_.text("17{digit:13}")),
        with_check_digit(generator_.text("55{digit:11}"))}) {
    EXPECT_EQ(scrubbed(text), text);
  }
}

TEST_F(Packs, JsonStaysJsonWhenACardIsANumber) {
  const std::string text = replaced(
      R"({"a": #, "b": [#, 1, #.0], "c": "#", "d": "x: #, [#, #]\n#", "e": "{\"n\": #}", "f": [[1, #]], "g": #})", "#",
      card_);
  const auto document = nlohmann::json::parse(text);
  for (const std::string& layout : {text, document.dump(), document.dump(2)}) {
    const std::string once = scrubbed(layout);
    EXPECT_TRUE(nlohmann::json::accept(once)) << once;
    EXPECT_THAT(once, Not(HasSubstr(card_))) << once;
    EXPECT_EQ(scrubbed(once), once);
    EXPECT_EQ(scrub_in_pieces(layout, {3}, scrubber_), once);
  }
}

TEST_F(Packs, AnIbanNeedsItsCountrysLengthAndItsCheckDigits) {
  for (const std::string& iban :
       {iban_, iban_of("GB", generator_.text("{upper:4}{digit:14}")), iban_of("NO", generator_.text("{digit:11}"))}) {
    const Cleaned cleaned = scrubber_.clean(fmt::format("{} {} EUR {}", iban, in_fours(iban, " "), lower_ascii(iban)));
    EXPECT_EQ(cleaned.text.bytes(), "[REDACTED:iban] [REDACTED:iban] EUR [REDACTED:iban]");
    EXPECT_THAT(cleaned.secrets, ElementsAre(FieldsAre("iban", to_hex(iban), 3, "")));
  }
  std::string mistyped = iban_;
  mistyped.back() ^= 1;
  for (const std::string& text : {mistyped, iban_ + "1", "X" + iban_, iban_of("DE", generator_.text("{digit:17}")),
                                  iban_of("ZZ", generator_.text("{digit:18}"))}) {
    EXPECT_EQ(scrubbed(text), text);
  }
}

TEST_F(Packs, AnAddressGoesWithoutItsSurroundings) {
  for (const char* pattern : {"Ana <(ana.b+tag@mail.example.org)>", "to (a@example.org).", "['(o'neil@example.org)']",
                              "b'(ana@example.org)'", R"("x\n(ana@example.org)\n")", "mailto:(josé@münchen.example)",
                              "?to=(ana@example.org)&x=1", "“(ana@example.org)”"}) {
    const std::string_view text = pattern;
    EXPECT_EQ(
        scrubbed(replaced(replaced(pattern, "(", ""), ")", "")),
        fmt::format("{}[REDACTED:email-address]{}", text.substr(0, text.find('(')), text.substr(text.find(')') + 1)));
  }
}

TEST_F(Packs, WhatOnlyResemblesAnAddressStays) {
  for (const char* text : {"@app.route", "a @ b.T", "left-pad@1.3.0", "logo@2x.png", "git@example.org:a/b.git",
                           "ssh://ana@example.org/", "root@host:~", "@", "a@.org"}) {
    EXPECT_EQ(scrubbed(text), text);
  }
}

TEST_F(Packs, LongRunsOfNearMatchesComeThrough) {
  for (const char* unit : {"1", "1111 ", "DE00 ", "a@", "a.", "@a.1"}) {
    const std::string text = repeated(unit, 200'000);
    EXPECT_TRUE(scrubbed(text) == text) << unit;
  }
}

}  // namespace
}  // namespace glovebox::scrubber
