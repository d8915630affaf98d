#include "ingest/normalise.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "core/text.h"

namespace glovebox::ingest {
namespace {

constexpr std::size_t kMaxComponentBytes = 255;
constexpr std::size_t kShortestFence = 3;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::optional<std::string_view> stock_language(std::string_view lower) {
  static const std::map<std::string_view, std::string_view> aliases = {
      {"python", "python"},  {"py", "python"},       {"py3", "python"},        {"cpython", "python"},
      {"bash", "bash"},      {"sh", "bash"},         {"shell", "bash"},        {"javascript", "javascript"},
      {"js", "javascript"},  {"node", "javascript"}, {"nodejs", "javascript"}, {"node.js", "javascript"},
      {"python3", "python"}, {"python 3", "python"},
  };
  const auto found = aliases.find(lower);
  return found == aliases.end() ? std::nullopt : std::optional(found->second);
}

std::string with_lf(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = 0; (at = text.find("\r\n")) != std::string_view::npos; text.remove_prefix(at + 1)) {
    result += text.substr(0, at);
  }
  return result.append(text);
}

std::size_t run_of(std::string_view text, char c) { return std::min(text.find_first_not_of(c), text.size()); }

std::optional<Code> unfenced(std::string_view text) {
  const std::string_view whole = trim(text);
  if (!whole.starts_with("```") && !whole.starts_with("~~~")) return std::nullopt;
  const char mark = whole.front();
  const std::size_t width = run_of(whole, mark);
  const std::size_t opening_end = whole.find('\n');
  const std::size_t closing = whole.find_last_not_of(mark) + 1;
  if (opening_end == std::string_view::npos || whole.size() - closing < std::max(width, kShortestFence)) {
    return std::nullopt;
  }

  const std::string_view info = trim(whole.substr(width, opening_end - width));
  Code code;
  code.fence_language = stock_language(lower_ascii(info.substr(0, info.find(' ')))).value_or("");

  // A fence in a list is indented, and so is every line in it.
  const std::string_view before = text.substr(0, static_cast<std::size_t>(whole.data() - text.data()));
  const std::size_t indent = before.size() - (before.find_last_not_of(' ') + 1);
  auto lines = split(whole.substr(opening_end + 1, closing - opening_end - 1), '\n');
  if (trim(lines.back()).empty()) lines.pop_back();
  for (const std::string_view line : lines) {
    code.text.append(line.substr(std::min(indent, run_of(line, ' ')))) += '\n';
  }
  return code;
}

}  // namespace

std::string normalise_language(std::string_view language) {
  const std::string lower = lower_ascii(trim(language));
  return std::string(stock_language(lower).value_or(lower));
}

Code normalise_code(std::string_view code) {
  std::string text = with_lf(without_bom(code));
  if (auto inner = unfenced(text)) return std::move(*inner);
  return {std::move(text), ""};
}

Expected<std::string> normalise_path(std::string_view path) {
  if (path.starts_with('/')) return fail("is absolute; give it relative to the job's folder");
  if (path.find('\0') != std::string_view::npos) return fail("holds a NUL character");
  // Normalising would also hide a password in it from the scrubber.
  if (path.find("://") != std::string_view::npos) return fail("is a URL, not a path");
  if (path.ends_with('/')) return fail("names a folder, not a file");
  std::string clean;
  for (const std::string_view component : split(path, '/')) {
    if (component == "..") return fail("holds \"..\"; it must stay inside the job's folder");
    if (component.size() > kMaxComponentBytes) return fail("has a name longer than {} bytes", kMaxComponentBytes);
    if (component.empty() || component == ".") continue;
    clean.append(clean.empty() ? "" : "/").append(component);
  }
  if (clean.empty()) return fail("is empty");
  return clean;
}

}  // namespace glovebox::ingest
