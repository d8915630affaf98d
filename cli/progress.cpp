#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cli/terminal.h"
#include "core/fd.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kColumns = 78;

}  // namespace

Progress::Progress(bool shown) : shown_(shown), on_terminal_(shown && ::isatty(STDERR_FILENO) != 0) {}

std::string Progress::state() const {
  std::size_t done = 0;
  std::string parts;
  for (const auto& [status, count] : by_status_) {
    done += count;
    parts += fmt::format("{} {} {}", parts.empty() ? ":" : ",", count, for_terminal(status, false));
  }
  const std::chrono::duration<double> taken = Clock::now() - start_;
  return fmt::format("{} of {} answered in {:.1f} s{}", done, total_, taken.count(), parts);
}

void Progress::draw() {
  if (!on_terminal_ || (drawn_ && Clock::now() < next_draw_)) return;
  write_all(STDERR_FILENO, fmt::format("\r{}\x1b[K", utf8_head(state(), kColumns)));
  drawn_ = true;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

void Progress::summarise() {
  clear();
  if (shown_) say(state());
}

}  // namespace glovebox::cli
