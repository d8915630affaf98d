#include "policy/policy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/policy/harness.h"

namespace glovebox::policy {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kConfig = R"(
brokers = "someone else's setting"
[worker]
jobs = 2

[profiles.default.limits]
memory_mb = 128
open_files = 64

[profiles.big]
languages = ["python"]
limits = { memory_mb = 8192 }

[profiles.closed]
languages = []

[agents."team.a"]
profiles = ["big", "closed"]
[agents.barred]
profiles = []
)";

TEST(Policy, WithoutAFileARequestGetsTheStockDefaults) {
  const Profiles stock = or_throw(load_profiles({}));
  const Decision decision = Policy().grant({}, stock);
  EXPECT_TRUE(decision.allows_run());
  EXPECT_EQ(decision.limits, Limits{});
}

TEST(Policy, EachStockCeilingIsGrantedAndOneMoreIsDeniedByName) {
  const std::map<Limit, std::int64_t> ceilings = {{Limit::kWall, 300'000}, {Limit::kCpu, 300'000},
                                                  {Limit::kMemory, 2048},  {Limit::kProcesses, 256},
                                                  {Limit::kDisk, 1024},    {Limit::kOutput, 1024}};
  for (const auto& [limit, ceiling] : ceilings) {
    EXPECT_EQ(decide("", {.limits = {{limit, ceiling}}}).limits.*field_of(limit), ceiling);
    EXPECT_THAT(denial("", {.limits = {{limit, ceiling + 1}}}),
                AllOf(HasSubstr(std::string(name_of(limit))), HasSubstr(fmt::format("ceiling of {} ", ceiling))));
  }
}

TEST(Policy, ZeroAndProfileOnlyLimitsAreDenied) {
  EXPECT_THAT(denial("", {.limits = {{Limit::kWall, 0}}}), HasSubstr("at least 1"));
  EXPECT_THAT(denial("", {.limits = {{Limit::kInodes, 5}}}), HasSubstr("inodes"));
}

TEST(Policy, ADefaultAboveItsCeilingIsLoweredAndOtherLimitsAreValues) {
  EXPECT_EQ(decide(kConfig, {}).limits, (Limits{.memory_mb = 128, .open_files = 64}));
}

TEST(Policy, ANamedProfileStartsFromTheStockValues) {
  Request request{.key = {.agent_id = "team.a"}, .profile = "big"};
  EXPECT_EQ(decide(kConfig, request).limits, Limits{});
  request.limits = {{Limit::kMemory, 8192}};
  EXPECT_EQ(decide(kConfig, request).limits, Limits{.memory_mb = 8192});
}

TEST(Policy, AnAgentHasOnlyTheProfilesGrantedToIt) {
  EXPECT_THAT(denial(kConfig, {.profile = "big"}), AllOf(HasSubstr("\"big\""), HasSubstr("profiles: default.")));
  EXPECT_THAT(denial(kConfig, {.profile = "absent"}), HasSubstr("\"absent\" is not granted"));
  EXPECT_THAT(denial(kConfig, {.key = {.agent_id = "team.a"}}), HasSubstr("profiles: big, closed."));
  EXPECT_THAT(denial(kConfig, {.key = {.agent_id = "barred"}}), HasSubstr("profiles: none."));
}

TEST(Policy, AbsentLanguagesAllowAllAndAnEmptyListNone) {
  EXPECT_EQ(denial(kConfig, {.language = "bash"}), "allowed");
  EXPECT_THAT(denial(kConfig, {.key = {.agent_id = "team.a"}, .language = "bash", .profile = "big"}),
              HasSubstr("language bash. Its languages: python."));
  EXPECT_THAT(denial(kConfig, {.key = {.agent_id = "team.a"}, .profile = "closed"}), HasSubstr("languages: none."));
}

TEST(Policy, ASecretIsDeniedByNameAndTheCodeIsStillInspected) {
  const Decision decision = decide("", {.code = "open('/etc/shadow')", .secrets = {"DB_PASSWORD"}});
  EXPECT_THAT(decision.denial.value_or(""), HasSubstr("DB_PASSWORD"));
  ASSERT_EQ(decision.findings.size(), 1);
  EXPECT_EQ(decision.findings[0].rule, "reads-password-hashes");
}

TEST(Policy, AProfileGrantsOnlyTheSecretsThatItLists) {
  const char* toml = "secrets = {A = {env = 'A'}, B = {env = 'B'}}\n[profiles.default]\nsecrets = ['A']";
  EXPECT_EQ(denial(toml, {.secrets = {"A"}}), "allowed");
  EXPECT_THAT(denial(toml, {.secrets = {"A", "B"}}), HasSubstr("the secret \"B\". Its secrets: A."));
}

