#include "scrubber/scrubber.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "core/encoding.h"
#include "scrubber/rewriter.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kOwnMarker = "[REDACTED:own-secret]";

class Scrubbing : public testing::Test {
 protected:
  const Scrubber& scrubber_ = shared_scrubber();
  Generator generator_;
  std::string token_ = generator_.github_token();
  std::string marker_ = kGithubMarker;
};
using Streaming = Scrubbing;
using OwnSecrets = Scrubbing;

TEST_F(Scrubbing, CleanBytesComeThroughUnchanged) {
  for (const std::string& text : {std::string(), std::string("a\r\n\n\xff\\"), generator_.bytes(1 << 20)}) {
    const Cleaned cleaned = scrubber_.clean(text);
    EXPECT_TRUE(cleaned.text.bytes() == text);
    EXPECT_THAT(cleaned.secrets, IsEmpty());
  }
}

TEST_F(Scrubbing, EachDistinctSecretIsReportedOnceWithItsCount) {
  const std::string other = generator_.github_token();
  EXPECT_THAT(
      scrubber_.clean(token_ + " " + other + " " + to_base64(token_)).secrets,
      ElementsAre(FieldsAre("github-token", to_hex(token_), 2, ""), FieldsAre("github-token", to_hex(other), 1, "")));
  EXPECT_THAT(Scrubber().clean(token_ + " " + other).secrets,
              ElementsAre(FieldsAre("github-token", "", 1, ""), FieldsAre("github-token", "", 1, "")));
}

TEST_F(Scrubbing, SecretsPastTheLimitAreRedactedAndCountedByRule) {
  std::string text = token_ + "\n";
  for (int i = 1; i < 300; ++i) text += generator_.github_token() + "\n";
  const Cleaned cleaned = scrubber_.clean(text + token_ + generator_.text("\nnpm_{alnum:36}"));
  EXPECT_EQ(cleaned.text.bytes(), repeated(marker_ + "\n", 301) + "[REDACTED:npm-token]");
  ASSERT_EQ(cleaned.secrets.size(), 258U);
  EXPECT_EQ(cleaned.secrets[0].count, 2);
  EXPECT_THAT(cleaned.secrets[256], FieldsAre("github-token", "", 44, ""));
  EXPECT_THAT(cleaned.secrets[257], FieldsAre("npm-token", "", 1, ""));
}

TEST_F(Scrubbing, OverlappingSecretsBecomeOneMarker) {
  EXPECT_EQ(scrub(token_ + generator_.github_token()), marker_);
  const Scrubber scrubber({.own_secrets = {token_.substr(30) + "!tail"}});
  EXPECT_EQ(scrubber.scrub("a " + token_ + "!tail z").bytes(), "a " + marker_ + " z");
}

TEST_F(Scrubbing, ASecretThatOnlyItsNeighboursMarkerExposesGoesToo) {
  EXPECT_EQ(scrub(generator_.text("dapi{hex:32}") + token_), "[REDACTED:databricks-token]" + marker_);
}

TEST_F(Scrubbing, NothingInTheTextSwitchesScanningOff) {
  for (const char* place : {"@ # gitleaks:allow pragma: allowlist secret", "\x89PNG\r\n\x1a\n@", "[REDACTED:@]"}) {
    EXPECT_EQ(scrub(replaced(place, "@", token_)), replaced(place, "@", marker_));
  }
  EXPECT_EQ(scrub(generator_.text("[REDACTED:dapi{hex:32}]")), "[REDACTED:[REDACTED:databricks-token]]");
}

TEST_F(Scrubbing, AFailureWithholdsTheTextAndDoesNotQuoteIt) {
  const Scrubber broken(
      {.fingerprint = [](std::string_view secret) -> std::string { throw Failure(std::string(secret)); }});
  const std::string notice = "[WITHHELD: this text could not be scrubbed]";
  EXPECT_EQ(broken.clean(token_).text.bytes(), notice);
  EXPECT_EQ(broken.clean_value("a", token_).text.bytes(), notice);
  EXPECT_THAT(broken.clean_file(token_), FieldsAre(Scrubbed(), IsEmpty(), "The file could not be scrubbed."));

  Scrubber::Stream stream = broken.stream();
  EXPECT_EQ(stream.write("fine\n").bytes(), "fine\n");
  EXPECT_FALSE(stream.failed());
  EXPECT_EQ(stream.write(token_ + "\n").bytes(), notice);
  EXPECT_TRUE(stream.write("more\n").empty());
  EXPECT_TRUE(stream.finish().empty());
  EXPECT_TRUE(stream.failed());
}

