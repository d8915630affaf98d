// Finds the secrets in passages: keywords, then confirmation, then the same in every decoded layer.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/sources.h"

namespace glovebox::scrubber {

std::string marker_for(const Matcher& matcher);

// For one thread at a time. `sources` must outlive it. Throws Failure if a scan cannot be completed.
class Scanner {
 public:
  explicit Scanner(const Sources& sources);

  // `ends` divides all of `text` into passages. Only the search for candidates looks at more than one, so scanning
  // them together finds exactly what scanning each would. The finds are in order, and none overlap.
  std::vector<Find> scan(std::string_view text, std::span<const std::size_t> ends);

 private:
  struct Source {
    const Catalog* catalog;
    KeywordSearch search;
  };

  bool rescan(std::string_view text, ByteRange passage, std::vector<Find>& finds);
  void scan_layer(std::string_view text, std::span<const std::size_t> ends, int depth, std::vector<Find>& finds);
  void confirm(const Catalog& catalog, std::string_view text, ByteRange passage, std::span<KeywordHit> hits, int depth,
               std::vector<Find>& finds) const;
  void offer(std::string_view text, ByteRange passage, Find find, std::vector<Find>& finds) const;
  [[nodiscard]] bool has_rule(std::string_view id) const;
  [[nodiscard]] bool is_already_redacted(std::string_view passage, const Find& find) const;

  const Sources* wanted_;
  std::vector<Source> sources_;
};

}  // namespace glovebox::scrubber
