#include "ingest/scheduler.h"

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace glovebox::ingest {
namespace {

using namespace std::chrono_literals;

// An inbox in memory, served as the dispatcher serves the real one.
class Queues {
 public:
  explicit Queues(Capacity capacity) : scheduler(capacity) {}

  void add(const Need& need, int count = 1) {
    waiting_[need.agent_id].insert(waiting_[need.agent_id].end(), static_cast<std::size_t>(count), need);
    scheduler.notice(need.agent_id);
  }

  // The agents of the jobs that start, a letter each.
  std::string fill() {
    std::string started;
    for (auto turns = scheduler.plan(now); !turns.empty(); turns = scheduler.plan(now)) {
      for (auto [agent_id, count] : turns) {
        auto& queue = waiting_[agent_id];
        for (; count > 0 && !queue.empty() && scheduler.take(queue.front(), now); --count) {
          running.push_back(queue.front());
          queue.pop_front();
          started += agent_id;
        }
        if (count > 0 && queue.empty()) scheduler.exhausted(agent_id);
      }
    }
    return started;
  }

  std::string finish(std::size_t index = 0) {
    scheduler.release(running.at(index));
    running.erase(running.begin() + static_cast<std::ptrdiff_t>(index));
    return fill();
  }

  Scheduler scheduler;
  Scheduler::Clock::time_point now = Scheduler::Clock::time_point(1h);
  std::vector<Need> running;

 private:
  std::map<std::string, std::deque<Need>> waiting_;
};

TEST(Scheduler, AgentsTakeTurnsWhateverTheirQueuesLength) {
  Queues queues({.jobs = 1});
  queues.add({"a"}, 100);
  queues.add({"b"}, 2);
  queues.add({"c"}, 3);
  std::string order = queues.fill();
  for (int i = 0; i < 9; ++i) order += queues.finish();
  EXPECT_EQ(order, "abcabcacaa");
}

TEST(Scheduler, AFloodLeavesAQuarterOfTheSlotsToThoseWithNothingRunning) {
  Queues queues({.jobs = 8});
  queues.add({"a"}, 100);
  EXPECT_EQ(queues.fill(), "aaaaaa");
  queues.add({"b"}, 5);
  queues.add({"c"});
  queues.add({"d"});
  EXPECT_EQ(queues.fill(), "bc");
  EXPECT_EQ(queues.finish(), "d");
}

TEST(Scheduler, AFreedSlotGoesToWhoeverHasFewest) {
  Queues queues({.jobs = 8});
  queues.add({"a"}, 100);
  queues.fill();
  queues.add({"b"}, 100);
  std::string order = queues.fill();
  for (int i = 0; i < 3; ++i) order += queues.finish();
  EXPECT_EQ(order, "bbb");
}

TEST(Scheduler, SmallJobsPassALargeOneOnlyForAWhile) {
  Queues queues({.jobs = 8, .memory_mb = 1000});
  queues.add({"s", 300}, 100);
  EXPECT_EQ(queues.fill(), "ss");
  queues.add({"L", 900});
  EXPECT_EQ(queues.fill(), "");
  EXPECT_EQ(queues.finish(), "s");
  queues.now += 5s;
  EXPECT_EQ(queues.finish(), "");
  EXPECT_EQ(queues.finish(), "L");
  EXPECT_EQ(queues.finish(), "ss");
}

TEST(Scheduler, AJobThatCouldNeverFitIsTakenToBeDenied) {
  Queues queues({.jobs = 2, .memory_mb = 1000});
  queues.add({"a", 1001});
  EXPECT_EQ(queues.fill(), "a");
}

TEST(Scheduler, AHostThatIsShortOfMemoryRunsOneJobAtATime) {
  Queues queues({.jobs = 8});
  queues.scheduler.set_available_memory(100);
  queues.add({"a", 512}, 3);
  EXPECT_EQ(queues.fill(), "a");
  EXPECT_EQ(queues.finish(), "a");
}

TEST(Scheduler, LastAttemptsDoNotShareAWorker) {
  Queues queues({.jobs = 8, .max_attempts = 3});
  queues.add({"a", 1, 3});
  queues.add({"b", 1, 3});
  queues.add({"c", 1, 2});
  EXPECT_EQ(queues.fill(), "ac");
  EXPECT_EQ(queues.finish(), "b");
}

TEST(Scheduler, AnAgentThatRestsIsPassedOverUntilItsTime) {
  Queues queues({.jobs = 1});
  queues.add({"a"}, 2);
  queues.scheduler.rest("a", queues.now + 300ms);
  EXPECT_EQ(queues.fill(), "");
  EXPECT_EQ(queues.scheduler.shortest_rest(queues.now), 300ms);
  queues.now += 300ms;
  EXPECT_EQ(queues.fill(), "a");
}

TEST(Scheduler, NeverOverbooksAndServesEveryRequest) {
  std::mt19937 random(7);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
  for (int round = 0; round < 50; ++round) {
    const Capacity capacity{up_to(9), 1000, 3};
    Queues queues(capacity);
    std::size_t started = 0;
    for (int added = 0; added < 60 || !queues.running.empty(); queues.now += 300ms) {
      if (added < 60 && (queues.running.empty() || up_to(3) > 1)) {
        queues.add({std::string(1, static_cast<char>('a' + up_to(5))), up_to(1000), up_to(3)});
        ++added;
        started += queues.fill().size();
      } else {
        started += queues.finish(random() % queues.running.size()).size();
      }
      std::int64_t memory_mb = 0;
      for (const Need& need : queues.running) memory_mb += need.memory_mb;
      ASSERT_LE(memory_mb, capacity.memory_mb);
      ASSERT_LE(std::ssize(queues.running), capacity.jobs);
    }
    ASSERT_EQ(started, 60);
  }
}

}  // namespace
}  // namespace glovebox::ingest