TEST_F(Scrubbing, AValueIsJudgedBesideItsName) {
  const std::string value = generator_.text("{lower:5}\"{lower:5}");
  EXPECT_EQ(scrubber_.clean_value("db_password", value).text.bytes(), "[REDACTED:password]");
  EXPECT_EQ(scrubber_.clean_value("password", "a'\"`" + value).text.bytes(), "[REDACTED:password]");
  EXPECT_EQ(scrubber_.clean_value("trace", "a'\"`" + value).text.bytes(), "a'\"`" + value);
  EXPECT_EQ(scrubber_.clean_value("trace", value).text.bytes(), value);
  EXPECT_EQ(scrubber_.clean_value("note", "is " + token_ + "\n").text.bytes(), "is " + marker_ + "\n");
  EXPECT_EQ(scrubber_.clean_value("password", "").text.bytes(), "");
  const Cleaned named = scrubber_.clean_value(token_, "plain");
  EXPECT_EQ(named.text.bytes(), "plain");
  EXPECT_THAT(named.secrets, IsEmpty());
}

TEST_F(Scrubbing, ATextFileIsRewrittenAndABinaryOneWithASecretIsWithheld) {
  const CleanedFile text = scrubber_.clean_file("caf\xe9," + token_ + "\r\n");
  EXPECT_EQ(text.content.bytes(), "caf\xe9," + marker_ + "\r\n");
  EXPECT_EQ(text.withheld, "");

  const std::string image = "\x89PNG\r\n\x1a\n" + generator_.bytes(500);
  EXPECT_EQ(scrubber_.clean_file(image).content.bytes(), image);
  for (const std::string& content : {image + token_, utf16(token_), "%PDF-1.4 " + token_}) {
    EXPECT_THAT(
        scrubber_.clean_file(content),
        FieldsAre(Scrubbed(), ElementsAre(FieldsAre("github-token", to_hex(token_), 1, "")), HasSubstr("binary")));
  }
}

TEST_F(Scrubbing, AnExcerptThatCutsASecretShowsNoneOfIt) {
  const std::vector<ByteRange> ranges = {{0, 2}, {0, 12}, {10, 20}, {30, 45}, {43, 999}, {5, 5}, {900, 999}};
  std::vector<std::string> parts;
  for (const Scrubbed& part : scrubber_.excerpts("a=(" + token_ + ");b", ranges)) parts.push_back(part.bytes());
  EXPECT_THAT(parts, ElementsAre("a=", "a=(" + marker_, marker_, marker_ + ");", ");b", "", ""));
}

TEST_F(Scrubbing, OnlyAProviderFormatCondemnsAnId) {
  EXPECT_TRUE(scrubber_.holds_provider_secret("job-" + token_));
  EXPECT_TRUE(scrubber_.holds_provider_secret("token:" + token_));
  EXPECT_TRUE(scrubber_.holds_provider_secret(to_hex(token_)));
  EXPECT_FALSE(scrubber_.holds_provider_secret(generator_.text("token:{hex:32}")));
  EXPECT_FALSE(scrubber_.holds_provider_secret("HumanEval/12"));
}

TEST_F(Scrubbing, ManyThreadsShareOneScrubber) {
  std::vector<std::string> outputs(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(outputs.size());
    for (std::string& output : outputs) {
      threads.emplace_back([&] {
        for (int i = 0; i < 200; ++i) output += scrub(token_);
      });
    }
  }
  EXPECT_THAT(outputs, testing::Each(repeated(marker_, 200)));
}

// At this size a quadratic scan would not end, so the test needs no clock.
TEST_F(Scrubbing, HostileRepetitionStillEndsWithTheSecretFound) {
  for (const char* unit : {"-----BEGIN PRIVATE KEY-----\n", "-----END PRIVATE KEY----- ", "password=", "token=(", "eyJ",
                           "://a:", "\\", "%25", "VVVV", "3", "\x1b[", "pwd=a&", "MII/", "[REDACTED:", "bearer "}) {
    const std::string text = repeated(unit, (1 << 20) / std::string_view(unit).size());
    EXPECT_TRUE(scrub(text + " and " + token_).ends_with(" and " + marker_)) << unit;
  }
}

TEST_F(Streaming, ASecretSplitAcrossWritesIsFound) {
  const std::string text = "a " + token_ + " z\n";
  for (std::size_t cut = 1; cut < text.size(); ++cut) {
    EXPECT_EQ(scrub_in_pieces(text, {cut, text.size()}), "a " + marker_ + " z\n");
  }
}

TEST_F(Streaming, ACompleteLineIsReleasedAtOnce) {
  Scrubber::Stream stream = scrubber_.stream();
  for (const char* pattern : {"", "started", "{hex:40}", "sha256 {hex:64}", "{base64:43}=", "/usr/lib/{lower:30}"}) {
    const std::string line = generator_.text(pattern) + "\n";
    EXPECT_EQ(stream.write(line).bytes(), line);
  }
  const std::string rule = std::string(76, '-') + "\n";
  EXPECT_EQ(stream.write(rule).bytes(), rule);
  EXPECT_EQ(stream.write(token_ + "\nhalf").bytes(), marker_ + "\n");
  EXPECT_THAT(stream.secrets(), ElementsAre(FieldsAre("github-token", to_hex(token_), 1, "")));
  EXPECT_EQ(stream.finish().bytes(), "half");
}

