// A language model's opinion of a job's code. It can add a finding, and can take none away.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/error.h"
#include "core/finding.h"
#include "core/scrubbed.h"

namespace glovebox::policy {

enum class ModelApi { kAnthropic, kOpenAi };
constexpr auto names_of(ModelApi /*tag*/) { return names("anthropic", "openai"); }

struct ReviewSettings {
  ModelApi api = ModelApi::kAnthropic;
  std::string url;  // without the path of the call
  std::string model;
  std::string key;                                // may be empty
  std::optional<std::set<std::string>> profiles;  // absent: all
  std::chrono::seconds timeout{30};               // for all tries together
};

// Reads `[model_review]` from a glovebox.toml, and gives nothing if there is none. `secrets` are the configured ones.
Expected<std::optional<ReviewSettings>> load_review_settings(const std::filesystem::path& config,
                                                             const std::map<std::string, std::string>& secrets);

// Thread-safe. Must not outlive its redactor.
class ModelReview {
 public:
  ModelReview(ReviewSettings settings, const Redactor& redactor)
      : settings_(std::move(settings)), redactor_(redactor) {}

  [[nodiscard]] bool covers(const std::string& profile) const {
    return !settings_.profiles || settings_.profiles->contains(profile);
  }

  // A finding, or nothing if the model sees no harm. An error, in our own words, if it gave no readable answer.
  [[nodiscard]] Expected<std::optional<Finding>> review(std::string_view language, const Scrubbed& code,
                                                        const Scrubbed& task) const;

 private:
  ReviewSettings settings_;
  const Redactor& redactor_;
};

}  // namespace glovebox::policy
