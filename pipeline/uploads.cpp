#include "pipeline/uploads.h"

namespace glovebox::pipeline {

std::optional<Outcome> load_uploads(Request& request, const Limits& limits, const store::FileStore& files) {
  const std::string& agent_id = request.key.agent_id;
  const auto unusable = [](Status status, const InputFile& file, std::string_view why) {
    return Outcome{.status = status, .reason = fmt::format("The file \"{}\" cannot be used: {}.", file.path, why)};
  };

  std::int64_t total = 0;
  for (const InputFile& file : request.files) {
    if (file.ref.empty()) continue;
    const auto size = files.size(agent_id, file.ref);
    if (!size) return unusable(Status::kExpired, file, "it expired while the job waited; put it again, under a new id");
    total += *size;
  }
  if (total > limits.disk_mb << 20) {
    return Outcome{.status = Status::kLimitExceeded,
                   .reason = fmt::format("The input files take {} MB (disk_mb is {}). Ask for more in limits.disk_mb.",
                                         (total >> 20) + 1, limits.disk_mb),
                   .limit_hit = Limit::kDisk};
  }

  for (InputFile& file : request.files) {
    if (file.ref.empty()) continue;
    auto content = files.get(agent_id, file.ref);
    if (!content) return unusable(Status::kError, file, content.error().message);
    file.content = std::move(*content);
  }
  return std::nullopt;
}

}  // namespace glovebox::pipeline
