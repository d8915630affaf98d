#include "scrubber/rules/operator_rules.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "core/fd.h"
#include "tests/scrubber/samples.h"

namespace glovebox::scrubber {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// As a rule file, or as a glovebox.toml.
Expected<std::shared_ptr<const OperatorRules>> load(std::string_view toml, bool is_config = false) {
  const Fd file(::memfd_create("rules.toml", MFD_CLOEXEC));
  write_all(file.get(), toml);
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  return OperatorRules::load(is_config ? RuleSettings{.config = path} : RuleSettings{.rule_files = {path}});
}

std::string scrub_with(std::string_view toml, std::string_view text) {
  return Scrubber({.rules = or_throw(load(toml))}).scrub(text).bytes();
}

std::string rule(std::string_view fields) { return fmt::format("[[rule]]\nid = 'ours'\n{}\n", fields); }

TEST(OperatorRule, NeedsOnlyAnIdAndAPatternAndWorksThroughTheDecoders) {
  for (const char* keywords : {"", "keywords = ['-zz-']"}) {
    const std::string toml = rule(fmt::format("pattern = '[0-9]{{6}}-zz-[a-z]{{10}}'\n{}", keywords));
    const std::string secret = Generator().text("{digit:6}-zz-{lower:10}");
    EXPECT_EQ(scrub_with(toml, fmt::format("a {0} {0}\nb {0}", secret)),
              "a [REDACTED:ours] [REDACTED:ours]\nb [REDACTED:ours]");
    for (const Encoding& encoding : encodings()) {
      EXPECT_THAT(scrub_with(toml, encoding.apply(secret)), HasSubstr("[REDACTED:ours]")) << encoding.name;
    }
  }
}

TEST(OperatorRule, WithoutKeywordsItReadsALineAtATimeAndLeavesItsOwnMarker) {
  const std::string toml = rule("pattern = '^code: ([^,]+)$'");
  const std::string once = scrub_with(toml, "code: a b\r\nno code: c\n");
  EXPECT_EQ(once, "code: [REDACTED:ours]\r\nno code: c\n");
  EXPECT_EQ(scrub_with(toml, once), once);
  EXPECT_EQ(scrub_with(rule(R"(pattern = '\b')"), "a b"), "a b");
}

TEST(OperatorRule, SamplesMayBeTemplatesOrPlainText) {
  EXPECT_TRUE(
      load(rule("pattern = 'k=([0-9a-f]{9})'\nsamples = ['k=<<{hex:9}>>', '{k=123456789}']\n"
                "near_misses = ['k={hex:8}', '{hex:']")));
  EXPECT_TRUE(load("# no rules yet"));
}

TEST(OperatorRule, WhatIsWrongIsRefusedByFileLineAndName) {
  const std::pair<std::string, const char*> cases[] = {
      {"\n" + rule("pattern = '[a'"), ":2: rule `ours`: the pattern does not compile"},
      {rule(""), ":1: rule `ours`: it needs a pattern"},
      {rule("pattern = 'a*'"), "matches empty text"},
      {rule("regex = 'a'"), "`regex` is unknown"},
      {rule("pattern = 'a'\nkeywords = ['a']"), "keywords"},
      {rule("pattern = 'ab'\nsamples = ['ab', 'b']"), ":1: rule `ours`: it does not redact its sample number 2"},
      {rule("pattern = 'ab'\nsamples = ['<<abc>>']"), "sample number 1"},
      {rule("pattern = 'ab'\nnear_misses = ['abc']"), "near miss number 1"},
      {repeated(rule("pattern = 'a'"), 2), ":4: rule `ours`: the rule at "},
      {replaced(rule("pattern = 'a'"), "ours", "github-token"), "`github-token`: a built-in rule has this id"},
      {replaced(rule("pattern = 'a'"), "ours", "known-secret"), "a built-in rule has this id"},
      {replaced(rule("pattern = 'a'"), "ours", "iban"), "a built-in rule has this id"},
      {"[rule]\nid = 'a'", "double brackets"},
      {"[[rules]]", ":1: rules: a rule file holds"},
      {"[[allow]]\nrules = ['iban']", ":1: allow: it needs a pattern or values"},
      {"[[allow]]\npattern = '('", ":1: allow: the pattern does not compile"},
      {"[[allow]]\nvalues = 'a'", "`values` is unknown or has a wrong value"},
      {"[[allow]]\nvalues = ['a']\nrules = []", "`rules` is unknown or has a wrong value"},
      {"[[allow]]\nvalues = ['a']\nrules = ['absent']", "there is no rule `absent`"},
      {"[[allow]]\nvalues = ['a']\nrules = ['known-secret']", "a known value cannot be allowed"},
      {"\n[[rule", ":2: "},
  };
  for (const auto& [toml, message] : cases) {
    const auto loaded = load(toml);
    ASSERT_FALSE(loaded) << toml;
    EXPECT_THAT(loaded.error().message, AllOf(StartsWith("/proc/self/fd/"), HasSubstr(message)));
  }
}

TEST(OperatorRule, ABadSettingIsRefusedByLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"scrubber = 1", ":1: scrubber must be a table"},
      {"[scrubber]\npack = []", ":2: scrubber.pack: unknown key"},
      {"[scrubber]\npacks = 'cards'", ":2: scrubber.packs: must be a list"},
      {"[scrubber]\npacks = ['card']", "no pack `card`; the packs are cards, ibans, emails"},
      {"[scrubber]\nrule_files = ['absent.toml']", "absent.toml"},
      {"\n[[scrubber.rule]]\nid = 'a'", ":2: rule `a`"},
  };
  for (const auto& [toml, message] : cases) {
    const auto loaded = load(toml, true);
    ASSERT_FALSE(loaded) << toml;
    EXPECT_THAT(loaded.error().message, HasSubstr(message));
  }
}

TEST(Allowlist, AnEntryMustMatchTheWholeSecretAndMayBeLimitedToRules) {
  const std::string token = Generator().github_token();
  const auto allowing = [&](const std::string& fields) { return scrub_with("[[allow]]\n" + fields, token); };
  EXPECT_EQ(allowing("values = ['" + token + "']"), token);
  EXPECT_EQ(allowing("values = ['" + token.substr(1) + "']"), kGithubMarker);
  EXPECT_EQ(allowing("pattern = 'ghp_.*'\nrules = ['github-token']"), token);
  EXPECT_EQ(allowing("pattern = 'ghp_'"), kGithubMarker);
  EXPECT_EQ(allowing("pattern = 'ghp_.*'\nrules = ['npm-token']"), kGithubMarker);
}

TEST(Allowlist, ItNeverAppliesToAKnownValue) {
  const std::string own = Generator(1).github_token();
  const std::string known = Generator(2).github_token();
  const Scrubber scrubber(
      {.own_secrets = {own}, .known_secrets = {{"K", known}}, .rules = or_throw(load("[[allow]]\npattern = '.*'"))});
  EXPECT_EQ(scrubber.given({"K"})->scrub(own + " " + known + " " + known.substr(20)).bytes(),
            "[REDACTED:own-secret] [REDACTED:known-secret] [REDACTED:known-secret]");
}

}  // namespace
}  // namespace glovebox::scrubber
