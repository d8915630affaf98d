#include "pipeline/reloader.h"

#include "core/files.h"
#include "core/wakeup.h"

namespace glovebox::pipeline {
namespace {

constexpr std::chrono::milliseconds kLookAgain{500};

// It compares content, since neither times nor inotify follow a mounted file whose link is swapped.
class Reloader {
 public:
  Reloader(Stages stages, PolicySource source)
      : stages_(stages), source_(std::move(source)), tried_(source_.text), seen_(source_.text) {}

  void look() {
    asked_ = source_.is_asked() || asked_;
    const Expected<std::string> read = read_file(source_.file);
    const std::optional<std::string> text = read ? std::optional(*read) : std::nullopt;
    // The first half of a file that is being written may be a valid policy, and a laxer one.
    const bool steady = std::exchange(seen_, text) == text;
    if (!steady || (text == tried_ && !asked_)) return;
    try {
      apply(source_.load(or_throw(read)));
    } catch (const store::Unavailable&) {
      return;
    } catch (const std::exception& error) {
      stages_.log.error("the policy was not reloaded, and the old one stays in force", {error});
    }
    tried_ = text;
    asked_ = false;
  }

 private:
  void apply(LoadedPolicy loaded) const {
    const std::int64_t seq = auditor::record_reconfiguration(stages_.auditor.journal(), stages_.keys, loaded.texts);
    stages_.profiles.set({std::move(loaded.profiles), seq});
    stages_.log.info("policy reloaded", {{"configuration", seq}});
  }

  Stages stages_;
  PolicySource source_;
  std::optional<std::string> tried_;
  std::optional<std::string> seen_;
  bool asked_ = false;
};

}  // namespace

std::jthread start_reloader(Stages stages, PolicySource source) {
  return std::jthread([reloader = Reloader(stages, std::move(source))](const std::stop_token& stop) mutable {
    for (Wakeup timer; !stop.stop_requested(); timer.wait_for(kLookAgain, stop)) reloader.look();
  });
}

}  // namespace glovebox::pipeline
