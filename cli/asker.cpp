#include "cli/asker.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "cli/secrets.h"
#include "core/text.h"

namespace glovebox::cli {
namespace {

constexpr std::size_t kLongestAnswer = 4096;

std::string user_name() {
  const passwd* account = ::getpwuid(::getuid());
  return account != nullptr ? account->pw_name : std::to_string(::getuid());
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

void AskerArguments::add_to(Command command) {
  command.option("--reason", reason, "Why, for the record");
  command.option("--by", by, "Who asked (default: this user)");
}

auditor::Asker AskerArguments::asker(const Settings& settings) const {
  if (trim(reason).empty()) throw Failure("give a --reason, which is recorded");
  if (reason.size() > kLongestAnswer || by.size() > kLongestAnswer) {
    throw Failure(fmt::format("--reason and --by may each be at most {} bytes", kLongestAnswer));
  }
  const scrubber::Scrubber scrubber(readable_secrets(settings));
  return {.by = scrubber.scrub(trim(by).empty() ? user_name() : by),
          .account = scrubber.scrub(fmt::format("{} on {}", user_name(), host_name())),
          .reason = scrubber.scrub(reason)};
}

}  // namespace glovebox::cli
