// Markup that is safe by construction: only a literal can hold a tag, and every other value is escaped on its way in.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

#include "core/log.h"
#include "gateway/exchange.h"

namespace glovebox::gateway::console {

class Html {
 public:
  Html() = default;

  // Each {} takes the next value. In an attribute it must stand between double quotes.
  template <typename... Values>
  explicit Html(Literal markup, const Values&... values)
      : text_(fmt::format(fmt::runtime(markup.text), spelled(values)...)) {}

  Html& operator+=(const Html& more) {
    text_ += more.text_;
    return *this;
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }

 private:
  static std::string escaped(std::string_view text);

  template <typename Value>
  static std::string spelled(const Value& value) {
    if constexpr (std::same_as<Value, Html>) {
      return value.text_;
    } else if constexpr (std::same_as<Value, Json>) {
      return escaped(value.is_string() ? value.template get<std::string>() : (value.is_null() ? "" : value.dump()));
    } else if constexpr (std::floating_point<Value>) {
      return fmt::format("{:.1f}", value);
    } else if constexpr (std::integral<Value>) {
      return std::to_string(value);
    } else {
      return escaped(value);
    }
  }

  std::string text_;
};

// `path?name=value&...`
std::string link(std::string_view path, const Fields& query);

}  // namespace glovebox::gateway::console
