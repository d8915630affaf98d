#include "gateway/console/html.h"

#include <cctype>

#include "core/text.h"

namespace glovebox::gateway::console {

// Characters that reorder text could show a reviewer other code than will run, so they are spelled out too.
std::string Html::escaped(std::string_view text) {
  std::string safe;
  for (const char c : for_terminal(text, true)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      safe += c;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return safe;
}

std::string link(std::string_view path, const Fields& query) {
  std::string url(path);
  const auto append = [&](char before, std::string_view text) {
    url += before;
    for (const unsigned char c : text) {
      url += std::isalnum(c) != 0 || c == '-' || c == '_' ? std::string(1, static_cast<char>(c))
                                                          : fmt::format("%{:02X}", c);
    }
  };
  for (const auto& [name, value] : query) {
    append(url.size() == path.size() ? '?' : '&', name);
    append('=', value);
  }
  return url;
}

}  // namespace glovebox::gateway::console