TEST_F(Streaming, AKeyIsHeldUntilItsEndAndNoLonger) {
  Scrubber::Stream stream = scrubber_.stream();
  EXPECT_TRUE(stream.write(armoured("PRIVATE KEY", generator_.text("{base64:64}\n{base64:64}\n"))).empty());
  EXPECT_EQ(stream.write("\n").bytes(), std::string(kKeyMarker) + "\n");
  const std::string no_key = "-----BEGIN PRIVATE KEY-----\n" + repeated("a log line\n", 8);
  EXPECT_EQ(stream.write(no_key).bytes(), no_key);
}

TEST_F(Streaming, NoMoreThanAWindowIsEverHeld) {
  for (const std::string& unit : {std::string("word "), generator_.text("{base64:76}\n")}) {
    Scrubber::Stream stream = scrubber_.stream();
    const std::string piece = repeated(unit, 1000);
    std::size_t held = 0;
    for (std::size_t sent = 0; sent < 4 * kWindow; sent += piece.size()) {
      held += piece.size() - stream.write(piece).size();
      ASSERT_LE(held, kWindow);
    }
  }
}

TEST_F(Streaming, ASecretOnTheEdgeOfAWindowIsFoundOnce) {
  for (const std::size_t edge : {kWindow - 2 * kOverlap, kWindow - kOverlap, kWindow, 2 * kWindow - 3 * kOverlap}) {
    for (const std::size_t before : {0, 1, 20, 39, 40, 41}) {
      const std::string lead(edge - before, '.');
      const std::string tail(kWindow, '.');
      const std::string text = fmt::format("{}{}{}", lead, token_, tail);
      const Cleaned cleaned = scrubber_.clean(text);
      EXPECT_TRUE(cleaned.text.bytes() == fmt::format("{}{}{}", lead, marker_, tail)) << edge << " " << before;
      EXPECT_THAT(cleaned.secrets, ElementsAre(FieldsAre("github-token", to_hex(token_), 1, "")));
      EXPECT_TRUE(scrub_in_pieces(text, {4093, 1, 70'001}) == cleaned.text.bytes());
    }
  }
}

TEST_F(Streaming, ASecretLongerThanAWindowGoesWhole) {
  EXPECT_EQ(scrub("a " + token_ + repeated("Ab1", kWindow) + " z").substr(0, 100), "a " + marker_ + " z");
}

TEST_F(Streaming, OutputThatIsCutAfterScrubbingShowsNoPartOfASecret) {
  Scrubber::Stream stream = scrubber_.stream();
  Excerpt kept(200);
  for (int i = 0; i < 50; ++i) kept.append(stream.write(token_ + " "));
  kept.append(stream.finish());
  EXPECT_THAT(kept.text(200).bytes(), HasSubstr(marker_));
  EXPECT_THAT(kept.text(200).bytes(), Not(HasSubstr(token_.substr(0, 6))));
}

TEST_F(OwnSecrets, GoWhateverTheirShapeOrEncoding) {
  for (const std::string& value : {generator_.text("{lower:8}"), generator_.text("{lower:4}%41\"\\n{lower:4}"),
                                   generator_.text("{alnum:300}"), generator_.text("{lower:3}\n\n{lower:5}")}) {
    const Scrubber scrubber({.own_secrets = {"", value}});
    EXPECT_EQ(scrub_in_pieces("x" + value + "x\n", {1}, scrubber), std::string("x") + kOwnMarker + "x\n");
    for (const Encoding& encoding : encodings()) {
      for (const char* lead : {"", "a", "ab"}) {
        EXPECT_THAT(scrubber.scrub(encoding.apply(lead + value)).bytes(), HasSubstr(kOwnMarker)) << encoding.name;
      }
    }
  }
}

TEST_F(OwnSecrets, ABinaryKeyGoesRawOrEncoded) {
  const std::string key = generator_.bytes(32);
  const Scrubber scrubber({.own_secrets = {key}});
  for (const std::string& text : {key, to_hex(key), to_base64(key)}) {
    EXPECT_EQ(scrubber.scrub(text).bytes(), kOwnMarker);
  }
}

TEST_F(OwnSecrets, AFragmentIsNotMatchedSoAGuessLearnsNothing) {
  const std::string value = generator_.text("{alnum:48}");
  const Scrubber scrubber({.own_secrets = {value}});
  for (const std::string& guess : {value.substr(0, 47), value.substr(1), to_base64(value.substr(0, 47))}) {
    EXPECT_EQ(scrubber.scrub(guess).bytes(), guess);
  }
}

TEST_F(OwnSecrets, OneThatIsPartOfAMarkerLeavesTheMarkerAlone) {
  EXPECT_EQ(Scrubber({.own_secrets = {"REDACTED"}}).scrub(marker_ + " REDACTED").bytes(), marker_ + " " + kOwnMarker);
}

}  // namespace
}  // namespace glovebox::scrubber
