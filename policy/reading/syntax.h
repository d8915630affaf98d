// Parses a script with tree-sitter into a plain tree, without its comments.
#pragma once

#include <string_view>
#include <vector>

#include "policy/reading/budget.h"

namespace glovebox::policy::reading {

enum class Language { kOther, kPython, kBash, kJavaScript };

Language language_named(std::string_view normalised_name);

// Types and fields have the grammar's names. A chain such as `a + b + c` is one node, however long.
struct Node {
  std::string_view type;
  std::string_view field;
  std::string_view text;  // points into the script
  bool named = false;     // false for punctuation and keywords
  std::vector<Node> children;

  // These give a node with no type if there is none.
  [[nodiscard]] const Node& operator[](std::string_view field_name) const;
  [[nodiscard]] const Node& first_named() const;

  [[nodiscard]] bool contains(std::string_view wanted_type) const;
  [[nodiscard]] bool missing() const { return type.empty(); }
};

struct Tree {
  Node root;
  bool has_errors = false;  // what did parse is still there
  bool cut_short = false;   // by a limit
};

// `script` must outlive the tree. `language` is not kOther.
Tree parse(Language language, std::string_view script, Budget& budget);

}  // namespace glovebox::policy::reading
