#include "cli/sections.h"

#include <fmt/core.h>

#include "core/text.h"

namespace glovebox::cli {

void print_section(std::string_view title, const Json& text) {
  if (!text.is_string() || text.get_ref<const std::string&>().empty()) return;
  std::string_view body = text.get_ref<const std::string&>();
  if (body.ends_with('\n')) body.remove_suffix(1);
  // Indented, so that a job's text cannot pass for a line of the report.
  std::string indented = fmt::format("\n{}:\n  ", title);
  for (const char c : body) indented += c == '\n' ? "\n  " : std::string(1, c);
  print_line(indented);
}

void print_list(const Json& entries, const std::vector<std::string>& heading) {
  if (entries.empty()) return;
  std::vector<std::vector<std::string>> table = {heading};
  for (const Json& entry : entries) {
    table.emplace_back();
    for (const std::string& name : heading) table.back().push_back(plain(entry.value(lower_ascii(name), Json())));
  }
  print_line("");
  print_table(table);
}

}  // namespace glovebox::cli