TEST(Policy, OnlyAnOutcomeThatHitALimitAlerts) {
  const Policy policy;
  EXPECT_TRUE(policy.review(Outcome{.status = Status::kFailed}).empty());
  const std::vector<Finding> findings = policy.review(Outcome{.limit_hit = Limit::kMemory});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].rule, "limit-hit");
  EXPECT_EQ(findings[0].severity, Severity::kMedium);
  EXPECT_THAT(findings[0].explanation, HasSubstr("memory_mb"));
}

TEST(Policy, ALeakIsHighAndNamedForItsPlace) {
  const std::map<Leak, std::string> rules = {
      {Leak::kCode, "secret-in-code"}, {Leak::kInput, "secret-in-input"}, {Leak::kOutput, "secret-in-output"}};
  for (const auto& [leak, rule] : rules) {
    const Finding finding = Policy().review(leak);
    EXPECT_EQ(finding.rule, rule);
    EXPECT_EQ(finding.severity, Severity::kHigh);
  }
}

TEST(Profiles, AnErrorNamesTheFileTheLineAndTheKey) {
  const std::map<std::string, std::string> cases = {
      {"[profiles.a]\nlanguage = []", ":2: profiles.a.language: unknown key"},
      {"[profiles.a]\nlanguages = 'bash'", ":2: profiles.a.languages: must be a list"},
      {"[profiles.a]\nlanguages = [1]", ":2: profiles.a.languages: must be a list"},
      {"[profiles.a.limits]\n\nmemory = 1", ":3: profiles.a.limits.memory: unknown key"},
      {"[profiles.a.limits]\nwall_ms = 0", ":2: profiles.a.limits.wall_ms: must be a whole number"},
      {"[profiles.a.limits]\nwall_ms = 1.5", ":2: profiles.a.limits.wall_ms: must be a whole number"},
      {"[profiles.a.limits]\nwall_ms = true", ":2: profiles.a.limits.wall_ms: must be a whole number"},
      {"[profiles.a.limits]\nwall_ms = 1000000000001", ":2: profiles.a.limits.wall_ms: must be a whole number"},
      {"[profiles.a]\nsecrets = ['X']", ":2: profiles.a.secrets: no secret is named \"X\""},
      {"[profiles.a.egress]\nhosts = ['https://a.test']",
       ":2: profiles.a.egress.hosts: \"https://a.test\" is not HOST"},
      {"[profiles.a.egress]\naddresses = ['a.test']", ":2: profiles.a.egress.addresses: \"a.test\" is not an IP"},
      {"[profiles.a.egress]\nmax_mb = 0", ":2: profiles.a.egress.max_mb: must be a whole number"},
      {"[profiles.a.egress.credentials.X]\nhost = 'a.test'", ":1: profiles.a.egress.credentials.X: no secret"},
      {"[secrets.X]\n[profiles.a.egress.credentials.X]\nhost = 'a.test'",
       "a.test:443 is not among the profile's hosts"},
      {"[secrets.X]\n[profiles.a]\nsecrets = ['X']\negress = { hosts = ['a.test'], credentials.X.host = 'a.test' }",
       "\"X\" is a credential"},
      {"[profiles.a.workspaces]\nquota_mb = 513", ":2: profiles.a.workspaces.quota_mb: must be a whole number"},
      {"[profiles.a.escalate]\nfrom = 'high'", ":1: profiles.a.escalate: needs a backend"},
      {"profiles = 3", ":1: profiles: must be a table"},
      {"[agents.x]\nprofile = ['default']", ":2: agents.x.profile: unknown key"},
      {"[agents.x]\nprofiles = ['gone']", ":2: agents.x.profiles: no profile is named \"gone\""},
      {"\n[profiles.a", ":2: "},
  };
  for (const auto& [toml, message] : cases) {
    const Expected<Profiles> profiles = load(toml);
    ASSERT_FALSE(profiles) << toml;
    EXPECT_THAT(profiles.error().message, AllOf(StartsWith("glovebox.toml:"), HasSubstr(message)));
  }
}

TEST(Profiles, AMissingFileIsAnError) {
  const Expected<Profiles> profiles = load_profiles("/nonexistent/glovebox.toml");
  ASSERT_FALSE(profiles);
  EXPECT_THAT(profiles.error().message, HasSubstr("/nonexistent/glovebox.toml"));
}

}  // namespace
}  // namespace glovebox::policy
