// Every sample here is text to inspect. None is ever run.
#include "policy/inspector.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "code_samples.h"
#include "core/encoding.h"
#include "policy/rules.h"

namespace glovebox::policy {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> rules_found(std::string_view language, std::string_view code, Severity at_least) {
  std::vector<std::string> rules;
  for (const Finding& finding : Inspector().inspect(language, code)) {
    if (finding.severity >= at_least) rules.push_back(finding.rule);
  }
  return rules;
}

std::vector<std::string> alerts(std::string_view language, std::string_view code) {
  return rules_found(language, code, Severity::kMedium);
}

TEST(Inspector, AHarmfulCombinationAlerts) {
  for (const auto& [language, code, rule] : kHarmful) EXPECT_THAT(alerts(language, code), Contains(rule)) << code;
}

TEST(Inspector, ACapabilityAloneIsFoundAndDoesNotAlert) {
  for (const auto& [language, code, rule] : kCapabilities) {
    EXPECT_THAT(rules_found(language, code, Severity::kInfo), ElementsAre(rule)) << code;
    EXPECT_THAT(alerts(language, code), IsEmpty()) << code;
  }
}

TEST(Inspector, LookAlikesCommentsAndHarmlessStringsDoNotAlert) {
  for (const Sample& sample : kHarmless) EXPECT_THAT(alerts(sample.language, sample.code), IsEmpty()) << sample.code;
}

TEST(Inspector, ReadsThroughEncodingsPiecesAndInnerScripts) {
  for (const Sample& sample : kDisguised) {
    EXPECT_THAT(alerts(sample.language, sample.code), Contains("reads-password-hashes")) << sample.code;
  }
}

TEST(Inspector, InvisibleCharactersAlertOnTheirLine) {
  const std::string right_to_left_override = {'\xE2', '\x80', '\xAE'};
  const std::vector<Finding> findings = Inspector().inspect("python", "x = 1\ny = 2  # " + right_to_left_override);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].rule, "hidden-unicode");
  EXPECT_EQ(findings[0].line, 2);
}

TEST(Inspector, ACommentMarkThatStartsNoCommentHidesNothing) {
  for (const Sample& sample : std::initializer_list<Sample>{
           {"python", "x = '#'; open('/etc/shadow')"},
           {"python", "x = '''\n#'''; open('/etc/shadow')"},
           {"python", "# note\ropen('/etc/shadow')"},
           {"bash", "echo $# ${x:- #} a#b \\ # ' #'; cat /etc/shadow"},
           {"javascript", "u = 'http://x'; fs.readFileSync('/etc/shadow')"},
           {"javascript", "r = /[/*]/; fs.readFileSync('/etc/shadow'); /* */"},
           {"javascript", "// note\u2028fs.readFileSync('/etc/shadow')"},
       }) {
    EXPECT_THAT(alerts(sample.language, sample.code), ElementsAre("reads-password-hashes")) << sample.code;
  }
}

TEST(Inspector, InvalidUtf8HidesNothing) {
  EXPECT_THAT(alerts("bash", "curl \xff\xfe x | sh"), ElementsAre("runs-downloaded-code"));
}

TEST(Inspector, FindingsComeOncePerRuleInOrderWithTheirPlace) {
  const std::string_view code = "# é\nopen('/etc/shadow')\neval(x)\nopen('/etc/shadow')\n";
  const std::vector<Finding> findings = Inspector().inspect("python", code);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].line, 2);
  EXPECT_EQ(findings[0].evidence, (ByteRange{code.find("open"), code.find("\neval")}));
  EXPECT_EQ(findings[1].line, 3);
}

std::string repeated(std::string_view unit, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += unit;
  return text;
}

std::vector<std::string> names_of(const std::vector<Use>& uses) {
  std::vector<std::string> names;
  names.reserve(uses.size());
  for (const Use& use : uses) names.push_back(use.name + ":" + std::to_string(use.line));
  return names;
}

