#include "pipeline/workspace.h"

namespace glovebox::pipeline {
namespace {

// However short its expiry, a workspace must outlast the job that has it open.
constexpr std::chrono::minutes kTimeToRecord{10};

}  // namespace

std::optional<Outcome> Workspace::open(const Limits& limits) {
  const auto longest_use = std::chrono::seconds(limits.wall_ms / 1000) + kTimeToRecord;
  const store::WorkspaceState state = store_.find(key_, std::max(std::chrono::seconds(grant_.expiry_s), longest_use));
  if (state.ref.empty()) {
    if (state.count < grant_.max_count) return std::nullopt;
    return Outcome{
        Status::kDenied,
        fmt::format("This agent already has {} workspaces, and the profile's max_count is {}. Use one of them, or "
                    "end one by deleting all its files.",
                    state.count, grant_.max_count)};
  }
  if (state.profile != key_.profile) {
    return Outcome{Status::kDenied, fmt::format("This workspace belongs to the profile \"{}\". Ask for that profile, "
                                                "or name another workspace.",
                                                state.profile)};
  }
  auto snapshot = store_.load(key_, state.ref);
  if (!snapshot)
    return Outcome{Status::kError, fmt::format("The workspace cannot be read: {}.", snapshot.error().message)};
  ref_ = state.ref;
  snapshot_ = std::move(*snapshot);
  return std::nullopt;
}

auditor::Alongside Workspace::close(Outcome& outcome, const Redactor& redactor) {
  std::string next = ref_;
  std::string unsaved;
  if (!outcome.workspace || outcome.status == Status::kError || outcome.status == Status::kCancelled ||
      outcome.status == Status::kExpired) {
    unsaved = "The workspace is as it was, since the job did not run to an end.";
  } else if (auto& left = *outcome.workspace) {
    snapshot_.tree = std::move(*left);
    next = store_.stage(key_, snapshot_);
  } else {
    unsaved = fmt::format("The workspace is as it was before this job, after which {}. Put scratch files in /tmp.",
                          left.error().message);
    if (outcome.status == Status::kOk) {
      outcome.status = Status::kLimitExceeded;
      outcome.limit_hit = Limit::kDisk;
    }
    outcome.reason += (outcome.reason.empty() ? "" : " ") + unsaved;
  }

  const auditor::ReportedWorkspace kept{size_of(snapshot_.tree), redactor.scrub(unsaved)};
  const auditor::ReportedWorkspace gone{0, redactor.scrub("The workspace was erased, or expired, while the job ran.")};
  return [this, next, kept, gone](store::Transaction& transaction, auditor::Report& report) {
    const bool stands =
        store::WorkspaceStore::commit(transaction, key_, ref_, next, std::chrono::seconds(grant_.expiry_s));
    report.workspace = stands ? kept : gone;
  };
}

std::shared_ptr<const scrubber::Scrubber> scrubber_knowing(const store::GrantedSecrets& secrets,
                                                           const std::map<std::string, std::string>& configured,
                                                           const scrubber::Scrubber& scrubber) {
  scrubber::SecretNames names;
  std::multimap<std::string, std::string> former;
  for (const auto& [name, value] : secrets) {
    if (const auto now = configured.find(name); now != configured.end() && now->second == value) {
      names.insert(name);
    } else {
      former.emplace(name + " (former)", value);
    }
  }
  return scrubber.given(names, former);
}

}  // namespace glovebox::pipeline
