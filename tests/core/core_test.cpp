#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/clock.h"
#include "core/crypto.h"
#include "core/encoding.h"
#include "core/files.h"
#include "core/keyring.h"
#include "core/log.h"
#include "core/text.h"

namespace glovebox {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

static_assert(!std::is_constructible_v<Scrubbed, std::string>, "only the scrubber makes Scrubbed");
static_assert(!std::is_constructible_v<LogField, Literal, std::string>, "the logger takes no raw text");

TEST(Encoding, Base64RoundTripsEveryLengthAndTakesEachSpelling) {
  for (std::size_t size = 0; size < 8; ++size) {
    const std::string bytes = "\0\xfb\xff\0a\0\0\0"s.substr(0, size);
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  }
  EXPECT_EQ(from_base64("-_8"), "\xfb\xff");
  EXPECT_EQ(from_base64("+/\r\n8="), "\xfb\xff");
  for (const char* bad : {"a", "ab=c", "ab!d", "YQ==YQ=="}) EXPECT_EQ(from_base64(bad), std::nullopt) << bad;
}

TEST(Encoding, HexRefusesWhatIsNotHex) {
  EXPECT_EQ(from_hex("00fF"), "\0\xff"s);
  EXPECT_EQ(from_hex("0"), std::nullopt);
  EXPECT_EQ(from_hex("0g"), std::nullopt);
}

TEST(Text, RepairReplacesEachBadByteAndKeepsTheRest) {
  EXPECT_EQ(repair_utf8("é😀\xff"), "é😀\uFFFD");
  for (const char* bad : {"\xc0\x80", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    EXPECT_FALSE(is_utf8(bad));
    EXPECT_TRUE(is_utf8(repair_utf8(bad)));
  }
}

TEST(Text, CutsFallBetweenCharacters) {
  EXPECT_EQ(utf8_head("a😀b", 4), "a");
  EXPECT_EQ(utf8_tail("a😀b", 4), "b");
}

TEST(Text, NothingThatCommandsATerminalSurvives) {
  EXPECT_EQ(for_terminal("\x1b[2J\r\xc2\x9b\xff\n", true), "\\u001b[2J\\u000d\\u009b\\xff\n");
  EXPECT_EQ(for_terminal("a\nb", false), "a\\nb");
}

TEST(Clock, PrintsMicrosecondsInUtc) { EXPECT_EQ(rfc3339(1'709'251'199'000'007), "2024-02-29T23:59:59.000007Z"); }

TEST(Crypto, HashesThePartsAsOneMessage) {
  EXPECT_EQ(to_hex(sha256({"a", "bc"})), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Crypto, AnyChangeToACiphertextOrItsContextIsRefused) {
  const std::string key = random_bytes(kKeyBytes);
  const std::string sealed = encrypt(key, "text", "here");
  EXPECT_EQ(decrypt(key, sealed, "here"), "text");
  EXPECT_EQ(decrypt(key, encrypt(key, "", ""), ""), "");
  EXPECT_NE(encrypt(key, "text", "here"), sealed);
  EXPECT_EQ(decrypt(key, sealed, "there"), std::nullopt);
  for (std::size_t i = 0; i < sealed.size(); ++i) {
    std::string changed = sealed;
    changed[i] ^= 1;
    EXPECT_EQ(decrypt(key, changed, "here"), std::nullopt);
    EXPECT_EQ(decrypt(key, sealed.substr(0, i), "here"), std::nullopt);
  }
}

class KeyRingTest : public testing::Test {
 protected:
  KeyRingTest() { std::filesystem::create_directory(folder_); }
  ~KeyRingTest() override { std::filesystem::remove_all(folder_); }

  KeyRing make(const char* name) {
    EXPECT_TRUE(KeyRing::create(folder_ / name));
    return or_throw(KeyRing::load(folder_ / name));
  }

  std::filesystem::path folder_ = testing::TempDir() + to_hex(random_bytes(8));
};

TEST_F(KeyRingTest, TagsAndCiphertextsBelongToTheirRingAndPurpose) {
  const KeyRing ring = make("a");
  const KeyRing other = make("b");
  const std::string tag = ring.tag(Purpose::kDigest, "text");
  EXPECT_TRUE(ring.matches(tag, "text"));
  EXPECT_FALSE(ring.matches(tag, "other"));
  EXPECT_FALSE(other.matches(tag, "text"));
  EXPECT_NE(ring.tag(Purpose::kFingerprint, "text"), tag);
  EXPECT_EQ(ring.open(ring.seal("text", "row"), "row"), "text");
  EXPECT_EQ(other.open(ring.seal("text", "row"), "row"), std::nullopt);
}

TEST_F(KeyRingTest, ARetiredKeyStillReads) {
  const KeyRing old = make("ring");
  old.rotated({Purpose::kSeal, Purpose::kDigest, Purpose::kSign}).replace(folder_ / "ring");
  const KeyRing ring = or_throw(KeyRing::load(folder_ / "ring"));
  const PublicKeys trusted = or_throw(PublicKeys::parse("# ours\r\n" + ring.public_keys().spelled()));
  EXPECT_EQ(trusted.check("text", old.sign("text")), Signed::kWell);
  EXPECT_EQ(trusted.check("other", old.sign("text")), Signed::kBadly);
  EXPECT_EQ(old.public_keys().check("text", ring.sign("text")), Signed::kByUnknownKey);
  EXPECT_EQ(ring.open(old.seal("text", ""), ""), "text");
  EXPECT_TRUE(ring.matches(old.tag(Purpose::kDigest, "text"), "text"));
  EXPECT_NE(ring.tag(Purpose::kDigest, "text"), old.tag(Purpose::kDigest, "text"));
}

TEST_F(KeyRingTest, ADamagedRingIsRefusedWithoutQuotingIt) {
  const std::string secret = make("a").spelled_secrets().front();
  std::string text = or_throw(read_file(folder_ / "a"));
  replace_file(folder_ / "cut", text.substr(0, text.find(secret) + 30), 0600);
  replace_file(folder_ / "changed", text.replace(text.find(secret), secret.size(), to_base64(random_bytes(32))), 0600);

  EXPECT_THAT(KeyRing::load(folder_ / "cut").error().message, testing::Not(HasSubstr(secret.substr(0, 8))));
  EXPECT_THAT(KeyRing::load(folder_ / "changed").error().message, HasSubstr("does not match its id"));
}

}  // namespace
}  // namespace glovebox
