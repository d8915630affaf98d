#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/fd.h"
#include "core/text.h"

namespace glovebox::cli {

// What `for_terminal` spells out is spelled as JSON spells it, so a line of JSON keeps its meaning.
void print_line(std::string_view text) { write_all(STDOUT_FILENO, for_terminal(text, true) + "\n"); }

void say(std::string_view text) { write_all(STDERR_FILENO, for_terminal(text, true) + "\n"); }

void pass_through(int fd, std::string_view bytes) { write_all(fd, ::isatty(fd) ? for_terminal(bytes, true) : bytes); }

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], for_terminal(row[i], false).size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", for_terminal(row[i], false), widths[i]);
    print_line(line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string shell_quoted(std::string_view text) {
  constexpr std::string_view kPlain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@%+=:,./-";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace glovebox::cli
