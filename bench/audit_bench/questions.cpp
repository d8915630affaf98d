#include "questions.h"

#include <algorithm>
#include <chrono>
#include <functional>

#include "auditor/queries.h"
#include "core/clock.h"
#include "workload.h"

namespace glovebox::bench {
namespace {

constexpr std::int64_t kPageRows = 50;
constexpr std::int64_t kWeekUs = 7LL * 24 * 3600 * 1'000'000;
constexpr int kRounds = 41;

struct Question {
  std::string_view text;
  std::int64_t rows;
  std::function<std::int64_t()> ask;
};

std::vector<std::string> only(std::string_view value) { return {std::string(value)}; }

std::vector<Question> questions(store::Database& database) {
  const auto list = [&database](const auditor::Filter& filter) {
    return [&database, filter] { return std::ssize(auditor::list_executions(database, filter, {.limit = kPageRows})); };
  };
  const auto show = [&database] {
    return auditor::show_execution(database, std::string(kRareAgent), std::string(kRareRequest)) ? 1 : 0;
  };
  // The whole log is from last week, so the time narrows nothing.
  const std::int64_t since = now_us() - kWeekUs;
  return {
      {"a busy agent's last week", kPageRows, list({.agents = only(kBusyAgent), .since_us = since})},
      {"a rare agent's last week", kPlantedOfEachKind, list({.agents = only(kRareAgent), .since_us = since})},
      {"a busy user's last week", kPageRows, list({.users = only(kBusyUser), .since_us = since})},
      {"a rare user's last week", kPlantedOfEachKind, list({.users = only(kRareUser), .since_us = since})},
      {"what ran and came out", 1, show},
      {"where a secret appeared", kPlantedOfEachKind, list({.fingerprints = only(kRareFingerprint)})},
      {"who ran the same code", kPlantedOfEachKind, list({.code_digests = only(kRareCodeDigest)})},
      {"what was denied, and why", kPageRows, list({.statuses = only(name_of(Status::kDenied))})},
      {"what never finished", kPlantedOfEachKind, list({.statuses = only(auditor::kUnfinished)})},
  };
}

}  // namespace

std::vector<Answered> time_questions(store::Database& database) {
  using Clock = std::chrono::steady_clock;
  const std::vector<Question> all = questions(database);
  std::vector<std::vector<double>> times(all.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Clock::time_point start = Clock::now();
      const std::int64_t rows = all[i].ask();
      times[i].push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
      if (rows != all[i].rows) throw Failure(fmt::format("{}: {} rows, not {}", all[i].text, rows, all[i].rows));
    }
  }
  std::vector<Answered> answered;
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::ranges::sort(times[i]);
    answered.push_back({all[i].text, times[i][kRounds / 2]});
  }
  return answered;
}

}  // namespace glovebox::bench
