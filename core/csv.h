#pragma once

#include <span>
#include <string>

namespace glovebox {

// One RFC 4180 line, without its end. A spreadsheet reads no part of it as a formula: an apostrophe stands before
// whatever could start one.
std::string csv_line(std::span<const std::string> cells);

}  // namespace glovebox
