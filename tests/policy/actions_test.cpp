#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "policy/privileges.h"
#include "tests/policy/harness.h"

namespace glovebox::policy {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using enum Action;

constexpr std::string_view kAllStock = "agents.a.profiles = ['default', 'strict', 'pure']\n";

Profile profile(std::string_view toml, std::string_view name = "default") {
  return *or_throw(load(std::string(kAllStock).append(toml))).find("a", name);
}

std::vector<Action> ladder(const Profile& profile) {
  std::vector<Action> actions;
  actions.reserve(kNames<Severity>.size());
  for (const auto name : kNames<Severity>) actions.push_back(profile.action_for({"any", *from_name<Severity>(name)}));
  return actions;
}

std::string refusal(std::string_view keys, const Inspection& inspection) {
  const auto within = check_privileges(profile(std::string("[profiles.default]\n").append(keys)), inspection);
  return within ? "allowed" : within.error().message;
}

std::string under_pure(std::string code, std::string language = "python") {
  return denial(
      kAllStock,
      {.key = {.agent_id = "a"}, .language = std::move(language), .code = std::move(code), .profile = "pure"});
}

TEST(Actions, TheStockProfilesTreatEachSeverityAsDocumented) {
  EXPECT_THAT(ladder(profile("")), ElementsAre(kAllow, kAllow, kAlert, kAlert, kAlert));
  EXPECT_THAT(ladder(profile("", "strict")), ElementsAre(kAllow, kAllow, kAlert, kHold, kDeny));
  EXPECT_THAT(ladder(profile("", "pure")), ElementsAre(kAllow, kAllow, kDeny, kDeny, kDeny));
  EXPECT_EQ(profile("", "strict").action_for({"unreadable-code", Severity::kMedium}), kHold);
}

TEST(Actions, StrictnessCarriesUpwardsAndLeniencyDoesNot) {
  EXPECT_THAT(ladder(profile("profiles.default.actions.low = 'hold'")),
              ElementsAre(kAllow, kHold, kHold, kHold, kHold));
  EXPECT_THAT(ladder(profile("profiles.default.actions.medium = 'allow'")),
              ElementsAre(kAllow, kAllow, kAllow, kAlert, kAlert));
}

TEST(Actions, ARuleWinsOverItsSeverityAndTheRestOfAStockProfileStays) {
  const Profile strict = profile("profiles.strict.actions.secret-in-code = 'allow'", "strict");
  EXPECT_EQ(strict.action_for({"secret-in-code", Severity::kHigh}), kAllow);
  EXPECT_EQ(strict.action_for({"secret-in-input", Severity::kHigh}), kHold);
}

TEST(Actions, AReasonNamesTheProfileTheRuleAndTheLine) {
  const Profile strict = profile("", "strict");
  const Finding high{.rule = "one", .severity = Severity::kHigh, .explanation = "It is odd.", .line = 3};
  Decision decision{.profile = &strict};
  decision.settle(std::array{high});
  EXPECT_EQ(decision.hold, "The profile \"strict\" holds this job for one (high, line 3): It is odd.");
  EXPECT_FALSE(decision.denial);
  decision.settle(std::array{high, Finding{"two", Severity::kCritical}});
  EXPECT_THAT(decision.denial.value_or(""), HasSubstr("denies this job for two (critical)"));
}

TEST(Actions, AHoldThatWasForcedStands) {
  const Profile lenient = profile("");
  Decision decision{.profile = &lenient, .hold = "Forced."};
  decision.settle({});
  EXPECT_EQ(decision.hold, "Forced.");
  EXPECT_FALSE(decision.allows_run());
}

TEST(Privileges, AnImportCoversItsPartsAndNoOtherName) {
  const char* keys = "imports = ['os', 'fs']";
  EXPECT_EQ(refusal(keys, {.imports = {{"os", 1}, {"os.path", 2}, {"fs/promises", 3}}}), "allowed");
  EXPECT_THAT(refusal(keys, {.imports = {{"ossaudiodev", 4}, {"fs/../net", 0}}}),
              HasSubstr("ossaudiodev (line 4), fs/../net (in an input file). Its imports: fs, os."));
}

TEST(Privileges, AbsentImportsAllowAllAndAnEmptyListNone) {
  EXPECT_EQ(refusal("", {.imports = {{"os", 1}}}), "allowed");
  EXPECT_THAT(refusal("imports = []", {.imports = {{"os", 1}}}), HasSubstr("Its imports: none."));
}

TEST(Privileges, ACallIsForbiddenByNameByModuleOrByPattern) {
  const char* keys = "forbidden_calls = ['eval', 'subprocess', 'os.exec*']";
  EXPECT_EQ(refusal(keys, {.calls = {{"evaluate", 1}, {"frame.eval", 1}, {"os.getcwd", 1}}}), "allowed");
  for (const std::string name : {"eval", "subprocess.run", "os.execvp"}) {
    EXPECT_THAT(refusal(keys, {.calls = {{name, 7}}}), HasSubstr("forbids calling " + name + " (line 7)"));
  }
}

TEST(Privileges, AnIncompleteInspectionIsDeniedWhereEitherListIsSet) {
  EXPECT_EQ(refusal("", {.complete = false}), "allowed");
  for (const char* keys : {"imports = ['math']", "forbidden_calls = ['eval']"}) {
    EXPECT_THAT(refusal(keys, {.complete = false}), HasSubstr("cannot all be read"));
  }
}

TEST(Pure, AllowsComputationAndNothingElse) {
  EXPECT_EQ(under_pure("import math, re\nfrom fractions import Fraction\nprint(re.compile('a'), math.pi)"), "allowed");
  EXPECT_EQ(under_pure("console.log([1, 2].map(x => x * 2))", "javascript"), "allowed");
  EXPECT_THAT(under_pure("import math\nimport socket"), HasSubstr("importing socket (line 2)"));
  EXPECT_THAT(under_pure("open('x', 'w')"), HasSubstr("calling open (line 1)"));
  EXPECT_THAT(under_pure("require('node:fs')", "javascript"), HasSubstr("importing fs"));
  EXPECT_THAT(under_pure("echo 1", "bash"), HasSubstr("language bash"));
  EXPECT_NE(under_pure("__import__(input())"), "allowed");
}

TEST(Profiles, ABadActionOrBurstIsRefusedByKey) {
  const std::map<std::string, std::string> cases = {
      {"actions.high = 'block'", "actions.high: must be one of allow, alert, hold, deny"},
      {"actions.hgih = 'deny'", "actions.hgih: is neither a rule nor"},
      {"alert_on_failure = 1", "alert_on_failure: must be true or false"},
      {"failure_burst = {count = 3}", "failure_burst: needs both"},
      {"failure_burst = {count = 0, within_s = 5}", "failure_burst.count: must be a whole number"},
      {"hold_s = 0", "hold_s: must be a whole number"},
      {"imports = 'os'", "imports: must be a list"}};
  for (const auto& [line, message] : cases) {
    const Expected<Profiles> profiles = load("[profiles.p]\n" + line);
    ASSERT_FALSE(profiles) << line;
    EXPECT_THAT(profiles.error().message, AllOf(HasSubstr("glovebox.toml:2: profiles.p."), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace glovebox::policy
