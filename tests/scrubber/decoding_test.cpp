#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/encoding.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

using testing::HasSubstr;

class Decoding : public testing::Test {
 protected:
  // The fingerprint shows that the whole token was found, and nothing more.
  [[nodiscard]] testing::AssertionResult finds_token(const std::string& text) const {
    const Cleaned cleaned = shared_scrubber().clean(text);
    if (cleaned.secrets.size() == 1 && cleaned.secrets[0].fingerprint == to_hex(token_) &&
        cleaned.secrets[0].count == 1 && scrub(cleaned.text.bytes()) == cleaned.text.bytes()) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << cleaned.text.bytes();
  }

  Generator generator_;
  std::string token_ = generator_.github_token();
  std::string marker_ = kGithubMarker;
};

TEST_F(Decoding, AnEncodedTokenIsReplacedExactly) {
  for (const Encoding& encoding : encodings()) {
    const std::string encoded(trim(encoding.apply(token_)));
    EXPECT_EQ(scrub("a " + encoded + " z"), "a " + marker_ + " z") << encoding.name;
  }
}

TEST_F(Decoding, ATokenIsFoundThroughAnyThreeEncodings) {
  for (const Encoding& first : encodings()) {
    for (const Encoding& second : encodings()) {
      for (const Encoding& third : encodings()) {
        EXPECT_TRUE(finds_token(third.apply(second.apply(first.apply("is " + token_ + ".")))))
            << first.name << ", " << second.name << ", " << third.name;
      }
    }
  }
}

TEST_F(Decoding, Base64LosesOnlyTheDigitsThatCarryTheTokenAtEachAlignment) {
  for (std::size_t lead = 0; lead < 6; ++lead) {
    for (const char* tail : {" and more", "\nand more", "\xff\xfe\x01\x02"}) {
      const std::string digits = to_base64(std::string(lead, '\x81') + token_ + tail);
      const std::size_t end = ((lead + token_.size()) * 4 + 2) / 3;
      EXPECT_EQ(scrub(digits), digits.substr(0, lead * 4 / 3) + marker_ + digits.substr(end));
    }
  }
}

TEST_F(Decoding, Base64AndHexAreFoundAfterOtherDigits) {
  for (const char* lead : {"a", "ab", "abc", "files/v1/"}) {
    EXPECT_TRUE(finds_token(lead + to_base64(token_)));
    EXPECT_TRUE(finds_token(lead + to_hex(token_)));
  }
}

TEST_F(Decoding, ATokenIsFoundAnywhereInAWrappedBinaryFile) {
  for (std::size_t lead = 0; lead < 120; ++lead) {
    const std::string file = generator_.bytes(lead) + '\1' + token_ + '\1' + generator_.bytes(lead % 7 * 9);
    EXPECT_TRUE(finds_token(wrapped(to_base64(file), 64))) << lead;
    EXPECT_TRUE(finds_token(wrapped(to_base64(file), 76, "\\n"))) << lead;
    EXPECT_TRUE(finds_token(wrapped(to_hex(file), 60, "\n  "))) << lead;
  }
}

TEST_F(Decoding, WrappedTextIsFoundAtAnyWidth) {
  for (std::size_t width = 20; width <= 128; ++width) {
    const std::string text = repeated("some text ", 7) + token_ + ".";
    EXPECT_TRUE(finds_token(wrapped(to_base64(text), width))) << width;
    EXPECT_TRUE(finds_token(wrapped(to_hex(text), width))) << width;
  }
}

TEST_F(Decoding, TheLineAfterUnpaddedBase64IsKept) {
  EXPECT_EQ(scrub(to_base64("a " + token_) + "\ndone\n"), "YS" + marker_ + "\ndone\n");
}

TEST_F(Decoding, Utf16IsReadInBothByteOrdersAndInsideOtherEncodings) {
  const std::string wide = utf16("is " + token_ + "\r\n");
  EXPECT_TRUE(finds_token("\xff\xfe" + wide));
  EXPECT_TRUE(finds_token(std::string("\xfe\xff\0", 3) + wide));
  EXPECT_TRUE(finds_token(utf16(to_base64(token_))));
  for (const Encoding& encoding : encodings()) EXPECT_TRUE(finds_token(encoding.apply(wide))) << encoding.name;
}

TEST_F(Decoding, ALoneNulPartsOneVariableFromTheNext) {
  const std::string rest = std::string(1, '\0') + "HOME=/root";
  EXPECT_EQ(scrub("A=" + token_ + rest), "A=" + marker_ + rest);
}

TEST_F(Decoding, AColourCodeBeforeOrInsideATokenHidesNothing) {
  EXPECT_EQ(scrub("\x1b[1;31m" + token_.substr(0, 3) + "\x1b(B\x1b[m\x1b[K" + token_.substr(3)),
            "\x1b[1;31m" + marker_);
  const std::string bounded = generator_.text("dapi{hex:32}");
  EXPECT_EQ(scrub("key\x1b[32m" + bounded + "\x1b[0mnext"), "key\x1b[32m[REDACTED:databricks-token]\x1b[0mnext");
  EXPECT_EQ(scrub("\\u001b[32m" + bounded), "\\u001b[32m[REDACTED:databricks-token]");
}

TEST_F(Decoding, AMalformedMessageKeepsNoToken) {
  const std::string bounded = generator_.text("dapi{hex:32}");
  EXPECT_EQ(scrub(R"({"code": "a\n)" + bounded), R"({"code": "a\n[REDACTED:databricks-token])");
  EXPECT_EQ(scrub(R"({"code": "\u0067)" + token_.substr(1) + "\\u00"), R"({"code": ")" + marker_ + "\\u00");
  const std::string file = json_escaped(to_base64("??? >>>\n" + token_ + "\nmore of the file"));
  const std::string message = R"({"files": [{"encoding": "base64", "content": ")" + file.substr(0, file.size() - 7);
  EXPECT_TRUE(finds_token(message));
  EXPECT_TRUE(finds_token(utf16(message)));
}

TEST_F(Decoding, AKnownValueIsFoundThroughSurrogatePairs) {
  const std::string word = generator_.text("{lower:6}");
  const Scrubber scrubber({.own_secrets = {word + "\xc3\xa4\xe2\x82\xac\xf0\x9f\x94\x91"}});
  for (const char* escapes : {R"(\u00e4\u20ac\ud83d\udd11)", R"(\u00e4\u20ac\U0001f511)"}) {
    EXPECT_EQ(scrubber.scrub(word + escapes + "!").bytes(), "[REDACTED:own-secret]!");
  }
}

TEST_F(Decoding, SerializedJsonLosesNoQuoteOrBackslash) {
  const std::string value = generator_.text("{lower:6}12");
  for (const char* document : {R"({"a":"password=@","b":1})", R"({"a":"password=\"@\"\n"})", R"(["password='@","x'"])",
                               R"({"a":"{\"password\": \"@\"}"})"}) {
    EXPECT_EQ(scrub(replaced(document, "@", value)), replaced(document, "@", "[REDACTED:password]"));
  }
  EXPECT_THAT(scrub(R"({"a":"password=\")" + value + R"(\\","b":"c"})"), HasSubstr(R"(]","b":"c"})"));
  for (const char* document : {R"({"password": 12345678})", R"(["password=",12345678,"a"])"}) {
    EXPECT_EQ(scrub(document), document);
  }
}

}  // namespace
}  // namespace glovebox::scrubber
