// A name and the value given to it, in the syntaxes of shells, configuration files, JSON, XML, reprs, URLs, source
// code, command lines and prose.
#pragma once

#include <optional>
#include <string_view>

#include "core/text.h"

namespace glovebox::scrubber {

enum class Link {
  kAssigned,  // name = value
  kElement,   // <name>value</name>
  kArgument,  // setName("value"), or put("name", "value")
  kFlag,      // --name value
  kLoose,     // name value, name is value, name | value, name == "value"
};

struct Pair {
  Link link = Link::kAssigned;
  std::string_view name;    // up to the end of the keyword
  std::string_view suffix;  // the rest of it, as `_PROD` in `PASSWORD_PROD`
  char before_name = '\n';
  bool name_quoted = false;
  bool tight = false;           // `=` with no space around it, as in an environment or a URL
  bool local_variable = false;  // an indented `name = ...`
  bool value_quoted = false;
  ByteRange value;
};

// The pair whose name holds `keyword`. Reads the value, and a bounded part of the text besides.
std::optional<Pair> read_pair(std::string_view text, ByteRange keyword);

}  // namespace glovebox::scrubber
