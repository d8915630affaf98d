// One spelling for what is written in many ways.
#pragma once

#include <string>
#include <string_view>

#include "core/error.h"

namespace glovebox::ingest {

// Lower case, with the usual aliases resolved: `Python3` and `py` are `python`.
std::string normalise_language(std::string_view language);

struct Code {
  std::string text;
  std::string fence_language;  // normalised, if the code came in a fence that named one of the stock languages
};

// Without a BOM, with LF line ends, and out of a Markdown fence that wraps the whole of it.
Code normalise_code(std::string_view code);

// Without `.` and empty components. Fails if the path would leave the job's folder.
Expected<std::string> normalise_path(std::string_view path);

}  // namespace glovebox::ingest
