#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/encoding.h"
#include "scrubber/rewriter.h"
#include "scrubber/rules/stock.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kMarker = "[REDACTED:known-secret]";

std::string reversed(std::string_view text) { return {text.rbegin(), text.rend()}; }

std::string scrub_given(const std::string& value, std::string_view text) {
  return Scrubber({.known_secrets = {{"MINE", value}}}).given({"MINE"})->scrub(text).bytes();
}

class KnownValues : public testing::Test {
 protected:
  [[nodiscard]] std::string scrubbed(std::string_view text) const { return job_->scrub(text).bytes(); }

  Generator generator_;
  std::string mine_ = generator_.text("{lower:9}!{alnum:30}");
  std::string other_ = generator_.text("{lower:9}!{alnum:30}");
  Scrubber worker_{{.fingerprint = to_hex, .known_secrets = {{"MINE", mine_}, {"OTHER", other_}}}};
  std::shared_ptr<const Scrubber> job_ = worker_.given({"MINE"});
};

TEST_F(KnownValues, EachIsRedactedWholeForEveryJobUnderOneFingerprintInEveryEncoding) {
  for (const Encoding& encoding : encodings()) {
    for (const Scrubber* scrubber : {&std::as_const(worker_), job_.get()}) {
      EXPECT_THAT(scrubber->clean("saw " + encoding.apply(other_)).secrets,
                  ElementsAre(FieldsAre("known-secret", to_hex(other_), 1, "OTHER")))
          << encoding.name;
    }
  }
}

TEST_F(KnownValues, NoPartOfAValueThatWasNotGivenIsRedacted) {
  for (const std::string& text : {other_.substr(1), other_.substr(0, other_.size() - 1), reversed(other_),
                                  wrapped(other_, 20, " "), to_base64(other_.substr(0, 30))}) {
    EXPECT_EQ(scrubbed(text), text);
  }
  EXPECT_EQ(worker_.scrub(mine_.substr(1)).bytes(), mine_.substr(1));
}

TEST_F(KnownValues, EveryFragmentOfTwelveBytesGoesAndShorterOnesStay) {
  for (const std::string& form : {mine_, reversed(mine_)}) {
    for (std::size_t at = 0; at + 12 <= form.size(); ++at) {
      EXPECT_EQ(scrubbed("<" + form.substr(at, 12) + ">"), fmt::format("<{}>", kMarker));
      EXPECT_EQ(scrubbed("<" + form.substr(at, 11) + ">"), "<" + form.substr(at, 11) + ">");
    }
  }
}

TEST_F(KnownValues, EveryShapeGoesInEveryEncodingUnderTheWholeValuesFingerprint) {
  for (const std::string& shape : {mine_.substr(7, 12), mine_.substr(2, 25), reversed(mine_), wrapped(mine_, 5)}) {
    for (const Encoding& encoding : encodings()) {
      EXPECT_THAT(job_->clean(encoding.apply(shape)).secrets,
                  ElementsAre(FieldsAre("known-secret", to_hex(mine_), 1, "MINE")))
          << encoding.name << " of " << shape;
    }
    EXPECT_THAT(scrubbed(utf16(shape)), HasSubstr(kMarker));
  }
}

TEST_F(KnownValues, AnyWhitespaceMayBreakAValueHoweverTheStreamIsSplit) {
  for (const char* gap : {" ", "\n", "\r\n", "\t \v\f\n\n"}) {
    const std::string text = "a\n" + wrapped(mine_, 1, gap) + "z\n";
    for (const std::size_t size : {1U, 7U, 4096U}) {
      EXPECT_EQ(scrub_in_pieces(text, {size}, *job_), fmt::format("a\n{}{}z\n", kMarker, gap));
    }
  }
}

TEST_F(KnownValues, AFragmentAcrossTheEdgeOfAWindowGoes) {
  for (const std::size_t edge : {kWindow - 2 * kOverlap, kWindow - kOverlap, kWindow}) {
    const std::string before = repeated("...\n", edge / 4 - 5);
    EXPECT_TRUE(scrubbed(fmt::format("{0}{1}{0}", before, wrapped(mine_, 3))) ==
                fmt::format("{0}{1}\n{0}", before, kMarker))
        << edge;
  }
}

TEST_F(KnownValues, WithTheReachOfALineAStreamKeepsUp) {
  Scrubber::Stream stream = worker_.given({"MINE"}, Reach::kLine)->stream();
  EXPECT_EQ(stream.write("a " + mine_.substr(3, 20) + "\n").bytes(), fmt::format("a {}\n", kMarker));
}

TEST_F(KnownValues, TheShortestValueGoesReversedAndEncoded) {
  const std::string value = generator_.text("{alnum:8}");
  for (const std::string& text : {reversed(value), to_hex(reversed(value)), wrapped(to_hex(value), 2, " ")}) {
    EXPECT_EQ(trim(scrub_given(value, text)), kMarker);
  }
  EXPECT_EQ(scrub_given(value, value.substr(1)), value.substr(1));
}

