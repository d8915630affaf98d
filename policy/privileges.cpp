#include "policy/privileges.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace glovebox::policy {
namespace {

constexpr std::size_t kMostNamed = 8;

// A pattern covers what it matches, and whatever lies within that. A path that climbs lies within nothing.
bool covers(const std::string& pattern, const std::string& name) {
  const auto matches = [&](const std::string& glob) { return ::fnmatch(glob.c_str(), name.c_str(), 0) == 0; };
  return matches(pattern) || matches(pattern + (name.find("..") == std::string::npos ? "[./]*" : ".[!.]*"));
}

// Those of `uses` that the patterns cover, or those that they do not.
std::string select(const std::vector<Use>& uses, const Names& patterns, bool covered) {
  std::vector<std::string> named;
  for (const Use& use : uses) {
    const auto covers_it = [&](const std::string& pattern) { return covers(pattern, use.name); };
    if (named.size() == kMostNamed || std::ranges::any_of(patterns, covers_it) != covered) continue;
    named.push_back(
        fmt::format("{} ({})", use.name, use.line > 0 ? fmt::format("line {}", use.line) : "in an input file"));
  }
  return fmt::to_string(fmt::join(named, ", "));
}

}  // namespace

Expected<void> check_privileges(const Profile& profile, const Inspection& inspection) {
  if (const std::string outside = profile.imports ? select(inspection.imports, *profile.imports, false) : "";
      !outside.empty()) {
    return fail("The profile \"{}\" does not allow importing {}. Its imports: {}.", profile.name, outside,
                listed(*profile.imports));
  }
  if (const std::string forbidden = select(inspection.calls, profile.forbidden_calls, true); !forbidden.empty()) {
    return fail("The profile \"{}\" forbids calling {}. Its forbidden calls: {}.", profile.name, forbidden,
                listed(profile.forbidden_calls));
  }
  if (!inspection.complete && (profile.imports || !profile.forbidden_calls.empty())) {
    return fail(
        "The profile \"{}\" restricts imports or calls, and this code's cannot all be read. Import and call by plain "
        "names, not computed ones, and keep the code short and free of syntax errors.",
        profile.name);
  }
  return {};
}

}  // namespace glovebox::policy
