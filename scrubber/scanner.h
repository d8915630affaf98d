// Finds the secrets in passages: keywords, then confirmation, then the same in every decoded layer.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/decode/layer.h"
#include "scrubber/passages.h"
#include "scrubber/sources.h"

namespace glovebox::scrubber {

std::string marker_for(const Matcher& matcher);

// For one thread at a time. `sources` must outlive it. Throws Failure if a scan cannot be completed.
class Scanner {
 public:
  explicit Scanner(const Sources& sources);

  // Only the search for candidates looks at more than one passage, so scanning them together finds exactly what
  // scanning each would. The finds are in order, and none overlap.
  [[nodiscard]] std::vector<Find> scan(const Passages& passages);

 private:
  struct Source {
    const Catalog* catalog;
    KeywordSearch search;
  };

  bool rescan(const Passage& passage, std::vector<Find>& finds);
  void scan_layer(const Passages& passages, int depth, std::vector<Find>& finds);
  void scan_keywords(const Passages& passages, int depth, std::vector<Find>& finds);
  void scan_runs(const Passages& passages, int depth, std::vector<Find>& finds);
  void scan_decoded(const Passage& passage, const Layer& layer, int depth, std::vector<Find>& finds);
  void confirm(const Catalog& catalog, const Passage& passage, std::span<KeywordHit> hits, int depth,
               std::vector<Find>& finds) const;
  void offer(const Passage& passage, Find find, int depth, std::vector<Find>& finds) const;
  [[nodiscard]] bool has_rule(std::string_view id) const;
  [[nodiscard]] bool is_already_redacted(std::string_view passage, const Find& find) const;

  const Sources* wanted_;
  std::vector<Source> sources_;
};

}  // namespace glovebox::scrubber
