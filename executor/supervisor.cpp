#include "executor/supervisor.h"

#include <poll.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

using Clock = std::chrono::steady_clock;

// How often the kernel's counters are read, and so how far a job can overrun its CPU time on each core.
constexpr std::int64_t kTickMs = 20;

class Supervisor {
 public:
  Supervisor(Sandbox& sandbox, const StartedJob& started, const Job& job, OutputSink& output)
      : sandbox_(sandbox),
        limits_(job.limits),
        is_called_off_(job.is_called_off),
        output_(output),
        watched_{{{started.report.get(), POLLIN},
                  {started.out.get(), POLLIN},
                  {started.err.get(), POLLIN},
                  {sandbox.observer().listener(), POLLIN}}} {}

  Facts run() {
    watch();
    facts_.usage.wall_ms = elapsed_ms();
    // Most jobs leave no process behind, and then nothing has to wait for the namespaces to be taken down.
    const bool over = exited_ && sandbox_.cgroup().known_to_be_empty();
    if (!over && !sandbox_.end()) throw Failure("the job's processes did not die when killed");
    // With every writer dead, what is left is at most what the pipes hold.
    while (relay(kOut) || relay(kErr)) continue;
    read_counters();
    read_exit();
    facts_.behaviour = sandbox_.observer().behaviour();
    return facts_;
  }

 private:
  enum Slot : std::size_t { kReport, kOut, kErr, kCalls };

  [[nodiscard]] std::int64_t elapsed_ms() const {
    return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start_).count();
  }

  void end_for(Limit limit) {
    if (!facts_.ended_by) facts_.ended_by = limit;
  }

  void watch() {
    std::int64_t next_tick = kTickMs;
    while (!facts_.ended_by && !facts_.called_off) {
      const std::int64_t wait = std::max<std::int64_t>(std::min(next_tick, limits_.wall_ms) - elapsed_ms(), 0);
      if (::poll(watched_.data(), watched_.size(), static_cast<int>(wait)) < 0) {
        if (errno == EINTR) continue;
        throw_errno("cannot watch the job");
      }
      attend();
      if (exited_) return;
      // Straight after the poll, so that time spent in the sink cannot time out a job that has already exited.
      if (elapsed_ms() >= limits_.wall_ms) end_for(Limit::kWall);
      if (elapsed_ms() >= next_tick) {
        read_counters();
        // A job pays for being observed, so that a flood of calls costs the worker no more than the job may use.
        if (sandbox_.cgroup().cpu_ms() >= limits_.cpu_ms - sandbox_.observer().cpu_ms()) end_for(Limit::kCpu);
        facts_.called_off = !facts_.ended_by && is_called_off_ && is_called_off_();
        next_tick = elapsed_ms() + kTickMs;
      }
      for (const Slot slot : {kOut, kErr}) {
        if (!facts_.ended_by && watched_[slot].revents != 0) relay(slot);
      }
    }
  }

  // Notices come first, because one may explain the call that is waiting.
  void attend() {
    Observer& observer = sandbox_.observer();
    pollfd& calls = watched_[kCalls];
    if (watched_[kReport].revents == 0 && calls.revents == 0) return;
    const int listener = observer.listener();
    exited_ = observer.hear(watched_[kReport].fd);
    if (observer.listener() != listener) calls.fd = observer.listener();
    if ((calls.revents & POLLIN) != 0) observer.answer_one();
    if ((calls.revents & POLLHUP) != 0) calls.fd = -1;
  }

  // Passes on one read's worth. False if there was nothing.
  bool relay(Slot slot) {
    if (watched_[slot].fd < 0) return false;
    const ssize_t count = ::read(watched_[slot].fd, buffer_.data(), buffer_.size());
    if (count < 0 && errno != EAGAIN) throw_errno("cannot read the job's output");
    if (count == 0) watched_[slot].fd = -1;
    if (count <= 0) return false;

    const std::string_view bytes(buffer_.data(), static_cast<std::size_t>(count));
    slot == kOut ? output_.on_stdout(bytes) : output_.on_stderr(bytes);
    sandbox_.decoys().search_stream(slot - kOut, bytes);
    output_bytes_ += count;
    if (output_bytes_ > limits_.output_cap_mb << 20) end_for(Limit::kOutputCap);
    return true;
  }

  void read_counters() {
    if (sandbox_.cgroup().killed_for_memory()) end_for(Limit::kMemory);
    if (facts_.refused_by) return;
    struct statfs disk{};
    if (::fstatfs(sandbox_.folder(), &disk) != 0) throw_errno("cannot measure the job's disk");
    if (sandbox_.cgroup().refused_a_process()) {
      facts_.refused_by = Limit::kProcesses;
    } else if (disk.f_bfree == 0) {
      facts_.refused_by = Limit::kDisk;
    } else if (disk.f_ffree == 0) {
      facts_.refused_by = Limit::kInodes;
    }
  }

  [[nodiscard]] Exit receive_exit() const {
    try {
      return sandbox_.receive_exit();
    } catch (const ControlFailure&) {
      // A limit that makes the job's set-up or its OCI runtime fail is the true cause.
      if (!facts_.ended_by && !facts_.called_off && facts_.refused_by != Limit::kProcesses) throw;
      return {.wait_status = W_EXITCODE(0, SIGKILL)};
    }
  }

  void read_exit() {
    const Exit exit = receive_exit();
    facts_.wait_status = exit.wait_status;
    if (exit.crowded != 0 && !facts_.refused_by) facts_.refused_by = Limit::kProcesses;
    facts_.usage.cpu_ms = sandbox_.cgroup().cpu_ms().value_or(exit.cpu_ms);
    facts_.usage.memory_kb = sandbox_.cgroup().peak_memory_kb().value_or(exit.memory_kb);
  }

  Sandbox& sandbox_;
  const Limits& limits_;
  const std::function<bool()>& is_called_off_;
  OutputSink& output_;
  std::array<pollfd, 4> watched_;
  bool exited_ = false;
  Clock::time_point start_ = Clock::now();
  std::int64_t output_bytes_ = 0;
  Facts facts_;
  std::array<char, 65536> buffer_;
};

}  // namespace

Facts supervise(Sandbox& sandbox, const StartedJob& started, const Job& job, OutputSink& output) {
  return Supervisor(sandbox, started, job, output).run();
}

}  // namespace glovebox::executor
