// Finds many literal keywords in one pass, with Hyperscan. Everything here throws Failure if Hyperscan fails.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct hs_database;
struct hs_scratch;

namespace glovebox::scrubber {

inline constexpr std::size_t kLongestKeyword = 32;

struct Keyword {
  std::string text;
  bool any_case = false;
};

struct KeywordHit {
  std::uint32_t keyword;  // its place in the list
  std::uint32_t end;
};

// Immutable and thread-safe.
class KeywordIndex {
 public:
  // Uses `serialized`, which must come from the same keywords, if it fits this Hyperscan and CPU. Otherwise compiles.
  explicit KeywordIndex(std::span<const Keyword> keywords, std::string_view serialized = {});

  [[nodiscard]] std::string serialize() const;
  [[nodiscard]] bool was_precompiled() const { return precompiled_; }

 private:
  friend class KeywordSearch;
  struct Free {
    void operator()(hs_database* database) const;
    void operator()(hs_scratch* scratch) const;
  };
  std::unique_ptr<hs_database, Free> database_;
  // Never used but to be copied. To allocate scratch space, Hyperscan first checksums the whole database.
  std::unique_ptr<hs_scratch, Free> model_scratch_;
  bool precompiled_ = false;
};

// The scratch space for searching one index, which must outlive it. For one thread at a time.
class KeywordSearch {
 public:
  explicit KeywordSearch(const KeywordIndex& index);

  // Every hit in `text`, in the order of their ends.
  [[nodiscard]] std::vector<KeywordHit> hits(std::string_view text);

 private:
  const hs_database* database_;
  std::unique_ptr<hs_scratch, KeywordIndex::Free> scratch_;
};

}  // namespace glovebox::scrubber
