#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/encoding.h"
#include "scrubber/rules/stock.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

using testing::HasSubstr;

constexpr int kRounds = 25;

TEST(StockRules, EverySampleIsReplacedWholeByItsRulesMarker) {
  for (const Rule& rule : stock_rules()) {
    Generator generator;
    for (const std::string& pattern : rule.samples) {
      for (int round = 0; round < kRounds; ++round) {
        const Sample sample = generator.sample(pattern);
        const std::string expected = "saw " + sample.before + "[REDACTED:" + rule.id + "]" + sample.after + " today\n";
        EXPECT_EQ(scrub("saw " + sample.text() + " today\n"), expected) << sample.text();
        EXPECT_EQ(scrub(expected), expected);
      }
    }
  }
}

TEST(StockRules, EverySampleIsFoundInEveryEncoding) {
  for (const Rule& rule : stock_rules()) {
    Generator generator;
    for (const std::string& pattern : rule.samples) {
      const std::string text = generator.text(pattern);
      for (const Encoding& encoding : encodings()) {
        EXPECT_THAT(scrub(encoding.apply(text)), HasSubstr("[REDACTED:" + rule.id + "]")) << encoding.name;
      }
    }
  }
}

TEST(StockRules, NoNearMissIsTouched) {
  for (const Rule& rule : stock_rules()) {
    Generator generator;
    for (const std::string& pattern : rule.near_misses) {
      for (int round = 0; round < kRounds; ++round) {
        const std::string text = generator.text(pattern);
        EXPECT_EQ(scrub(text), text) << rule.id;
      }
    }
  }
}

TEST(StockRules, KeywordsAreNotCompiledAtStart) { EXPECT_TRUE(stock_catalog().index().was_precompiled()); }

TEST(KeywordIndex, CompilesAfreshWhenTheSerializedOneDoesNotFit) {
  const std::vector<Keyword> keywords = {{"a.b", true}};
  const std::string good = KeywordIndex(keywords).serialize();
  std::string other_version = good;
  other_version[good.find(':') + 6] ^= 1;
  for (const std::string& serialized : {good, other_version, "f" + good, good.substr(0, 40)}) {
    const KeywordIndex index(keywords, serialized);
    EXPECT_EQ(index.was_precompiled(), serialized == good);
    const auto hits = KeywordSearch(index).hits("axb A.B");
    ASSERT_EQ(hits.size(), 1U);
    EXPECT_EQ(hits[0].end, 7U);
  }
}

constexpr const char* kRule = R"toml(
[[rule]]
id = 'acme'
description = 'Acme key'
keywords = ['acme_']
pattern = 'acme_[0-9]+'
samples = ['acme_{digit:9}']
near_misses = ['acme_']
)toml";

std::string refusal(const std::string& toml) {
  std::vector<Rule> rules;
  const auto parsed = parse_rules(toml, "a.toml", rules);
  return parsed ? "" : parsed.error().message;
}

TEST(RuleFile, ABadRuleIsRefusedByFileLineAndName) {
  const auto with = [](const char* from, const char* to) { return refusal(replaced(kRule, from, to)); };
  EXPECT_EQ(refusal(kRule), "");
  EXPECT_THAT(with("[0-9]+", "[0-9"), HasSubstr("a.toml:2: rule `acme`: the pattern does not compile"));
  EXPECT_THAT(with("[0-9]+", "(a)(b)"), HasSubstr("one capturing group"));
  EXPECT_THAT(with("acme_[0-9]+", "a*"), HasSubstr("matches empty text"));
  EXPECT_THAT(with("keywords", "keyword"), HasSubstr("`keyword` is unknown"));
  EXPECT_THAT(with("keywords = ['acme_']", "keywords = ['a']"), HasSubstr("needs keywords"));
  EXPECT_THAT(with("pattern", "detector"), HasSubstr("no detector named"));
  EXPECT_THAT(with("'acme'", "'Ac me'"), HasSubstr("the id must be"));
  EXPECT_THAT(with("samples =", "# samples ="), HasSubstr("samples"));
  EXPECT_THAT(with("id =", "id"), HasSubstr("a.toml:3:"));
  EXPECT_THAT(refusal(repeated(kRule, 2)), HasSubstr("a.toml:10: rule `acme`: another rule has this id"));
}

TEST(RuleFile, DamagedPackedRulesAreRefused) {
  const std::string packed = pack_rules(stock_rules());
  EXPECT_EQ(pack_rules(unpack_rules(packed)), packed);
  EXPECT_THROW(unpack_rules(packed.substr(0, packed.size() - 1)), Failure);
}

