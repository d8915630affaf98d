#include "cli/signals.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "core/error.h"

namespace glovebox::cli {
namespace {

std::atomic<int> event_for_handler = -1;
std::atomic<bool> hung_up = false;

void handle_with(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
}

void on_signal(int /*number*/) {
  const int saved = errno;
  handle_with(SIG_DFL);
  ::eventfd_write(event_for_handler, 1);
  errno = saved;
}

}  // namespace

StopSignals::StopSignals() : event_(::eventfd(0, EFD_CLOEXEC)) {
  if (!event_) throw_errno("cannot make an eventfd");
  event_for_handler = event_.get();
  handle_with(on_signal);
  // A closed pipe must fail the write, and not end the process with jobs in hand. Unlike SIG_IGN, this ends at exec.
  std::signal(SIGPIPE, [](int /*number*/) {});
  waiter_ = std::jthread([this] {
    eventfd_t count = 0;
    TEMP_FAILURE_RETRY(::eventfd_read(event_.get(), &count));
    source_.request_stop();
  });
}

StopSignals::~StopSignals() { on_signal(0); }

std::function<bool()> catch_hangups() {
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) { hung_up = true; };
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGHUP, &action, nullptr);
  return [] { return hung_up.exchange(false); };
}

}  // namespace glovebox::cli
