#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace glovebox::ingest {

// What one pass over a message shows, before any tree is built from it.
struct Structure {
  std::optional<std::string> id;        // the first of each at the top level,
  std::optional<std::string> agent_id;  // if it stands before any syntax error
  std::optional<std::string> fault;     // bad syntax, deep nesting or a repeated key
};

Structure scan_structure(std::string_view message);

}  // namespace glovebox::ingest