TEST(Context, TheValueGoesAndItsNameStays) {
  Generator generator;
  for (const char* pattern : {
           "password=<<{lower:6}2>>",
           "export DB_PASSWORD=<<{lower:11}>>",
           "PGPASSWORD=<<{lower:4}secret>> psql",
           "mysql --password=<<{lower:9}>> -h db",
           "  password: <<{lower:6}42>>",
           "connect(user='a', password='<<{lower:8}>>')",
           "config['password'] = b'<<{lower:8}>>'",
           R"("password": "<<{lower:4}\"{lower:4}\\>>", "a": 1)",
           "passphrase = \"<<{lower:5} {lower:5} {lower:5}>>\"",
           "'password' => '<<{alnum:12}>>',",
           "password = '<<{lower:9}>>'",
           "    password = '<<{lower:6}2>>'",
           "password := `<<{alnum:12}>>`",
           "user=a&password=<<{alnum:12}>>&next=home",
           "password=<<{lower:4}&{lower:3};9!>>",
           "login failed (password=<<{lower:6}99>>).",
           "\"password\": \"<<{alnum:12}>>",
       }) {
    const Sample sample = generator.sample(pattern);
    EXPECT_EQ(scrub(sample.text()), sample.before + "[REDACTED:password]" + sample.after);
  }
}

TEST(Context, AValueThatRunsIntoTheNextNameHidesNothing) {
  Generator generator;
  EXPECT_EQ(scrub(generator.text("pwd={lower:6}1|password='{alnum:12}'")),
            "pwd=[REDACTED:password]'[REDACTED:password]'");
}

TEST(Context, AProviderFormatNamesTheMarkerWhereverItStands) {
  const std::string token = Generator().github_token();
  for (const char* place : {"token=@@", "password: '@@'", "Authorization: Bearer @@", "https://git:@@@github.com/a",
                            "https://@@@github.com/a", "x@@"}) {
    const std::string expected = replaced(place, "@@", kGithubMarker);
    EXPECT_EQ(scrub(replaced(place, "@@", token)), expected);
    EXPECT_EQ(scrub(expected), expected);
  }
}

TEST(LookAlikes, HashesIdentifiersAndPublicKeysAreLeftAlone) {
  Generator generator;
  for (const char* pattern : {
           "commit {hex:40}",
           "{hex:8}-{hex:4}-4{hex:3}-a{hex:3}-{hex:12}",
           "\"integrity\": \"sha512-{base64:86}==\"",
           "    --hash=sha256:{hex:64}",
           "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{base64:48} me@host",
           "public_key: {base64:43}=",
           "-----BEGIN CERTIFICATE-----\nMIIDdzCCAl+gAwIBAgIE{base64:44}\n{base64:64}\n-----END CERTIFICATE-----",
           "data:image/png;base64,{base64:4000}",
       }) {
    const std::string text = generator.text(pattern);
    EXPECT_EQ(scrub(text), text);
  }
}

TEST(LookAlikes, PlaceholdersAndCodeAreLeftAlone) {
  for (const char* text : {
           "password=${DB_PASSWORD}",
           "password=$DB_PASSWORD",
           "api_key: <your-key>",
           "api_key = 'YOUR_API_KEY_HERE'",
           "password: '{{ vault_db }}'",
           "password=********",
           "f'postgresql://{user}:{phrase}@{host}/db'",
           "'postgresql://%s:%s@%s' % parts",
           "postgresql://user:password@localhost/db",
           "headers = {'Authorization': f'Bearer {value}'}",
           "self.password = password",
           "login(password=args.phrase, secret=settings.VALUE)",
           "login(password=entered)",
           "password = input('Password: ')",
           "print(\"password: \" + entered + \"!\")",
           "if password == 'compared':",
           "def login(password: Optional[str] = None):",
           "{\"password\": \"Enter your password\"}",
           "PASSWORD_FILE=/run/secrets/db password_length=123456",
           "private_key: /etc/ssl/server.pem",
           "next_token = tokens[i + 1]",
           "    hashed_password = base64.b64decode(stored)",
           "def sign(private_key: ed25519.Ed25519PrivateKey, data):",
           "    password = 'consistent'",
           "    password = 'password123'",
       }) {
    EXPECT_EQ(scrub(text), text);
  }
}

