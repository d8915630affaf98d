// Writing to the person at the terminal. Text that came from a job can never command it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace glovebox::cli {

// Data, on stdout, with a newline after it.
void print_line(std::string_view text);
// A remark, on stderr, with a newline after it.
void say(std::string_view text);
// A job's own output: unchanged into a file or pipe, and made harmless on a terminal.
void pass_through(int fd, std::string_view bytes);

// Aligned columns. The first row is the heading.
void print_table(const std::vector<std::vector<std::string>>& rows);

std::string shell_quoted(std::string_view text);

}  // namespace glovebox::cli