TEST_F(KnownValues, AValueGoesReversedByCharacter) {
  EXPECT_EQ(scrub_given("größe-密码-añejo", "ojeña-码密-eßörg"), kMarker);
}

TEST_F(KnownValues, AValuesOwnWhitespaceCountsTowardsAFragmentButIndentationIsNotOne) {
  EXPECT_EQ(scrub_given("we go up to my old mill at six", "(o up to my o)"), fmt::format("({})", kMarker));
  const std::string indented = "a:\n" + repeated(" ", 16) + "b";
  EXPECT_EQ(scrub_given(indented + mine_, indented), indented);
}

TEST_F(KnownValues, TheLongestValueAndOneThatRepeatsItselfGoWhole) {
  const std::string large = generator_.text("{base64:32768}");
  EXPECT_EQ(scrub_given(large, "(" + wrapped(reversed(large), 70) + ")"), fmt::format("({}\n)", kMarker));
  EXPECT_EQ(scrub_given(repeated("xy", 500), repeated("xy", kWindow)), kMarker);
}

TEST_F(KnownValues, AValueInAProvidersFormatKeepsItsName) {
  const std::string token = generator_.github_token();
  EXPECT_THAT(Scrubber({.fingerprint = to_hex, .known_secrets = {{"TOKEN", token}}}).clean(token).secrets,
              ElementsAre(FieldsAre("github-token", to_hex(token), 1, "TOKEN")));
}

TEST_F(KnownValues, OfTwoNamesForOneValueTheGivenOneIsReported) {
  const Scrubber twice({.known_secrets = {{"A", mine_}, {"B", mine_}}});
  EXPECT_THAT(twice.given({"B"})->clean(mine_).secrets, ElementsAre(FieldsAre("known-secret", "", 1, "B")));
}

TEST_F(KnownValues, ValuesThatShareANameAreCountedApart) {
  const std::string first = generator_.text("{lower:9}!{alnum:30}");
  const std::string second = generator_.text("{lower:9}!{alnum:30}");
  const auto job = worker_.given({"MINE"}, {{"OLD", first}, {"OLD", second}});
  EXPECT_THAT(job->clean(fmt::format("{}, {}, {}, {}", second, first, second.substr(20), mine_)).secrets,
              ElementsAre(FieldsAre("known-secret", to_hex(second), 2, "OLD"),
                          FieldsAre("known-secret", to_hex(first), 1, "OLD"),
                          FieldsAre("known-secret", to_hex(mine_), 1, "MINE")));
}

TEST_F(KnownValues, ANameIsReportedAfterAnyNumberOfOtherSecrets) {
  std::string text;
  for (int i = 0; i < 300; ++i) text += generator_.github_token() + "\n";
  EXPECT_THAT(job_->clean(text + mine_).secrets.back(), FieldsAre("known-secret", to_hex(mine_), 1, "MINE"));
}

TEST_F(KnownValues, OneCondemnsAnId) {
  EXPECT_TRUE(worker_.holds_provider_secret("job-" + other_));
  EXPECT_FALSE(worker_.holds_provider_secret("job-" + other_.substr(1)));
}

// Such a job's lines are scanned together, where any other's are scanned one by one.
TEST_F(KnownValues, AJobThatWasGivenOneLosesNoStockRule) {
  for (const Rule& rule : stock_rules()) {
    for (const std::string& pattern : rule.samples) {
      const std::string text = "first line\n\n" + generator_.text(pattern) + "\n\nlast line\n";
      EXPECT_EQ(scrubbed(text), worker_.scrub(text).bytes()) << rule.id;
    }
  }
}

TEST_F(KnownValues, AMarkerSurvivesAValueThatResemblesIt) {
  EXPECT_EQ(scrub_given("my-known-secret-value", kMarker), kMarker);
}

TEST_F(KnownValues, ScrubbersAreKeptForEachSetOfNames) {
  EXPECT_EQ(worker_.given({"MINE"}), job_);
  EXPECT_EQ(worker_.given({}).get(), &worker_);
  EXPECT_THAT(worker_.given({"MINE", "OTHER"})->scrub(other_.substr(1)).bytes(), Not(HasSubstr(other_.substr(20))));
  EXPECT_THROW(std::ignore = worker_.given({"ABSENT"}), Failure);
}

TEST_F(KnownValues, AStreamTellsWhereEachSecretWasEvenOneLongerThanAWindow) {
  const std::string endless = generator_.github_token() + repeated("Az9", kWindow);
  std::vector<Sighting> seen;
  Scrubber::Stream stream = worker_.stream([&](const Sighting& each) { seen.push_back(each); });
  stream.write("a\nb " + mine_ + "\n");
  EXPECT_THAT(seen, ElementsAre(FieldsAre(FieldsAre("known-secret", to_hex(mine_), 1, "MINE"), ByteRange{4, 44}, 2)));
  for (std::size_t at = 0; at < endless.size(); at += 5000) stream.write(endless.substr(at, 5000));
  stream.finish();
  ASSERT_EQ(seen.size(), 2);
  EXPECT_EQ(seen[1].range, (ByteRange{45, 45 + endless.size()}));
}

}  // namespace
}  // namespace glovebox::scrubber
