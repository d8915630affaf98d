// Values on their way into PostgreSQL, always as parameters and never as part of the SQL.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace glovebox::store {

// A value in PostgreSQL's text form, or NULL.
class Value {
 public:
  Value() = default;
  Value(std::int64_t number) : text_(std::to_string(number)) {}
  // Throws Failure at a NUL, where libpqxx would silently cut the text. See `storable`.
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  template <typename T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

  static Value boolean(bool value) { return {std::string(value ? "t" : "f")}; }
  static Value bytes(std::string_view bytes);
  static Value time(std::int64_t time_us);

  [[nodiscard]] const std::optional<std::string>& text() const { return text_; }

 private:
  std::optional<std::string> text_;
};

// Any bytes as something that `text` and `jsonb` accept: NUL and invalid UTF-8 become U+FFFD.
std::string storable(std::string_view bytes);

// A one-dimensional array parameter.
class Array {
 public:
  Array() = default;
  explicit Array(std::span<const std::int64_t> numbers) {
    for (const std::int64_t number : numbers) add(number);
  }

  void add(const Value& value);
  operator Value() const;

 private:
  std::string elements_;
};

}  // namespace glovebox::store
