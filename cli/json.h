// JSON as the commands print and read it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "cli/terminal.h"

namespace glovebox::cli {

using Json = nlohmann::ordered_json;

inline void print_json(const Json& document) {
  print_line(document.dump(-1, ' ', false, Json::error_handler_t::replace));
}

// A value as a person would write it: a string without quotes, and null as a dash.
inline std::string plain(const Json& value) {
  if (value.is_null()) return "-";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace glovebox::cli
