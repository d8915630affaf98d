// What a scrubber looks for, put together from its options.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "scrubber/rewriter.h"
#include "scrubber/scrubber.h"
#include "scrubber/tally.h"

namespace glovebox::scrubber {

struct Scrubber::Engine {
  // What a scrubber shares with those that are derived from it.
  struct Shared {
    Options options;
    std::optional<Catalog> whole_values;
  };

  explicit Engine(Options options);
  // Throws Failure if a name is not that of a known secret.
  Engine(const Engine& parent, const SecretNames& given, Reach reach);

  // Gives nothing if scrubbing fails, for any reason.
  [[nodiscard]] std::optional<std::string> rewrite(std::string_view text, Rewriter::Observer observer) const;

  [[nodiscard]] Tally new_tally() const { return Tally(shared->options.fingerprint); }
  // Returns the tally's entry, or null if this is more of a secret that is already counted.
  const Secret* count(Tally& tally, const Redaction& redaction) const;

  std::shared_ptr<const Shared> shared;
  Sources sources;
  std::unique_ptr<Search> fragments;
  // By the name that a find carries. Of two names for one value, one that was given is reported.
  std::map<std::string_view, const std::pair<const std::string, std::string>*> reported;

  mutable std::mutex mutex;
  mutable std::map<std::pair<SecretNames, Reach>, std::shared_ptr<const Scrubber>> derived;
};

}  // namespace glovebox::scrubber
