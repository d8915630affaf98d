#include "core/csv.h"

#include <algorithm>

#include "core/names.h"
#include "core/text.h"

namespace glovebox {
namespace {

// With their full-width forms, which East Asian spreadsheets take as well.
constexpr auto kFormulaStarts = names("=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20");

// A spreadsheet that expects another separator ignores our quotes, and then starts a cell after each of these.
constexpr std::string_view kOtherSeparators = ";\t\n";

std::string csv_cell(std::string_view raw) {
  const std::string text = for_terminal(raw, true);
  std::string cell;
  bool at_start = true;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    const char c = rest.front();
    if (at_start && std::ranges::any_of(kFormulaStarts, [&](auto start) { return rest.starts_with(start); })) {
      cell += '\'';
    }
    cell.append(c == '"' ? 2 : 1, c);
    at_start = kOtherSeparators.find(c) != std::string_view::npos || (at_start && (c == ' ' || c == '"'));
  }
  return cell.find_first_of(",\";\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

std::string csv_line(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) line.append(&cell == cells.data() ? "" : ",").append(csv_cell(cell));
  return line;
}

}  // namespace glovebox