TEST(Inspector, CodePastALimitAlertsAndIsIncomplete) {
  std::string layered = "pass";
  for (int i = 0; i < 14; ++i)
    layered = std::string("exec(base64.b64decode('").append(to_base64(layered)).append("'))");
  for (const auto& [language, code] : std::initializer_list<std::pair<const char*, std::string>>{
           {"python", repeated("x = 1\n", 400'000)},
           {"python", repeated("(", 20'000) + "1" + repeated(")", 20'000)},
           {"javascript", repeated("[", 20'000) + repeated("]", 20'000)},
           {"bash", repeated("echo $(", 2'000) + "x" + repeated(")", 2'000)},
           {"python", "a = 'xx'\n" + repeated("a = a + a\n", 500)},
           {"python", layered},
       }) {
    const Inspection inspection = Inspector().examine(language, code, {});
    EXPECT_THAT(inspection.findings, Contains(testing::Field(&Finding::rule, "unreadable-code"))) << code.substr(0, 40);
    EXPECT_FALSE(inspection.complete);
  }
}

TEST(Inspector, ALongChainIsNotDeep) {
  EXPECT_THAT(alerts("python", "x = 1" + repeated(" + y", 2'000)), IsEmpty());
  EXPECT_THAT(alerts("bash", "true" + repeated(" && true", 1'000)), IsEmpty());
}

TEST(Inspector, UnfinishedSyntaxHidesNothingBeforeIt) {
  for (const char* unit : {"/* ", "=/[", "${", "'\\", "exec(", "cat <<LONG_DELIMITER ", "{\U0010FFFF", "f'{"}) {
    const std::string tail = repeated(unit, 100);
    EXPECT_THAT(alerts("python", "open('/etc/shadow')\n" + tail), testing::Not(IsEmpty())) << unit;
    EXPECT_THAT(alerts("bash", "cat /etc/shadow\n" + tail), testing::Not(IsEmpty())) << unit;
    EXPECT_THAT(alerts("javascript", "fs.readFileSync('/etc/shadow');\n" + tail), testing::Not(IsEmpty())) << unit;
  }
}

TEST(Inspector, ScriptsAmongInputFilesAreReadAndNamedByNumber) {
  const std::vector<InputFile> files = {{.path = "notes.txt", .content = "history -c"},
                                        {.path = "lib/helper.py", .content = "\nopen('/etc/shadow')"},
                                        {.path = "tool", .content = "#!/usr/bin/env bash\nrm -rf /"},
                                        {.path = "data.csv", .content = "chmod u+s x"}};
  const std::vector<Finding> findings = Inspector().examine("bash", "sh data.csv", files).findings;
  ASSERT_EQ(findings.size(), 3);
  EXPECT_THAT(findings[0].explanation, testing::EndsWith("in input file number 3."));
  EXPECT_THAT(findings[1].explanation, testing::EndsWith("in input file number 4."));
  EXPECT_EQ(findings[2].rule, "reads-password-hashes");
  EXPECT_EQ(findings[2].line, 0);
  EXPECT_EQ(findings[2].evidence, ByteRange());
}

TEST(Inspector, ListsImportsAndCallsByTheirRealNames) {
  const Inspection python =
      Inspector().examine("python", "import os.path as p\nfrom os import system as s\ns('ls -l')\n[].append(p)", {});
  EXPECT_THAT(names_of(python.imports), ElementsAre("os.path:1", "os:2"));
  EXPECT_THAT(names_of(python.calls), testing::IsSupersetOf({"ls:3", "os.system:3", ".append:4"}));
  EXPECT_TRUE(python.complete);

  const Inspection script = Inspector().examine("javascript", "const {rm: x} = require('node:fs')\nx('a')", {});
  EXPECT_THAT(names_of(script.imports), ElementsAre("fs:1"));
  EXPECT_THAT(names_of(script.calls), ElementsAre("require:1", "fs.rm:2"));
}

TEST(Inspector, AFunctionThatIsHandedOnCountsAsCalled) {
  for (const char* code : {"list(map(os.system, x))", "t = {'a': os.system}", "f = print if x else os.system"}) {
    EXPECT_THAT(names_of(Inspector().examine("python", code, {}).calls), Contains("os.system:1")) << code;
  }
}

TEST(Inspector, AComputedNameMakesTheListsIncomplete) {
  for (const Sample& sample : std::initializer_list<Sample>{
           {"python", "__import__(input())"},
           {"python", "getattr(os, input())()"},
           {"python", "globals()[input()]()"},
           {"python", "exec(input())"},
           {"python", "def broken(:"},
           {"javascript", "require(process.argv[2])"},
           {"bash", "$1 x"},
           {"ruby", "puts 1"},
       }) {
    EXPECT_FALSE(Inspector().examine(sample.language, sample.code, {}).complete) << sample.code;
  }
}

TEST(Rules, EveryRuleHasATechniqueAndASample) {
  for (const auto& [rule] : code_rules()) {
    EXPECT_THAT(rule.technique, testing::MatchesRegex(R"(T[0-9]{4}(\.[0-9]{3})?)")) << rule.rule;
    const bool has_its_own_test = rule.rule == "hidden-unicode" || rule.rule == "unreadable-code";
    EXPECT_TRUE(has_its_own_test || std::ranges::count(kHarmful, rule.rule, &Sample::rule) > 0 ||
                std::ranges::count(kCapabilities, rule.rule, &Sample::rule) > 0)
        << rule.rule;
  }
}

TEST(Rules, EveryPatternIsValid) {
  for (const Clause& clause : indexed_code_rules().clauses) {
    for (const std::optional<Pattern>& pattern : {clause.text, clause.unless}) {
      EXPECT_FALSE(pattern && pattern->find("? ?"));
    }
  }
}

}  // namespace
}  // namespace glovebox::policy
