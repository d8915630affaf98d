// What one scrubber looks for.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "scrubber/match/catalog.h"

namespace glovebox::scrubber {

struct Find : Match {
  const Matcher* matcher = nullptr;
  int depth = 0;  // how many encodings lay over it
};

// Finds secrets that no keyword announces, by reading every passage and every decoded layer. Immutable and thread-safe.
class Search {
 public:
  virtual ~Search() = default;

  // Adds finds, with ranges in `passage`, in time linear in it.
  virtual void search(std::string_view passage, std::vector<Find>& finds) const = 0;

  // Whether a secret may run on into the next line. `passage` is the passage so far, and ends with a newline. Asked
  // of every line, so it reads only a bounded part of the end.
  [[nodiscard]] virtual bool may_run_on(std::string_view /*passage*/) const { return false; }

  // Whether this names one of its markers.
  [[nodiscard]] virtual bool has_rule(std::string_view id) const = 0;
};

// All that it points to must outlive it.
struct Sources {
  std::vector<const Catalog*> catalogs;
  std::vector<const Search*> searches;
  // A passage goes on after a line that ends with one of these.
  std::vector<std::string> unfinished_values;
  // If set, whether a find is to be left alone. Its range is not meaningful here.
  std::function<bool(const Find&)> is_allowed;
};

}  // namespace glovebox::scrubber
