#include "executor/warm/templates.h"

#include "executor/job_plan.h"
#include "executor/warm/choice.h"

namespace glovebox::executor {
namespace {

// How long jobs do without a template that failed to start.
constexpr std::chrono::minutes kRetryAfter{5};

// Where the interpreter's own memory could decide the verdict, the job has to pay for it as a cold one does.
bool is_small_beside(const Template& warm, const Limits& limits) {
  return 2 * warm.memory_kb() <= limits.memory_mb << 10;
}

}  // namespace

std::shared_ptr<Template> Templates::best_for(const Job& job, const std::shared_ptr<Launcher>& launcher) {
  for (const std::string_view preloads : choose_preloads(runtime_, job)) {
    std::shared_ptr<Template> warm = live(preloads, job.limits, launcher);
    if (warm && is_small_beside(*warm, job.limits)) return warm;
  }
  return nullptr;
}

std::string Templates::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

// Numerical libraries read their number of threads as they load.
Templates::Slot& Templates::slot_for(std::string_view preloads, const Limits& limits) {
  const std::lock_guard lock(mutex_);
  return slots_[{preloads, useful_threads(limits)}];
}

std::shared_ptr<Template> Templates::live(std::string_view preloads, const Limits& limits,
                                          const std::shared_ptr<Launcher>& launcher) {
  Slot& slot = slot_for(preloads, limits);
  const std::lock_guard slot_lock(slot.mutex);
  if (slot.current && slot.parent.lock() == launcher && slot.current->alive()) return slot.current;
  slot.current = nullptr;
  if (std::chrono::steady_clock::now() < slot.next_attempt) return nullptr;
  try {
    slot.current = std::make_shared<Template>(*launcher, runtime_, runtime_.preloads.at(std::string(preloads)), limits);
    slot.parent = launcher;
  } catch (const Failure& failure) {
    if (launcher->alive()) slot.next_attempt = std::chrono::steady_clock::now() + kRetryAfter;
    const std::lock_guard lock(mutex_);
    trouble_ = failure.what();
  }
  return slot.current;
}

}  // namespace glovebox::executor