class PrivateKey : public testing::Test {
 protected:
  // Fails if any part of the body is left, down to its short last line.
  void expect_gone(const std::string& printed) const {
    const std::string out = scrub(printed);
    EXPECT_THAT(out, HasSubstr(kKeyMarker));
    for (std::size_t at = 0; at + 8 <= digits_.size(); at += 4) {
      ASSERT_EQ(out.find(digits_.substr(at, 8)), std::string::npos) << out;
    }
    EXPECT_EQ(scrub_in_pieces(printed, {1}), out);
    EXPECT_EQ(scrub(out), out);
  }

  std::string digits_ = to_base64(Generator().bytes(250));
  std::string body_ = wrapped(digits_, 64);
  std::string key_ = armoured("RSA PRIVATE KEY", body_);
};

TEST_F(PrivateKey, EveryKindBecomesOneMarker) {
  const std::string iv = Generator().text("{HEX:32}");
  for (const std::string& key : {
           key_,
           armoured("PRIVATE KEY", body_),
           armoured("ENCRYPTED PRIVATE KEY", body_),
           armoured("EC PRIVATE KEY", wrapped(digits_, 64, "\r\n")),
           armoured("EC PRIVATE KEY", wrapped(digits_, 32)),
           armoured("DSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC," + iv + "\n\n" + body_),
           armoured("OPENSSH PRIVATE KEY", wrapped(digits_, 70)),
           armoured("PGP PRIVATE KEY BLOCK", "Version: 2\nComment: mine\n\n" + body_ + "=Ab3d\n"),
           replaced(replaced(armoured("SSH2 ENCRYPTED PRIVATE KEY", body_), "-B", " B"), "Y-", "Y "),
       }) {
    const Cleaned cleaned = shared_scrubber().clean("before\n" + key + "\nafter\n");
    EXPECT_EQ(cleaned.text.bytes(), std::string("before\n") + kKeyMarker + "\nafter\n") << key;
    ASSERT_EQ(cleaned.secrets.size(), 1U);
    EXPECT_EQ(cleaned.secrets[0].count, 1);
  }
}

TEST_F(PrivateKey, GoesWhateverItsNewlinesBecame) {
  for (const char* newline : {" ", "", "\\n", "\\\\n", "%0A", "\n      "}) {
    EXPECT_EQ(scrub("KEY " + replaced(key_, "\n", newline) + " done"), std::string("KEY ") + kKeyMarker + " done");
  }
}

TEST_F(PrivateKey, GoesFromListsLogsSourceCodeAndColouredOutput) {
  for (const char* newline : {"\", \"", "\\n', '", "\n12:00:01 INFO ", "\\n\" +\n  \"", "\x1b[0m\n\x1b[32m"}) {
    expect_gone(replaced(key_, "\n", newline));
    expect_gone(replaced(key_.substr(0, key_.find("-----END")), "\n", newline));
  }
}

TEST_F(PrivateKey, GoesWithoutItsEnd) {
  EXPECT_EQ(scrub(key_.substr(0, key_.find("-----END")) + "all done\n"), std::string(kKeyMarker) + "\nall done\n");
}

TEST_F(PrivateKey, AMarkerDoesNotBringDistantDataWithinReachOfAStrayBegin) {
  const std::string text = std::string("-----BEGIN PRIVATE KEY-----\n") + kGithubMarker + "\n" + body_;
  EXPECT_EQ(scrub(text), text);
  expect_gone(replaced(key_, "KEY-----\n", std::string("KEY-----\n") + kGithubMarker + "\n"));
}

TEST_F(PrivateKey, GoesWithoutItsBegin) {
  EXPECT_EQ(scrub("tail\n" + key_.substr(key_.find('\n') + 1)), std::string("tail\n") + kKeyMarker);
}

TEST_F(PrivateKey, GoesWithNeitherIfItsFirstBytesTell) {
  for (const char* start : {"MIIEowIBAAKCAQEA", "MIGHAgEAMBMG", "MHcCAQEE", "b3BlbnNzaC1rZXktdjEA"}) {
    EXPECT_EQ(scrub(wrapped(start + digits_, 64) + "done\n"), std::string(kKeyMarker) + "\ndone\n");
  }
}

TEST_F(PrivateKey, GoesFromUtf16WithOneFingerprint) {
  const Cleaned wide = shared_scrubber().clean(utf16(key_ + "\n"));
  EXPECT_EQ(wide.text.bytes(), kKeyMarker + utf16("x\n").substr(1));
  ASSERT_EQ(wide.secrets.size(), 1U);
  EXPECT_EQ(wide.secrets[0].fingerprint, shared_scrubber().clean(key_).secrets.at(0).fingerprint);
}

}  // namespace
}  // namespace glovebox::scrubber
